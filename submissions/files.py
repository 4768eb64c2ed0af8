"""An accepted entry's file: reading it again, and what to do if the storage has lost it."""

from collections.abc import Sequence

from django.contrib.auth.models import User

from challenge import audit, storage
from challenge.models import ValidationSet
from scoring.data import Predictions
from scoring.errors import InputError
from submissions.intake import Upload
from submissions.models import Submission

MOST_NAMED = 20


class LostFileError(FileNotFoundError):
    """Work that meets it is tried again, since a shared folder can be slow to show a new file."""


def data_of(entry: Submission) -> bytes:
    try:
        return storage.load(entry.file_hash)
    except (FileNotFoundError, storage.DamagedFileError) as error:
        raise LostFileError(_advice([entry])) from error


def predictions_of(entry: Submission, validation: ValidationSet) -> Predictions:
    return Upload(data_of(entry), entry.file_name, entry.score_column).read(validation)


def is_lost(entry: Submission) -> bool:
    try:
        data_of(entry)
    except LostFileError:
        return True
    return False


def require_excluded(lost: Sequence[Submission]) -> None:
    """A job on a whole set goes on without a lost entry only if an organiser has given that entry up."""
    if counting := [entry for entry in lost if not entry.excluded_because]:
        raise InputError(_advice(counting))


def restore(entry: Submission, data: bytes, actor: User | None) -> None:
    if storage.digest(data) != entry.file_hash:
        raise InputError(f"This is not the file that was sent as {entry.file_name}: its SHA-256 differs.")
    storage.store(data)
    audit.record(entry.team.challenge, actor, "Restored an entry's file", str(entry))


def _advice(lost: Sequence[Submission]) -> str:
    names = "; ".join(f"“{entry}”" for entry in lost[:MOST_NAMED])
    more = f" and {len(lost) - MOST_NAMED:,} more" * (len(lost) > MOST_NAMED)
    return (
        f"The stored file is missing or damaged for {names}{more}. "
        "Open the entry under Submissions, and restore its file or exclude it. Then retry."
    )
