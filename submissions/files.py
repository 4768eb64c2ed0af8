"""Reading an accepted entry's file again."""

from challenge import storage
from challenge.models import ValidationSet
from scoring.data import Predictions
from submissions.intake import Upload
from submissions.models import Submission


def predictions_of(entry: Submission, validation: ValidationSet) -> Predictions:
    return Upload(storage.load(entry.file_hash), entry.file_name, entry.score_column).read(validation)
