from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.urls import include, path

from riskboard.api.routes import api
from riskboard.health import healthz
from riskboard.hosting.metrics import metrics

handler400 = "riskboard.web.errors.bad_request"
handler403 = "riskboard.web.errors.forbidden"
handler404 = "riskboard.web.errors.not_found"
handler500 = "riskboard.web.errors.server_error"

urlpatterns = [
    path("", include("riskboard.web.urls")),
    path("", include("leaderboard.urls")),
    path("organise/", include("riskboard.wizard.urls")),
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("api/v1/", api.urls),
    path("accounts/", include("riskboard.accounts.urls")),
    path("admin/login/", secure_admin_login(admin.site.login)),  # Or it would skip the second factor.
    path("admin/", admin.site.urls),
]
