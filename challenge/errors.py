"""Refusals that are not about a file's content, whose text is shown as it stands, and passing trouble."""

from django.db import InterfaceError, InternalError, OperationalError

from scoring.errors import InputError

# PostgreSQL has a code for a full disk, but calls it an internal error when a limit on space stops a write.
OUTAGES = (OperationalError, InterfaceError, InternalError, OSError)
"""The database or the storage is in trouble: nobody did anything wrong, and a later try may work."""


class NotAllowedError(InputError):
    """This person may not do this, or not now."""


class OverQuotaError(InputError):
    """The team has no entry left."""


class ConflictError(InputError):
    """The request contradicts an earlier one."""
