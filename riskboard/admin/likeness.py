"""Near-identical predictions from different teams."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from challenge.models import Challenge
from challenge.views.lookup import logged_in
from reporting.formatting import number
from riskboard.admin.display import Facts, link_to, noted, shown
from riskboard.admin.operations import Answers, Operation
from riskboard.admin.scoped import ScopedAdmin
from riskboard.admin.site import site
from scoring.meta.likeness import LEAST_CORRELATION
from submissions import likeness
from submissions.models import Job, Likeness


def last_comparison(challenge: Challenge) -> Job | None:
    return challenge.jobs.filter(kind=likeness.KIND, status=Job.Status.DONE).first()


@admin.register(Likeness, site=site)
class LikenessAdmin(ScopedAdmin):
    title = "Near-identical predictions"
    intro = (
        f"Entries of different teams with a rank correlation of at least {LEAST_CORRELATION}, unless "
        "likeness to your reference or a baseline explains it. A flag is a reason to ask, not proof: two "
        "teams can fit the same simple model."
    )
    challenge_path = "later__validation__challenge"
    list_display = ["first_sent", "then_sent", "rho"]
    list_display_links = None
    numbers = ("rho",)
    addition = Operation(
        "Compare now",
        "Every scored entry is compared with every other team's. This also happens when a phase ends.",
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Likeness]:
        related = [f"{entry}__{part}" for entry in ("earlier", "later") for part in ("team", "validation")]
        return super().get_queryset(request).select_related(*related)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        facts = []
        if challenge := self.chosen_challenge(request):
            last = last_comparison(challenge)
            facts = [("Last compared", shown(last.created_at) if last else "Not yet")]
        return super().changelist_view(request, {"facts": facts})

    def first_sent(self, pair: Likeness) -> str:
        return noted(link_to(pair.earlier), shown(pair.earlier.created_at))

    def then_sent(self, pair: Likeness) -> str:
        return noted(link_to(pair.later), shown(pair.later.created_at))

    @admin.display(description="Spearman's ρ")
    def rho(self, pair: Likeness) -> str:
        return number(pair.correlation, 4)

    def facts(self, request: HttpRequest, obj: Any) -> Facts:
        return [
            ("First sent", self.first_sent(obj)),
            ("Then sent", self.then_sent(obj)),
            ("Spearman's ρ", self.rho(obj)),
        ]

    def create(self, request: HttpRequest, challenge: Challenge, answers: Answers) -> str:
        likeness.request(challenge, logged_in(request))
        return "The comparison is queued. Reload this page in a moment."
