"""A file carried in the page, so that nobody chooses it twice and the site stores nothing unsubmitted."""

import base64

from django.http import QueryDict

from scoring.errors import InputError
from submissions.intake import Upload

MAX_KEPT_BYTES = 1_500_000  # Once encoded, it must fit Django's limit on a form's fields.


def fields(upload: Upload) -> dict[str, str] | None:
    if len(upload.data) > MAX_KEPT_BYTES:
        return None
    return {
        "name": upload.name,
        "data": base64.b64encode(upload.data).decode(),
        "column": upload.score_column,
    }


def read(posted: QueryDict, score_column: str) -> Upload:
    try:
        data = base64.b64decode(posted["kept_data"], validate=True)  # type: ignore[arg-type]
    except (KeyError, ValueError) as error:
        raise InputError("Choose a file of predictions first.") from error
    return Upload(
        data, posted.get("kept_name") or "predictions", score_column or posted.get("kept_column", "")
    )
