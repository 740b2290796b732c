import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ssl_core.regression.committee.stacking import admit_newcomers, weigh_members

ERRORS = np.random.default_rng(0).normal(size=(2000, 3))


@given(arrays(float, st.tuples(st.integers(2, 20), st.integers(1, 6)), elements=st.integers(-1000, 1000)))
def test_weights_are_convex_whatever_the_errors(errors):
    weights = weigh_members(errors, seed=0)
    assert (weights >= 0).all()
    assert weights.sum() == pytest.approx(1)


def test_independent_errors_are_weighted_by_their_precision():
    np.testing.assert_allclose(weigh_members(ERRORS * [1, 2, 30], seed=0), [0.8, 0.2, 0], atol=0.03)


def test_a_newcomer_is_admitted_only_if_it_lowers_the_error():
    weights, shared = weigh_members(ERRORS[:, :2], seed=0), ERRORS[:, :2].mean(axis=1)
    assert admit_newcomers(ERRORS, weights, seed=0)[2] > 0.25
    worse = np.column_stack([ERRORS[:, :2], 1.5 * shared + ERRORS[:, 2]])
    np.testing.assert_array_equal(admit_newcomers(worse, weights, seed=0), [*weights, 0])


def test_a_gain_that_luck_explains_admits_nobody():
    few = np.column_stack([ERRORS[:20, 0], 0.98 * ERRORS[:20, 0]])
    assert weigh_members(few, seed=0)[1] > 0.5
    assert admit_newcomers(few, np.ones(1), seed=0).tolist() == [1, 0]
