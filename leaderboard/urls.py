"""The addresses of the results, and of the page from which they are published."""

from django.urls import include, path, re_path

from leaderboard.views import publish, results, results_files

in_results = [
    path("", results.page, name="results"),
    path("<slug:edition>/", results.page, name="results-edition"),
    path("<slug:edition>/<slug:key>/", results.page, name="results-page"),
    re_path(
        r"^(?P<edition>[a-z0-9-]+)/files/(?P<name>[a-z0-9-]+\.[a-z]+)$",
        results_files.file,
        name="results-file",
    ),
]

urlpatterns = [
    path("challenges/<slug:slug>/results/", include(in_results)),
    path("organise/<slug:slug>/publish/", publish.publish, name="publish"),
    path("organise/<slug:slug>/publish/progress/", publish.progress, name="publish-progress"),
]
