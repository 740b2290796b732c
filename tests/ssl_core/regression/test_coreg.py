import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsRegressor

from ssl_core.loop import NONE_ACCEPTED, drive
from ssl_core.regression.coreg import CoRegRegressor
from ssl_core.regression.minkowski import Learner, NeighborMean

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3))
TRUTH = X[:, 0] + np.sin(X[:, 1])


def learner_of(points, values, p, k=3):
    return Learner.of(NeighborMean(np.ascontiguousarray(points.T), values, k, p, np.ones(len(values))))


@pytest.mark.parametrize("p", [1, 2, 5])
def test_labels_and_gains_match_fitting_again_from_scratch(p):
    points, values, candidates = X[:30], TRUTH[:30], X[30:45]
    before = KNeighborsRegressor(3, p=p).fit(points, values)
    labels, gains = learner_of(points, values, p).gains(candidates)
    np.testing.assert_allclose(labels, before.predict(candidates))
    errors = (before.predict(None) - values) ** 2
    for row, label, gain, near in zip(candidates, labels, gains, before.kneighbors(candidates)[1], strict=True):
        after = KNeighborsRegressor(3, p=p).fit(np.vstack([points, row]), np.append(values, label))
        assert gain == pytest.approx((errors[near] - (after.predict(None)[near] - values[near]) ** 2).sum())


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([2, 3, 5]), st.integers(1, 4))
def test_incremental_neighbors_match_a_new_search_even_with_ties(seed, p, k):
    points = np.random.default_rng(seed).integers(4, size=(25, 2)).astype(float)
    learner = learner_of(points[:6], TRUTH[:6], p, k)
    for point, value in zip(points[6:], TRUTH[6:25], strict=True):
        learner = learner.add(point, value)
    fresh = learner_of(points, TRUTH[:25], p, k)
    np.testing.assert_array_equal(learner.neighbors, fresh.neighbors)
    np.testing.assert_array_equal(learner.distances, fresh.distances)


def test_each_regressor_hands_its_best_row_to_the_other():
    problem = CoRegRegressor(pool_size=200, rounds=1, max_iter=1).make_problem(
        X, np.where(np.arange(200) < 30, TRUTH, np.nan)
    )
    state, points = drive(problem.method, problem.geometry, problem.start()), problem.geometry.points
    labels, gains = learner_of(points[:30], TRUTH[:30], 2).gains(points[30:])
    assert state.arrays["rows_1"][30:].tolist() == [30 + gains.argmax()]
    assert state.labels[30 + gains.argmax()] == labels[gains.argmax()]
    assert state.labeled.sum() == 32


def test_too_few_labels_to_judge_a_row():
    model = CoRegRegressor().fit(X, np.where(np.arange(200) < 3, TRUTH, np.nan))
    assert model.stop_reason_ == NONE_ACCEPTED
    np.testing.assert_allclose(model.predict(X), TRUTH[:3].mean())
