import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.survival.concordance import concordance
from scoring.undefined import UndefinedError


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 4), st.booleans(), st.integers(0, 6)), min_size=1, max_size=14))
def test_matches_all_pairs(rows):
    wins = [
        (np.sign(score - other_score) + 1) / 2
        for time, event, score in rows
        for other_time, other_event, other_score in rows
        if event and (other_time > time or (other_time == time and not other_event))
    ]
    time, event, score = np.array(rows, float).T
    if wins:
        assert concordance(time, event == 1, score * 1e-10) == pytest.approx(np.mean(wins), abs=1e-12)
    else:
        with pytest.raises(UndefinedError, match="no pair can be compared"):
            concordance(time, event == 1, score)


def test_more_pairs_than_32_bits_hold():
    time = np.arange(150_000.0)
    assert concordance(time, np.ones(len(time), bool), -time) == 1
