"""Refusals that are not about a file's content. Their text is shown as it stands."""

from scoring.errors import InputError


class NotAllowedError(InputError):
    """This person may not do this, or not now."""


class OverQuotaError(InputError):
    """The team has no entry left."""


class ConflictError(InputError):
    """The request contradicts an earlier one."""
