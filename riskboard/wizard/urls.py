from django.urls import path

from riskboard.wizard import bundle_views, opening, views

urlpatterns = [
    path("new/", views.start, name="setup"),
    path("new/<int:pk>/discard/", views.discard, name="setup-discard"),
    path("new/<int:pk>/<slug:name>/", views.step, name="setup-step"),
    path("import/", bundle_views.import_, name="setup-import"),
    path("<slug:slug>/check/", opening.page, name="opening-check"),
]
