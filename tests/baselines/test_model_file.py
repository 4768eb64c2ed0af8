from contextlib import suppress
from pathlib import Path

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from baselines.model_file import MAX_BYTES, ModelFile, read_model_file, read_toml
from baselines.registry import ESTIMATORS, estimator_for
from baselines.terms import Factor, Term
from scoring.errors import InputError

EXAMPLES = sorted((Path(__file__).parents[2] / "examples/models").glob("*.toml"))
PUBLISHED = 'method = "published"\n'
COX = 'method = "cox"\nfeatures = ["a", "b"]\n'


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_examples_survive_a_round_trip(path):
    model = read_model_file(b"\xef\xbb\xbf" + path.read_bytes(), path.name)
    assert ModelFile.model_validate_json(model.model_dump_json()).model_dump() == model.model_dump()


def test_names_take_the_features_spelling():
    model = read_model_file((COX + 'required = ["A"]\nshapes = { B = "log" }').encode(), "m")
    assert (model.required, model.shapes) == (("a",), {"b": "log"})


FAILURES = {
    "not TOML": ("method = cox", "not valid TOML.*line 1"),
    "unknown method": ('method = "forest"', "method: Input should be 'logistic'"),
    "misspelt key": (COX + "shape = 1", "shape: this is not a known setting"),
    "another method's key": (COX + "alphas = [1]", "cox does not take alphas"),
    "unknown feature": (COX + 'required = ["c"]', "c is not among the model's features"),
    "twice": ('method = "cox"\nfeatures = ["a", "A"]', "a is named twice"),
    "the outcome": ('method = "cox"\nfeatures = ["Time"]', "Time holds the id or the outcome"),
    "spline": (COX + 'shapes = { a = "rcs3" }', "linear and log"),
    "cuts": ('method = "logistic"\ncuts = { a = [2, 1] }', "cuts of a must rise"),
    "no cohort": ('method = "epcr"\ncomponents = ["A"]', "Name the cohort column"),
    "months": ('method = "epcr"\nmonths = "30:6"', "first and last month"),
    "range": (COX + "factors.a.range = [2, 1]", "factors.a: give the range as"),
    "infinite": (PUBLISHED + 'terms = [{ column = "a", coefficient = inf }]', "finite number"),
    "no effect": (PUBLISHED + 'terms = [{ column = "a" }]', "terms.1: give one of coefficient"),
    "no terms": (PUBLISHED, "needs terms"),
    "code": (PUBLISHED + 'terms = [{ column = "a", coefficient = 1, transform = "a**2" }]', "'linear'"),
    "no intercept": (PUBLISHED + 'terms = [{ column = "a", odds_ratio = 2 }]', "needs an intercept"),
    "too few effects": (
        PUBLISHED
        + 'classes = ["x", "y", "z"]\nintercept = [0, 0]\nterms = [{ column = "a", coefficient = 1 }]',
        "effect of a must be 2 numbers",
    ),
    "large": ("#" * (MAX_BYTES + 1), "larger than the limit of 2 MB"),
    "nested": ("a = " + "[" * 100_000, "nested too deeply"),
    "dotted": ("a" + ".a" * 100_000 + " = 1", "nested too deeply"),
    "long number": ("seed = " + "9" * 10_000, "not valid TOML"),
}


@pytest.mark.parametrize(("text", "message"), FAILURES.values(), ids=FAILURES)
def test_failures(text, message):
    with pytest.raises(InputError, match=f"(?s)^model.toml.*{message}"):
        read_model_file(text.encode(), "model.toml")


KEYS = st.sampled_from([*ModelFile.model_fields, *Term.model_fields, *Factor.model_fields, "psa", "18"])
WORDS = st.sampled_from([*ESTIMATORS, "psa", "PSA", "log", "category", "flag", "none", "high", ""])
VALUES = st.recursive(
    WORDS | st.integers() | st.floats() | st.booleans() | st.dates() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.sampled_from(EXAMPLES), KEYS, VALUES, st.randoms())
def test_an_edited_file_is_read_or_refused(path, key, value, random):
    values = read_toml(path.read_bytes(), "")
    parts = [values, *values.get("terms", [])[:2], *list(values.get("factors", {}).values())[:3]]
    part = random.choice(parts)
    part[random.choice([key, *part])] = value
    with suppress(InputError):
        model = read_model_file(tomli_w.dumps(values).encode(), "m")
        assert estimator_for(model).get_params()


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.binary() | st.text('a=[]{}".,\n1\\').map(str.encode))
def test_noise_is_refused(data):
    with pytest.raises(InputError):
        read_model_file(data, "m")
