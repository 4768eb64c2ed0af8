from django.conf import settings
from django.urls import include, path

from riskboard.accounts import views

urlpatterns = [
    path("", views.account, name="account"),
    path("tokens/", views.tokens, name="tokens"),
    path("tokens/<int:token>/revoke/", views.revoke_token, name="revoke-token"),
    path("export/", views.export, name="account-export"),
    path("delete/", views.delete, name="account-delete"),
    path("first/<slug:key>/", views.first_run, name="first-run"),
]
if not settings.HAS_MAIL_SERVER:
    urlpatterns.append(path("password/reset/", views.no_reset_by_mail, name="no-reset-by-mail"))
urlpatterns.append(path("", include("allauth.urls")))
