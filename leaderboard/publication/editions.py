"""The forms in which results can be read, and who may read each."""

import re
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from challenge import access, audit, storage
from challenge.models import Challenge
from leaderboard.models import Edition, Preview, Publication
from leaderboard.publication.releases import held_back_by
from reporting.pieces import open_pieces
from reporting.report import Report
from reporting.results_file import read_results

NAME = re.compile(r"v(?P<version>[1-9][0-9]{0,5})(?P<exact>-exact)?|preview(?P<public>-public)?")
ONE_SITTING = timedelta(minutes=10)
"""Views of the same hidden results within this time are one record in the audit log."""


@dataclass(frozen=True)
class Reading:
    """One form of one edition, which this reader may see."""

    challenge: Challenge
    edition: Edition
    name: str
    is_exact: bool
    by_organiser: bool

    @property
    def publication(self) -> Publication | None:
        return self.edition if isinstance(self.edition, Publication) else None

    @property
    def file_hash(self) -> str:
        return self.edition.results_hash if self.is_exact else self.edition.public_hash

    @property
    def report(self) -> Report:
        edition = self.edition
        pieces = edition.results_pieces_hash if self.is_exact else edition.public_pieces_hash
        return _report(self.file_hash, pieces)

    @property
    def is_for_anyone(self) -> bool:
        """Whether a shared cache may keep it."""
        hidden = self.challenge.invitation_only or self.challenge.is_draft
        return self.publication is not None and not self.is_exact and not hidden

    @property
    def other_form(self) -> str:
        if self.publication:
            return f"v{self.publication.version}{'' if self.is_exact else '-exact'}"
        return "preview-public" if self.is_exact else "preview"

    def page_url(self, key: str) -> str:
        return reverse("results-page", args=[self.challenge.slug, self.name, key])

    def file_url(self, name: str) -> str:
        return reverse("results-file", args=[self.challenge.slug, self.name, name])


def find(user: access.Visitor, challenge: Challenge, name: str = "") -> Reading:
    """By default the newest public form. What this reader may not see does not exist for them."""
    name = name or f"v{challenge.publications.values_list('version', flat=True).first()}"
    if not (match := NAME.fullmatch(name)):
        raise Http404
    organises = access.organises(user, challenge)
    edition: Edition
    if match["version"]:
        edition = publication = get_object_or_404(challenge.publications, version=match["version"])
        is_exact = bool(match["exact"])
        is_hidden = is_exact and not exact_is_out(publication)
    else:
        edition = get_object_or_404(Preview, challenge=challenge)
        is_exact, is_hidden = not match["public"], True
    if is_hidden:
        if not organises:
            raise Http404
        _record_viewing(challenge, user, f"{edition} ({'exact' if is_exact else 'public form'})")
    return Reading(challenge, edition, name, is_exact, organises)


def exact_is_out(publication: Publication) -> bool:
    return publication.exact_released_at is not None and not held_back_by(publication)


def predictions_are_out(publication: Publication) -> bool:
    return publication.predictions_released_at is not None and not held_back_by(publication)


def _record_viewing(challenge: Challenge, user: access.Visitor, detail: str) -> None:
    action = "Viewed hidden results"
    recent = challenge.audit_events.filter(at__gt=timezone.now() - ONE_SITTING, actor=audit.actor_name(user))
    if not recent.filter(action=action, detail=detail).exists():
        audit.record(challenge, user, action, detail)


@lru_cache(maxsize=8)
def _report(file_hash: str, pieces_hash: str) -> Report:
    """An edition without pieces is read whole."""
    if pieces_hash:
        return Report(open_pieces(storage.opened(pieces_hash)))
    return Report(read_results(storage.load(file_hash)))
