from unittest.mock import Mock

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from scoring import threads
from scoring.binary.calibration import calibration_slope
from scoring.binary.delong import delong
from scoring.logistic import fit_multinomial
from scoring.repeats import rate_design_effect, score_covariance
from scoring.survival.logrank import logrank

WORK = {
    "DeLong": delong,
    "logistic fit": calibration_slope,
    "multinomial fit": lambda event, x: fit_multinomial(x[:, None], event.astype(int), 2),
    "log-rank test": lambda event, x: logrank(x, event, x < np.roll(x, 1)),
    "sandwich": lambda event, x: score_covariance(x[None], np.arange(len(x))),
    "design effect": lambda event, x: rate_design_effect(event, np.arange(len(x)) // 2),
}


@pytest.mark.parametrize(("rows", "is_limited"), [(2400, False), (threads.LONG + 1, True)])
@pytest.mark.parametrize("name", WORK)
def test_statistics_limit_blas_only_for_long_vectors(name, rows, is_limited, monkeypatch):
    libraries = Mock(wraps=threads._libraries())
    monkeypatch.setattr(threads, "_libraries", lambda: libraries)
    random = np.random.default_rng(0)
    WORK[name](random.random(rows) < 0.3, random.random(rows))
    assert libraries.limit.called == is_limited


@pytest.mark.parametrize("length", [None, threads.LONG + 1])
def test_the_limit_holds_inside_and_is_lifted_afterwards(length):
    def counts():
        return {each["num_threads"] for each in threads._libraries().select(user_api="blas").info()}

    with threadpool_limits(2, "blas"):
        with threads.one_thread(length):
            assert counts() == {1}
        assert counts() == {2}
