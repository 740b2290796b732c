import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from ssl_core.classification.committee.member import read
from ssl_core.classification.committee.spaces import Ranks, Space
from ssl_core.preprocessing.features import Features


def test_ranks_share_ties_and_leave_indicators_alone():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.maximum(rng.standard_cauchy(2000), 0), rng.integers(2, size=2000)])
    ranked = Ranks.fit(X, Features(("a", "b"), ("a", "b"), ("number", "indicator"))).apply(X)

    assert np.corrcoef(ranked[:, 0], rankdata(X[:, 0]))[0, 1] > 0.995
    np.testing.assert_array_equal(ranked[:, 1], X[:, 1])


@given(st.integers(2, 30), st.integers(1, 8), st.integers(0, 1000))
def test_the_steps_lead_to_the_points_which_have_unit_variance(n_rows, n_features, seed):
    X = np.random.default_rng(seed).normal(size=(n_rows, n_features))
    space = Space((), X).components(5).local()
    np.testing.assert_array_equal(read(space.steps, X), space.points)
    np.testing.assert_allclose(space.points.var(axis=0).sum(), 1)


def test_the_local_metric_stretches_the_gap_between_two_sheets():
    X = np.random.default_rng(0).normal(size=(200, 4))
    X[:, 3] = np.arange(200) % 2 * 2 - 1
    variances = Space((), X).local().points.var(axis=0)
    assert variances[3] > 3 * variances[:3].max()
