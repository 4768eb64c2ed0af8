"""A file that came over HTTP."""

from django.core.files.uploadedfile import UploadedFile

from scoring.inputs.limits import check_size
from submissions.intake import Upload


def received(file: "UploadedFile[bytes]", score_column: str = "") -> Upload:
    """Django keeps a large file on disk, so one over the limit is refused unread."""
    name = file.name or "The file"
    check_size(file.size or 0, name)
    return Upload(file.read(), name, score_column)
