from django.urls import include, path
from django.views.decorators.http import require_safe

from riskboard.admin import figures
from riskboard.admin.dashboard import manage
from riskboard.admin.site import site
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
    path(
        "organise/figures/<uuid:job_id>/", site.admin_view(require_safe(figures.page)), name="entry-figures"
    ),
    path("organise/<slug:slug>/", manage, name="manage"),
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("api/v1/", api.urls),
    path("accounts/", include("riskboard.accounts.urls")),
    path("admin/", site.urls),
]
