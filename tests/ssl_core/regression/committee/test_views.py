import numpy as np
import pytest

from ssl_core.preprocessing.features import Features
from ssl_core.regression.committee.manifold import Manifold
from ssl_core.regression.committee.views import linear_views


def numbers(X):
    return Features.numbers(map(str, range(X.shape[1])))


@pytest.mark.parametrize("shape", [(200, 5), (20, 300)], ids=["tall", "wide"])
def test_views_do_not_depend_on_units(shape):
    random = np.random.default_rng(0)
    X = random.normal(size=(shape[0], 3)) @ random.normal(size=(3, shape[1])) + random.normal(0, 0.1, shape)
    converted = X * np.geomspace(1e-100, 1e100, shape[1])
    for name, view in linear_views(X, numbers(X)).items():
        other = linear_views(converted, numbers(X))[name]
        np.testing.assert_allclose(np.abs(other.apply(converted)), np.abs(view.apply(X)), atol=1e-6)


def test_a_surprise_is_what_the_other_features_leave():
    base, own, apart = np.random.default_rng(0).normal(size=(3, 500))
    X = np.column_stack([base, base + 0.2 * own, apart])
    view = linear_views(X, numbers(X))["surprises"]
    assert view.redundant.tolist() == [0, 1]
    assert np.corrcoef(view.apply(X)[:, -1], own)[0, 1] > 0.9


def test_the_manifold_parts_rings_that_lie_close():
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, 800)
    radius = np.resize([1.0, 1.5], 800)
    X = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    coordinates = Manifold.of(X[:600], numbers(X)).apply(X)
    assert np.abs(np.corrcoef(coordinates[600:].T, radius[600:])[-1, :-1]).max() > 0.99
