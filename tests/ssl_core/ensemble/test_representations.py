import numpy as np
import pytest
from scipy.stats import rankdata

from ssl_core.ensemble import representations
from ssl_core.ensemble.representations import Sample
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.pipeline import transform


def sample(X):
    return Sample(X, Features.numbers(map(str, range(X.shape[1]))), seed=0)


@pytest.mark.parametrize("shape", [(200, 5), (20, 300)], ids=["tall", "wide"])
def test_they_do_not_depend_on_units(shape):
    random = np.random.default_rng(0)
    X = random.normal(size=(shape[0], 3)) @ random.normal(size=(3, shape[1])) + random.normal(0, 0.1, shape)
    converted = X * np.geomspace(1e-100, 1e100, shape[1])
    for function in (representations.standardized, representations.residuals, representations.half_whitened):
        np.testing.assert_allclose(sample(converted)[function].points, sample(X)[function].points, atol=1e-6)


def test_a_residual_is_what_the_other_features_leave():
    base, own, apart = np.random.default_rng(0).normal(size=(3, 500))
    X = np.column_stack([base, base + 0.2 * own, apart])
    rows = sample(X)[representations.residuals]
    assert rows.steps[-1].redundant.tolist() == [0, 1]
    assert np.corrcoef(rows.points[:, -1], own)[0, 1] > 0.9


def test_the_manifold_parts_rings_that_lie_close():
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, 800)
    radius = np.resize([1.0, 1.5], 800)
    X = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    coordinates = transform(sample(X[:600])[representations.manifold].steps, X)
    assert np.abs(np.corrcoef(coordinates[600:].T, radius[600:])[-1, :-1]).max() > 0.99


def test_ranks_share_ties_and_leave_indicators_alone():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.maximum(rng.standard_cauchy(2000), 0), rng.integers(2, size=2000)])
    ranked = Sample(X, Features(("a", "b"), ("a", "b"), ("number", "indicator")), 0)[representations.ranks].points
    assert np.corrcoef(ranked[:, 0], rankdata(X[:, 0]))[0, 1] > 0.995
    assert len(np.unique(ranked[:, 1])) == 2
