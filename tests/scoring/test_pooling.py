import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects

from scoring.pooling import pool, pool_aucs
from scoring.undefined import UndefinedError


def test_equal_variances_reduce_to_a_t_interval():
    values = np.array([0.1, 0.9, 0.4, 1.3, -0.2])
    pooled = pool(values, [0.05] * 5)
    total = values.var(ddof=1)
    assert (pooled.tau2, pooled.i2) == pytest.approx((total - 0.05, 1 - 0.05 / total), abs=1e-6)
    assert pooled.ci == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert pooled.prediction_interval == pytest.approx(
        stats.t.interval(0.95, 4, values.mean(), np.sqrt(total / 5 + total - 0.05)), abs=1e-6
    )


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_tau2_solves_the_reml_equation_and_q_matches_statsmodels(scale):
    rng = np.random.default_rng(1)
    values, variances = rng.normal(size=8) * scale, rng.uniform(0.01, 0.4, 8) * scale**2
    pooled = pool(values, variances)
    weights = 1 / (variances + pooled.tau2)
    update = np.average((values - pooled.estimate) ** 2 - variances, weights=weights**2) + 1 / weights.sum()
    assert pooled.tau2 == pytest.approx(update, rel=1e-5, abs=0)
    peer = combine_effects(values, variances).test_homogeneity()
    assert (pooled.q, pooled.q_p) == pytest.approx((peer.statistic, peer.pvalue))


def test_agreeing_cohorts_have_no_heterogeneity():
    pooled = pool([0.50, 0.51, 0.49], [0.1, 0.2, 0.2])
    assert (pooled.tau2, pooled.i2) == (0, 0)
    assert pooled.weights == pytest.approx([0.5, 0.25, 0.25])


FAILURES = {
    "one cohort": ([0.7], [0.01], "at least two cohorts"),
    "no variance": ([0.7, 0.5], [0.01, 0], "positive variances"),
    "perfect": ([0.7, 1], [0.01, 0.01], "has no logit"),
}


@pytest.mark.parametrize(("aucs", "variances", "message"), FAILURES.values(), ids=FAILURES)
def test_failures(aucs, variances, message):
    with pytest.raises(UndefinedError, match=message):
        pool_aucs(aucs, variances)


def test_heterogeneity_and_the_prediction_interval_match_metafor():
    # metafor 3.8-1: rma(method = "REML", test = "knha"), then predict().
    pooled = pool([0.42, 1.10, 0.75, 0.20, 0.95], [0.02, 0.05, 0.01, 0.04, 0.09])
    assert (pooled.estimate, *pooled.ci) == pytest.approx((0.6577948, 0.2119566, 1.1036330), abs=1e-6)
    assert (pooled.tau2, pooled.i2, pooled.q) == pytest.approx((0.0866681, 0.7519256, 13.7566577), abs=1e-6)
    assert pooled.prediction_interval == pytest.approx((-0.2732615, 1.5888511), abs=1e-6)
