"""A team's account of its method, and its consent to the release of its predictions."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db import transaction

from challenge import access
from challenge.errors import NotAllowedError
from challenge.models import Challenge, Registration, Team
from scoring.errors import InputError
from submissions.models import WriteUp

PUBLISHED_FIELDS = {"text", "code_url", "variables"}


class WriteUpForm(forms.ModelForm):  # type: ignore[type-arg]
    variables = forms.MultipleChoiceField(
        label="Variables that mattered", required=False, widget=forms.CheckboxSelectMultiple
    )

    class Meta:
        model = WriteUp
        fields = ["text", "code_url", "variables", "shares_predictions"]
        help_texts = {
            "text": "How you prepared the data, fitted the model and checked it. Markdown works.",
            "code_url": "An address that starts with https://, such as a repository's.",
        }
        widgets = {"code_url": forms.URLInput}

    def __init__(self, team: Team, data: dict[str, Any] | None = None) -> None:
        write_up = WriteUp.objects.filter(team=team).first() or WriteUp(team=team)
        write_up.text = _with_plain_line_ends(write_up.text)
        super().__init__(data, instance=write_up, label_suffix="")
        # A variable that the organisers have since dropped must not block a change of consent.
        names = dict.fromkeys([*team.challenge.variables, *write_up.variables])
        self.fields["variables"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]


def is_published(challenge: Challenge) -> bool:
    return challenge.phases.filter(published_at__isnull=False).exists()


def require_author(user: access.Visitor, challenge: Challenge) -> Team:
    """Any member will do: new terms or a disqualification must not stop a team withdrawing its consent."""
    registration = access.registration_of(user, challenge)
    if registration and registration.team and registration.status == Registration.Status.APPROVED:
        return registration.team
    return access.require_team(user, challenge)


@transaction.atomic
def save(
    user: User,
    challenge: Challenge,
    *,
    text: str,
    code_url: str,
    variables: Sequence[str],
    shares_predictions: bool,
) -> WriteUp:
    """Once results are published, only the consent can change."""
    values = {
        "text": _with_plain_line_ends(text),
        "code_url": code_url,
        "variables": list(dict.fromkeys(variables)),
        "shares_predictions": shares_predictions,
    }
    form = WriteUpForm(require_author(user, challenge).locked(), values)
    if not form.is_valid():
        raise InputError(*(f"{field.label}: {error}" for field in form for error in field.errors))
    if PUBLISHED_FIELDS.intersection(form.changed_data):
        access.require_team(user, challenge)
        if is_published(challenge):
            raise NotAllowedError("The results are published, so only your consent can still change.")
    return form.save()


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").strip()
