import numpy as np
import pandas as pd
import pytest

from baselines.features import Features
from baselines.standardised import Standardised
from baselines.terms import Factor
from scoring.errors import InputError

GAP = np.nan


def frame(cells):
    X = pd.DataFrame({"V": cells}, index=np.arange(len(cells)) + 2)
    X.attrs["source"] = "data.csv"
    return X


TYPES = {
    "numbers": (["1.5", "NA", "3"], {}, "number", [1.5, GAP, 3]),
    "decimal commas": (["1,5", "", "3"], {}, "number", [1.5, GAP, 3]),
    "ones and zeros": (["1", "0", ""], {}, "yes-no", [1, 0, GAP]),
    "yes and no": (["Yes", "NO", "."], {}, "yes-no", [1, 0, GAP]),
    "marks against blanks": (["Y", "", "YES"], {}, "flag", [1, 0, 1]),
    "levels in any case": (["b", "A", "B", ""], {}, "category", [0, 1, 0, GAP]),
    "declared levels": (["2", "1.0", "3"], {"levels": (3, 2, 1)}, "category", [1, 2, 0]),
    "nullable": (pd.array([1, None, 0], "Int64"), {}, "yes-no", [1, GAP, 0]),
    "booleans": ([True, False], {}, "yes-no", [1, 0]),
    "objects": ([2.5, None, 3], {}, "number", [2.5, GAP, 3]),
    "empty": (["", ""], {}, "number", [GAP, GAP]),
    "words in most rows": (["1", "2", "x", "x", "x"], {}, "category", [1, 2, 0, 0, 0]),
    "numbers among many gaps": (["2", "", None, "NA"], {}, "number", [2, GAP, GAP, GAP]),
    "many spellings of yes": ([" " * n + "y" for n in range(30)] + ["n"], {}, "yes-no", [1] * 30 + [0]),
    "a truth among numbers": ([1, True, 1], {"type": "category"}, "category", [0, 1, 0]),
    "cells that cannot be hashed": ([[1], [2], [1], None], {}, "category", [0, 1, 0, GAP]),
    "categorical": (pd.Categorical([3, None, 1, 3], [1, 2, 3]), {}, "category", [0, GAP, 1, 0]),
}


@pytest.mark.parametrize(("cells", "factor", "kind", "values"), TYPES.values(), ids=TYPES)
def test_types(cells, factor, kind, values):
    X = frame(cells)
    features = Features.learn(X, ["v"], {"V": Factor(**factor)})
    assert features["v"].type == kind
    np.testing.assert_array_equal(features.encode(X)[:, 0], values)


FAILURES = {
    "typo in training": (["1.2", "3", "<0.1"], [], {}, r'not a number in row 4 \("<0.1"\).*"category"'),
    "true after an equal 1": ([1, 2, True, 3], [], {}, r'not a number in row 4 \("True"\)'),
    "repeated typo": (["1", "1", "1", "x", "x"], [], {}, r'not a number in 2 rows: row 5 \("x"\), row 6'),
    "free text": ([f"note {n}" for n in range(101)], [], {}, "101 different texts"),
    "text for a number": (["1.2", "3"], ["2", "high"], {}, 'not a number in row 3 \\("high"'),
    "unseen level": (["a", "b"], ["a", "c"], {}, r'unknown level in row 3 \("c"\). The model knows "a", "b"'),
    "declared but untrained": (["a", "b"], ["c"], {"levels": ("a", "b", "c")}, "unknown level in row 2"),
    "other coding": (["0", "1"], ["1", "2"], {}, "not yes/no or 1/0 in row 3"),
    "unit": (["40"], ["4.1"], {"range": (10, 70), "unit": "g/L"}, "outside 10 to 70 g/L in row 2"),
    "infinite": ([1.5, 2], [1, np.inf], {}, "infinite or too large in row 3"),
    "gap": (["1.5"], ["2", ""], {}, "required, but has no value in row 3"),
    "log": (["1.5"], ["2", "0"], {}, "has no log in row 3"),
}


@pytest.mark.parametrize(("training", "new", "factor", "message"), FAILURES.values(), ids=FAILURES)
def test_failures(training, new, factor, message):
    with pytest.raises(InputError, match=f'data.csv: Column "V".*{message}'):
        Features.learn(frame(training), ["v"], {"v": Factor(**factor)}).encode(frame(new), ["v"], ["v"])


def test_an_absent_flag_is_a_gap_and_not_a_no():
    features = Features.learn(frame(["Y", ""]), ["v"])
    assert np.isnan(features.encode(pd.DataFrame({"other": [1]}))).all()


def test_independent_columns_agree_with_the_rank():
    random = np.random.default_rng(0)
    for rows in (3, 6, 40):
        matrix = random.normal(size=(rows, 4)) @ random.integers(-1, 2, (4, 9)) * 10.0 ** np.arange(-2, 7)
        matrix[:, 2] = 0.1
        scaled = np.column_stack([np.ones(rows), matrix / (np.abs(matrix).max(axis=0) + 1e-300)])
        ranks = [np.linalg.matrix_rank(scaled[:, : count + 1], 1e-9) for count in range(10)]
        assert Standardised(matrix.T).independent().tolist() == (np.diff(ranks) > 0).tolist()


def test_the_reference_level_and_its_spelling_go_by_rows():
    X = frame(["a", "a", "a", "B", "b", " b", "b", None, "NA", "NA", "NA", "NA", "NA"])
    assert Features.learn(X, ["v"])["v"].levels == ("b", "a")
    assert Features.learn(frame(["a", None, "c", "b", "c", None, None]), ["v"])["v"].levels == ("c", "a", "b")
