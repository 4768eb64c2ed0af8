"""Writing and reading results.json."""

import json

from scoring.errors import InputError
from scoring.undefined import Result

FORMAT = 1
"""Of results.json. Published results must open in later releases, so a new shape needs an upgrade step."""


def results_json(results: object) -> bytes:
    return json.dumps(results, allow_nan=False, separators=(",", ":")).encode()


def read_results(data: bytes, name: str = "results.json") -> Result:
    try:
        results = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not readable JSON ({error}).", source=name) from error
    if not isinstance(results, dict) or not results.keys() >= {"format", "form"}:
        raise InputError("These are not the results of a riskboard report.", source=name)
    if results["format"] != FORMAT:
        raise InputError(
            f"These results have format {results['format']}, and this release reads {FORMAT}.", source=name
        )
    return results
