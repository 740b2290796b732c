import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ssl_core.classification.committee.weights import fit_sharpness, weigh
from ssl_core.ensemble.stacking import convex_weights
from ssl_core.models.linear import softmax

TARGETS, FOLDS = np.eye(2)[np.arange(200) % 2], np.arange(200) // 20


def members(*noises):
    rng = np.random.default_rng(0)
    return np.stack([TARGETS + rng.normal(0, noise, (200, 1)) * [1, -1] for noise in noises])


@given(st.integers(1, 8), st.integers(0, 1000))
def test_no_member_would_improve_the_convex_weights(n_members, seed):
    errors = np.random.default_rng(seed).normal(1, 1, (20, n_members))
    products = errors.T @ errors
    weights = convex_weights(products)
    assert weights.min() >= 0
    np.testing.assert_allclose(weights.sum(), 1)
    assert (products @ weights).min() >= weights @ products @ weights - 1e-8


def test_a_better_member_gets_more_weight():
    trust = weigh(members(0.6, 0.2), TARGETS, FOLDS, np.array([True, False]), np.ones(2))
    assert 0.8 < trust.weights[1] < 0.95
    assert trust.loss < trust.labels_only_loss
    assert trust.errors[0] > trust.errors[1]


def test_members_that_only_add_noise_get_nothing():
    shares = members(0.2)[0] + np.stack([0 * TARGETS, members(0, 0.3)[1] - TARGETS])
    assert weigh(shares, TARGETS, FOLDS, np.array([True, False]), np.ones(2)).weights.tolist() == [1, 0]


def test_sharpness_recovers_the_factor_that_drew_the_classes():
    rng = np.random.default_rng(0)
    shares = rng.random((4000, 3))
    assert 2.6 < fit_sharpness(shares, rng.multinomial(1, softmax(3 * shares))) < 3.4
