from django.contrib import admin
from django.urls import include, path

from riskboard.health import healthz

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("accounts/", include("riskboard.accounts.urls")),
    path("admin/", admin.site.urls),
]
