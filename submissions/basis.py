"""What decides a score besides the entry's file. It loads no kernel, so pages may ask."""

import json

from challenge import storage
from challenge.models import ValidationSet
from scoring.metrics import SCORER_VERSION


def basis_of(validation: ValidationSet) -> tuple[str, str, int, str]:
    rules = [validation.settings.model_dump(), validation.challenge.outcome_columns.model_dump()]
    settings_hash = storage.digest(json.dumps(rules, sort_keys=True).encode())
    return validation.outcomes_hash, settings_hash, validation.seed, SCORER_VERSION
