"""The three label-free transforms: scaling, compressed tails and principal components."""

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import skew
from sklearn.decomposition import PCA

from ssl_core.preprocessing import decomposition as projection
from ssl_core.preprocessing.decomposition import fit_components, fit_denoising
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import fit_scaling
from ssl_core.preprocessing.tails import fit_compressed_scaling


def transform(fit, X, *settings):
    return fit(X, Features.numbers(map(str, range(X.shape[1]))), *settings).apply(X)


def test_numbers_get_unit_deviation_and_indicators_stay():
    X = np.column_stack([np.random.default_rng(0).normal(1e9, 1e3, 50), np.arange(50) % 2, np.full(50, 7)])
    scaled = fit_scaling(X, Features(("a", "b", "c"), ("a", "b", "c"), ("number", "indicator", "number"))).apply(X)
    np.testing.assert_allclose(scaled.std(axis=0), [1, 0.5, 0])


def test_pixels_share_one_scale():
    X = np.random.default_rng(0).uniform(0, 255, (200, 20))
    X[:, 0] /= 100
    assert transform(fit_compressed_scaling, X)[:, 0].std() < 0.02


def test_only_a_long_tail_is_compressed_in_any_unit_and_when_sparse():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.lognormal(0, 2, 500) * (rng.random(500) < 0.4), rng.normal(-5, 1, 500)])
    scaled = transform(fit_compressed_scaling, X)
    assert skew(scaled[:, 0]) < skew(X[:, 0]) / 3
    np.testing.assert_allclose(scaled[:, 1], transform(fit_scaling, X)[:, 1])
    np.testing.assert_allclose(transform(fit_compressed_scaling, X * [1e6, 1e-6]), scaled)
    np.testing.assert_allclose(transform(fit_compressed_scaling, sparse.csr_array(X)).toarray(), scaled)


@pytest.mark.parametrize("most_features", [1000, 1], ids=["covariance", "iteration"])
def test_components_match_scikit_learn(monkeypatch, most_features):
    monkeypatch.setattr(projection, "MOST_FEATURES_FOR_COVARIANCE", most_features)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 2)) @ rng.normal(size=(2, 8)) + rng.normal(0, 0.1, (100, 8))
    expected = PCA(2).fit_transform(transform(fit_scaling, X))
    np.testing.assert_allclose(np.abs(transform(fit_components, X, 2)), np.abs(expected), atol=1e-6)


def test_denoising_turns_down_a_floor_of_noise_and_leaves_pure_noise_alone():
    noise, side = np.random.default_rng(0).normal(size=(1000, 40)), np.arange(1000) % 2

    def share_between_the_classes(points):
        return points[side == 0].mean(axis=0) @ points[side == 0].mean(axis=0) / points.var(axis=0).sum()

    X = noise + side[:, None]
    assert share_between_the_classes(transform(fit_scaling, X)) < 0.25
    assert share_between_the_classes(transform(fit_denoising, X)) > 0.7
    np.testing.assert_array_equal(transform(fit_denoising, noise), transform(fit_scaling, noise))
