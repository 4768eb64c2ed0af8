"""The forms of the organiser's publishing page."""

from typing import Any, cast

from django import forms
from django.forms.models import ModelChoiceIterator
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from challenge.deadlines import DeadlineField
from challenge.models import Challenge, Team
from leaderboard.publication.afterwards import invitable
from leaderboard.publication.options import Options, last_published
from leaderboard.publication.publishing import MAX_NOTE
from scoring.inputs.outcomes import GROUP_ROLES, outcome_columns


class Form(forms.Form):
    def __init__(self, challenge: Challenge, *data: Any, **options: Any) -> None:
        super().__init__(*data, **options)
        self.label_suffix = ""
        if isinstance(teams := self.fields.get("teams"), forms.ModelMultipleChoiceField):
            teams.queryset = invitable(challenge)


class TeamTicks(forms.CheckboxSelectMultiple):
    """Django renders a template for each box, which is too slow for thousands of teams."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        ticked = self.format_value(value)
        teams = cast("ModelChoiceIterator[Team]", self.choices).queryset.values_list("pk", "name")
        boxes = ((name, pk, " checked" * (str(pk) in ticked), label) for pk, label in teams)
        box = '<div><label><input type="checkbox" name="{}" value="{}"{}> {}</label></div>'
        return format_html('<div class="ticks">{}</div>', format_html_join("", box, boxes))


def _teams(required: bool) -> forms.Field:
    return forms.ModelMultipleChoiceField(
        Team.objects.none(), label="Teams to invite", required=required, widget=TeamTicks
    )


def _deadline() -> forms.Field:
    return DeadlineField(label="Deadline", required=False, help_text="If empty, until you close it.")


class ReportForm(Form):
    groups = forms.IntegerField(
        label="Patient groups",
        min_value=2,
        max_value=26,
        help_text="How many groups the meta-analysis cuts the patients into.",
    )
    cohorts = forms.BooleanField(
        label="Describe the cohorts, from the training and features downloads", required=False
    )
    patient_points = forms.BooleanField(
        label="Show the public each patient's point on the principal components (without ids)", required=False
    )
    cohort_column = forms.CharField(
        label="Column that names each patient's cohort",
        required=False,
        max_length=200,
        help_text="If empty, the challenge's cohort column, or else one cohort for each file.",
    )
    note = forms.CharField(
        label="What has changed, and why",
        required=False,
        max_length=MAX_NOTE,
        widget=forms.Textarea({"rows": 2}),
        help_text="Readers see this on every page of the new version, and in any e-mail about it.",
    )

    def __init__(self, challenge: Challenge, *data: Any) -> None:
        """It starts from the last preview or version, whichever is newer."""
        latest = challenge.jobs.filter(kind__in=("preview", "publish")).first()
        self.before = (
            Options.model_validate(latest.arguments["options"]) if latest else last_published(challenge)
        )
        groups = self.before.groups or challenge.settings.clusters
        super().__init__(challenge, *data, initial=self.before.model_dump() | {"groups": groups})

    def options(self) -> Options:
        changed = {name: self.cleaned_data[name] for name in self.changed_data if name != "note"}
        return self.before.model_copy(update=changed)


class FurtherForm(Form):
    title = forms.CharField(label="Name of the cohort", max_length=50)
    outcomes = forms.FileField(label="Hidden outcomes")
    features = forms.FileField(
        label="Patients to predict",
        required=False,
        help_text="Their variables, without outcomes. All participants can download this.",
    )
    reference = forms.FileField(label="The reference model's predictions", required=False)
    months = forms.CharField(
        label="Window, in months",
        required=False,
        max_length=9,
        help_text="Such as 6:24, for a cohort with shorter follow-up. If empty, the challenge's.",
    )
    closes = _deadline()
    teams = _teams(required=False)
    acknowledge = forms.BooleanField(label="I have checked the points above: go on", required=False)

    def __init__(self, challenge: Challenge, *data: Any) -> None:
        super().__init__(challenge, *data, prefix="further")
        columns = challenge.outcome_columns
        needed = [columns.id, *outcome_columns(columns, challenge.settings)]
        needed += filter(None, (getattr(columns, role) for role in GROUP_ROLES))
        self.fields["outcomes"].help_text = format_html("With the columns {}.", ", ".join(needed))
        if challenge.settings.type != "survival":
            del self.fields["months"]


class InviteForm(Form):
    teams = _teams(required=True)


class LateForm(Form):
    closes = _deadline()

    def __init__(self, challenge: Challenge, *data: Any) -> None:
        super().__init__(challenge, *data, prefix="late")
