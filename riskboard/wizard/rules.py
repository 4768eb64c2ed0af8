"""The steps that set the phases, and say what the challenge is and on what terms it is offered."""

from datetime import datetime
from itertools import pairwise
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.text import slugify

from challenge.bundle.manifest import Manifest
from challenge.deadlines import ClockField, ZoneSelect, instant, zones
from challenge.models import Phase
from challenge.models.challenge import MAX_TEXT
from riskboard.bundles.importing import require_free
from riskboard.wizard.split import SplitForm
from riskboard.wizard.step import StepForm
from scoring.errors import InputError
from scoring.preparation.splitting import FINAL, LEADERBOARD
from scoring.settings import checked

ROUNDS = ("round_1", "round_2", "round_3", "round_4")
TERMS = """By joining this challenge, I agree:

1. to use its data for this challenge only, and not to pass them on;
2. not to try to identify any patient, or to learn hidden outcomes from other sources;
3. to take part in one team only;
4. that the organisers may publish my team's name, scores and write-up.
"""


def _quota(label: str, initial: int, help_text: str = "") -> forms.IntegerField:
    return forms.IntegerField(label=label, initial=initial, min_value=1, max_value=10**6, help_text=help_text)


class PhasesForm(StepForm):
    name, title = "phases", "Phases"

    zone = forms.ChoiceField(
        label="Time zone",
        help_text="For all times on this page.",
        choices=zones,
        widget=ZoneSelect,
        required=False,
    )
    opens = ClockField(label="Entries start", help_text="If empty, at once.", required=False)
    per_day = _quota("Entries for each team in a day", 5, "By UTC day, in every phase.")

    def adapt(self) -> None:
        self.sets = self.plan.answer(SplitForm).set_names
        until = "If empty, until you close it."
        if LEADERBOARD in self.sets:
            self.fields["shape"] = forms.ChoiceField(
                label="Rounds",
                choices=[
                    ("one", "One round"),
                    ("several", "Several rounds, as in the DREAM challenge: three of five entries"),
                ],
                initial="one",
                widget=forms.RadioSelect,
            )
            self.fields["closes"] = ClockField(label="Leaderboard deadline", help_text=until, required=False)
            self.fields["total"] = _quota(
                "Entries for each team in all", 15, "Each score leaks a little: keep it low."
            )
            for number, name in enumerate(ROUNDS, 1):
                optional = " (optional)" * (number > 2)
                self.fields[name] = ClockField(label=f"Round {number} deadline{optional}", required=False)
            self.fields["per_round"] = _quota("Entries for each team in a round", 5)
            self.fields["feedback"] = forms.ChoiceField(
                label="Feedback", choices=Phase.Feedback.choices, initial="ladder", widget=forms.RadioSelect
            )
        if FINAL in self.sets:
            self.fields["final_closes"] = ClockField(label="Final deadline", help_text=until, required=False)
            self.fields["final_total"] = _quota("Final uploads for each team", 15, "The last one counts.")
        if {LEADERBOARD, FINAL} <= self.sets:
            self.fields["final_waits"] = forms.BooleanField(
                label="Start the final only when the leaderboard has closed, if that has a deadline",
                initial=True,
                required=False,
            )

    def round_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ROUNDS]

    def check(self, values: dict[str, Any]) -> None:
        is_several = values.get("shape") == "several"
        ends = (
            [name for name in ROUNDS if values[name]]
            if is_several
            else ["closes"] * (LEADERBOARD in self.sets)
        )
        if is_several and (len(ends) < 2 or ends != list(ROUNDS[: len(ends)])):
            self.add_error(next(name for name in ROUNDS if name not in ends), "Give this round a deadline.")
            return
        times = self._instants([name for name in ("opens", *ends, "final_closes") if values.get(name)])
        if self.errors:
            return
        self.phases: list[dict[str, Any]] = []
        for number, (start, end) in enumerate(pairwise(["opens", *ends]), 1):
            slug = f"round-{number}" if is_several else LEADERBOARD
            self._add(
                slug, LEADERBOARD, times.get(start), times.get(end), "per_round" if is_several else "total"
            )
        if FINAL in self.sets:
            start = ends[-1] if values.get("final_waits") and ends[-1] in times else "opens"
            self._add(FINAL, FINAL, times.get(start), times.get("final_closes"), "final_total")

    def _instants(self, names: list[str]) -> dict[str, datetime]:
        """The times that are given, which must come in this order."""
        times: dict[str, datetime] = {}
        if names and not self.cleaned_data["zone"]:
            self.add_error("zone", "Choose the time zone of these times.")
            return times
        for name in names:
            try:
                moment = instant(self.cleaned_data[name], self.cleaned_data["zone"])
                if name != "opens" and moment <= timezone.now():
                    raise ValidationError("This deadline has passed.")
                shares_an_end = name == "final_closes" and not self.cleaned_data.get("final_waits")
                for earlier, then in times.items():
                    if moment <= then and (earlier == "opens" or not shares_an_end):
                        raise ValidationError(f"This must come after “{self[earlier].label}”.")
                times[name] = moment
            except ValidationError as error:
                self.add_error(name, error)
        return times

    def _add(self, slug: str, kind: str, opens: datetime | None, closes: datetime | None, quota: str) -> None:
        values = self.cleaned_data
        phase = {"slug": slug, "kind": kind, "validation": kind, "opens": opens, "closes": closes}
        feedback = {"feedback": values["feedback"]} if kind == LEADERBOARD else {}
        self.phases.append(phase | feedback | {"per_day": values["per_day"], "total": values[quota]})


def _markdown(label: str, help_text: str, initial: str = "") -> forms.CharField:
    widget = forms.Textarea({"rows": 7})
    return forms.CharField(
        label=label, help_text=help_text, initial=initial, max_length=MAX_TEXT, required=False, widget=widget
    )


class AboutForm(StepForm):
    name, title = "about", "Title and terms"

    heading = forms.CharField(label="Title", max_length=200)
    slug = forms.SlugField(
        label="Short name",
        help_text="For its address and for scripts, such as mcrpc. If empty, it is made from the title.",
        max_length=50,
        required=False,
    )
    summary = forms.CharField(
        label="Summary", help_text="A sentence for the front page.", max_length=400, required=False
    )
    description = _markdown("Description", "In Markdown: the question, the patients and the prize, if any.")
    credit = forms.CharField(
        label="Credit", help_text="Whose data these are, and their licence.", max_length=1000, required=False
    )
    simulated = forms.BooleanField(label="The data are simulated", required=False)
    terms = _markdown(
        "Terms", "In Markdown. People accept them before any download. Adapt these to your data.", TERMS
    )
    invitation_only = forms.BooleanField(
        label="Only people with the invitation link can see it", required=False
    )
    needs_approval = forms.BooleanField(label="I approve each participant", required=False)

    def check(self, values: dict[str, Any]) -> None:
        keys = ("summary", "credit", "simulated", "invitation_only", "needs_approval")
        slug = values["slug"] or slugify(values["heading"])[:50].strip("-")
        self.manifest = {
            "format": 1,
            "slug": slug,
            "title": values["heading"],
            **{k: values[k] for k in keys},
        }
        self.texts = {key: values[key] for key in ("description", "terms") if values[key]}
        checked(Manifest, self.manifest)
        try:
            require_free(slug)
        except InputError as error:
            self.add_error("slug", str(error))
