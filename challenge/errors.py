"""Refusals that are not about a file's content, whose text is shown as it stands, and passing trouble."""

from django.db import InterfaceError, OperationalError

from scoring.errors import InputError

OUTAGES = (OperationalError, InterfaceError, OSError)
"""The database or the storage is in trouble: nobody did anything wrong, and a later try may work."""


class NotAllowedError(InputError):
    """This person may not do this, or not now."""


class OverQuotaError(InputError):
    """The team has no entry left."""


class ConflictError(InputError):
    """The request contradicts an earlier one."""
