"""Memberships in Gaussian mixtures of several sizes as features: two rows are alike if they often share a cluster."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ssl_core.models.graph.neighbors import nearest, refine_centres
from ssl_core.models.linear import one_hot, softmax
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import thread_map

SIZES = (2, 3, 4, 6, 8, 12, 16, 24)
MOST_ROWS, ROWS_PER_CLUSTER = 2000, 10
LLOYD_STEPS, EM_STEPS = 8, 12
BLUR = 0.01
SOFTNESS = 2.0


@stored("memberships")
@dataclass(frozen=True)
class Memberships:
    """A Gaussian's log-density is linear in a row's `_moments`, so one product serves every cluster of every mixture.

    Attributes
    ----------
    coef : (n_moments, n_clusters), the mixtures side by side.
    starts : the first cluster of each mixture but the first.
    """

    coef: Array
    starts: Array

    @classmethod
    def fit(cls, points: Array, seed: int) -> Self:
        """By EM from k-means. `points` are centred, and have few features."""
        rng = np.random.default_rng(seed)
        points = points[rng.permutation(len(points))[:MOST_ROWS]]
        moments = _moments(points)

        def mixture(first_centres: Array) -> Array:
            centres = refine_centres(points, first_centres, LLOYD_STEPS)
            shares = one_hot(nearest(points, centres, 1)[0].ravel(), len(centres))
            for _ in range(EM_STEPS):
                coef = _maximize(points, shares.T @ moments)
                shares = softmax(moments @ coef)
            return coef

        sizes = [size for size in SIZES if size <= max(2, len(points) // ROWS_PER_CLUSTER)]
        coefs = thread_map(mixture, [points[rng.permutation(len(points))[:size]] for size in sizes])
        return cls(np.hstack(coefs), np.cumsum([coef.shape[1] for coef in coefs])[:-1])

    def apply(self, X: Array) -> Array:
        log_densities = _moments(X) @ self.coef / SOFTNESS
        return np.hstack([softmax(mixture) for mixture in np.split(log_densities, self.starts, axis=1)])


def _moments(points: Array) -> Array:
    """1, each feature, and the product of each pair."""
    first, second = np.triu_indices(points.shape[1])
    return np.hstack([np.ones((len(points), 1)), points, points[:, first] * points[:, second]])


def _maximize(points: Array, sums: Array) -> Array:
    """From each cluster's weighted sums of the moments, the coefficients of its log-density."""
    n_rows, n_features = points.shape
    sizes = sums[:, 0] + 1e-6
    means = sums[:, 1 : n_features + 1] / sizes[:, None]
    total = points.T @ points
    blur = np.eye(n_features) * (BLUR * np.diag(total).mean() / n_rows + 1e-12)
    pooled = (total - (means.T * sizes) @ means) / n_rows + blur
    first, second = np.triu_indices(n_features)
    scatters = np.empty((len(sizes), n_features, n_features))
    scatters[:, first, second] = scatters[:, second, first] = (
        sums[:, n_features + 1 :] - sizes[:, None] * means[:, first] * means[:, second]
    )
    covariances = (scatters + n_features * pooled) / (sizes + n_features)[:, None, None] + blur
    precisions = np.linalg.inv(covariances)
    slopes = np.einsum("kij,kj->ki", precisions, means)
    constants = np.log(sizes) - (np.linalg.slogdet(covariances)[1] + (means * slopes).sum(axis=1)) / 2
    return np.vstack([constants, slopes.T, (precisions[:, first, second] * np.where(first == second, -0.5, -1)).T])
