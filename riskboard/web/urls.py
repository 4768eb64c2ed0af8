"""The addresses of the pages that visitors and participants use."""

from django.urls import include, path

from challenge.views import downloads, joining, reading, teams
from leaderboard.views import board
from riskboard.web import entries, upload
from submissions.views.calculator import calculator
from submissions.views.files import submission_file
from submissions.views.write_up import write_up

in_challenge = [
    path("", reading.overview, name="challenge"),
    path("pages/<slug:page>/", reading.page, name="page"),
    path("terms/", reading.terms, name="terms"),
    path("join/", joining.join, name="join"),
    path("data/", downloads.data, name="data"),
    path("data/<int:pk>/", downloads.download, name="download"),
    path("team/", teams.team, name="team"),
    path("team/invite/", teams.invite, name="team-invite"),
    path("team/renew/", teams.renew, name="team-renew"),
    path("team/leave/", teams.leave, name="team-leave"),
    path("submit/", upload.submit, name="submit"),
    path("submit/<slug:phase>/", upload.upload, name="upload"),
    path("submit/<slug:phase>/history/", entries.history, name="history"),
    path("write-up/", write_up, name="write-up"),
    path("calculators/<slug:name>/", calculator, name="calculator"),
    path("leaderboard/", board.standings, name="standings"),
    path("leaderboard/<slug:phase>/", board.leaderboard, name="leaderboard"),
    path("leaderboard/<slug:phase>/table/", board.table, name="leaderboard-table"),
    path("leaderboard/<slug:phase>.csv", board.download, name="leaderboard-csv"),
]

urlpatterns = [
    path("", reading.home, name="home"),
    path("challenges/<slug:slug>/", include(in_challenge)),
    path("invitations/<slug:code>/", joining.invitation, name="invitation"),
    path("invitations/team/<slug:code>/", joining.team_invitation, name="team-invitation"),
    path("submissions/<uuid:pk>/", entries.submission, name="submission"),
    path("submissions/<uuid:pk>/result/", entries.submission_result, name="submission-result"),
    path("submissions/<uuid:pk>/file/", submission_file, name="submission-file"),
]
