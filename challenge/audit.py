"""The record of who changed a rule, saw hidden data, re-scored or published."""

from challenge.access import Visitor
from challenge.models import Challenge

COMMAND_LINE = "(command line)"


def actor_name(actor: Visitor | None) -> str:
    return COMMAND_LINE if actor is None else actor.get_username()


def record(challenge: Challenge, actor: Visitor | None, action: str, detail: str = "") -> None:
    """`detail` must not hold an outcome or a score."""
    challenge.audit_events.create(actor=actor_name(actor), action=action, detail=detail)
