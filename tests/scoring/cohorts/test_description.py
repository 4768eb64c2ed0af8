import json

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from scoring.cohorts.baseline_table import baseline_table
from scoring.cohorts.components import principal_components

FEATURES = pd.DataFrame(
    {
        "psa": ["1.5", "2.5", "10.5", "NA", "", "."],
        "ecog": ["0", "1", "1.0", "2", "", "0"],
        "smoker": ["Yes", "no", "YES", "no", "no", ""],
        "liver": ["Y", "", "", "Y", "", ""],
        "region": ["East", "east", "East", "West", "North", "NA"],
        "typo": ["1.1", "1.2", "1.3", "1.4", "1.5", "1.6x"],
        "remark": list("abcdeg"),
        "empty": [""] * 6,
    }
)


def test_baseline_table():
    table = baseline_table(FEATURES, np.array(list("AAABBB"), dtype=object))
    json.dumps(table, allow_nan=False)
    found = {variable["name"]: variable["cohorts"] for variable in table["variables"]}
    assert table["n"] == {"A": 3, "B": 3}
    assert found["psa"]["A"] == {"n": 3, "missing": 0, "median": 2.5, "q1": 2, "q3": 6.5}
    assert (found["psa"]["B"]["missing"], found["psa"]["B"]["median"]) == (3, None)
    assert found["ecog"]["B"] == {"n": 2, "missing": 1, "counts": {"0": 1, "1": 0, "2": 1}}
    assert found["smoker"]["A"]["counts"] == {"no": 1, "Yes": 2}
    assert found["liver"]["A"]["counts"] == {"not marked": 2, "Y": 1}
    assert found["region"]["A"]["counts"] == {"East": 3, "North": 0, "West": 0}
    assert table["skipped"] == {
        "typo": "Most of its cells are numbers, but some cannot be read as one.",
        "remark": "It has 6 different texts, too many for a category.",
        "empty": "It has no values.",
    }


def test_baseline_table_without_cohorts():
    assert baseline_table(FEATURES, None)["n"] == {"All patients": 6}


@pytest.mark.parametrize(("rows", "columns"), [(60, 5), (12, 30)])
def test_components_match_scikit_learn(rows, columns):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(rows, columns)) @ rng.normal(size=(columns, columns))
    numbers[rng.random(numbers.shape) < 0.1] = np.nan
    found = principal_components(pd.DataFrame(numbers).astype(str))
    peer = PCA(2, svd_solver="full")
    scores = peer.fit_transform(np.nan_to_num(StandardScaler().fit_transform(numbers)))
    np.testing.assert_allclose(found.scores, scores, atol=1e-9)
    np.testing.assert_allclose(found.explained, peer.explained_variance_ratio_)


def test_which_variables_enter_the_components():
    regions = ["region=East", "region=North", "region=West"]
    assert principal_components(FEATURES).variables == ["psa", "ecog", "smoker", "liver", *regions]
    assert principal_components(FEATURES, binary_only=True).variables == ["smoker", "liver"]
    assert principal_components(FEATURES[["psa", "empty"]].assign(same="1")) is None
