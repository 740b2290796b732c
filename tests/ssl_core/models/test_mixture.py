import numpy as np

from ssl_core.models.mixture import Memberships


def test_the_smallest_mixture_parts_two_long_clusters():
    rng, side = np.random.default_rng(0), np.arange(600) % 2
    points = rng.normal(size=(600, 2))
    points = points * np.array([[1, 0.2], [0.2, 1]])[side] + np.outer(side - 0.5, [4, 0])
    mixtures = Memberships.fit(points, seed=0)
    memberships = mixtures.apply(points)
    assert abs(np.corrcoef(memberships[:, 0], side)[0, 1]) > 0.97
    np.testing.assert_allclose(memberships.sum(axis=1), len(mixtures.starts) + 1)
