"""Writing and reading results.json."""

import json

from scoring.errors import InputError
from scoring.undefined import Result

FORMAT = 2
"""Of results.json. Published results must open in later releases, so raise it with each new key or method."""
ADDED_IN = {"median_agreement": 2, "design_effect": 2, "floor": 2}
"""The first format that has each of these keys."""


def takes_rows_for_patients(results: Result) -> bool:
    """In format 1, only resampling and the AUC's variance allow for a patient's several rows."""
    sets = [results, *results.get("further", ())]
    return results["format"] == 1 and any(found["patients"] != found["n"] for found in sets)


def results_json(results: object) -> bytes:
    return json.dumps(results, allow_nan=False, separators=(",", ":")).encode()


def read_results(data: bytes, name: str = "results.json") -> Result:
    try:
        results = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not readable JSON ({error}).", source=name) from error
    if not isinstance(results, dict) or not results.keys() >= {"format", "form"}:
        raise InputError("These are not the results of a riskboard report.", source=name)
    if results["format"] not in range(1, FORMAT + 1):
        raise InputError(
            f"These results have format {results['format']}, and this release reads 1 to {FORMAT}.",
            source=name,
        )
    return results
