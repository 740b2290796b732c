"""A mixture of Gaussians, and its estimate from weighted rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ssl_core.classification.em import Mixture
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.decomposition import Projection
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import map_rows, thread_map
from ssl_core.utils.products import squared_lengths

type Covariance = Literal["full", "tied", "diag"]


@stored("shrinkage")
@dataclass(frozen=True)
class Shrinkage:
    """Each covariance is estimated as if it had seen `rows` more rows, with this `variance` in every direction."""

    rows: float
    variance: float


@stored("gaussian_mixture")
@dataclass(frozen=True)
class GaussianMixture(Mixture):
    """Gaussians over the projected rows.

    Attributes
    ----------
    priors : (n_components,)
    means : (n_components, n_features)
    covariances : (n_components, n_features, n_features); one matrix if tied; (n_components, n_features) if diagonal.
    """

    projection: Projection
    priors: Array
    means: Array
    covariances: Array
    shrinkage: Shrinkage

    def log_joint(self, X: Matrix) -> Array:
        whiteners, log_determinants = self._whiteners()
        constants = np.log(self.priors) - (log_determinants + self.means.shape[1] * np.log(2 * np.pi)) / 2
        return map_rows(lambda rows: constants - self._distances(self.projection.apply(rows), whiteners) / 2, X, 1024)

    def log_penalty(self) -> float:
        whiteners, log_determinants = self._whiteners()
        return -self.shrinkage.rows * float(log_determinants.sum() + self.shrinkage.variance * (whiteners**2).sum()) / 2

    def _whiteners(self) -> tuple[Array, Array]:
        """For each covariance, a W such that W·Wᵀ is its inverse, and the logarithm of its determinant."""
        if self.covariances.ndim == 2:
            return self.covariances**-0.5, np.log(self.covariances).sum(axis=1)
        roots = np.linalg.cholesky(self.covariances)
        return np.linalg.inv(roots).mT, 2 * np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)

    def _distances(self, points: Array, whiteners: Array) -> Array:
        """(n_rows, n_components) squared Mahalanobis distances."""
        means = self.means
        if whiteners.ndim == 2:
            precisions = whiteners**2
            return points**2 @ precisions.T - 2 * points @ (means * precisions).T + (means**2 * precisions).sum(axis=1)
        if len(whiteners) == 1:
            points, means = points @ whiteners[0], means @ whiteners[0]
            return squared_lengths(points)[:, None] - 2 * points @ means.T + squared_lengths(means)
        return np.column_stack([squared_lengths((points - m) @ w) for m, w in zip(means, whiteners, strict=True)])


def fit_gaussians(
    projection: Projection, points: Array, memberships: Array, covariance: Covariance, shrinkage: Shrinkage
) -> GaussianMixture:
    """The mixture of the highest penalised likelihood, given (n_rows, n_components) weights of the `points`."""
    sizes = np.maximum(memberships.sum(axis=0), 1e-12)
    means = memberships.T @ points / sizes[:, None]

    def scatter(component: int) -> Array:
        rows = np.flatnonzero(memberships[:, component] > 1e-12)
        spread = (points[rows] - means[component]) * np.sqrt(memberships[rows, component, None])
        return spread.T @ spread

    extra, identity = shrinkage.rows * shrinkage.variance, np.eye(points.shape[1])
    if covariance == "diag":
        squares = np.maximum(memberships.T @ points**2 - sizes[:, None] * means**2, 0)
        covariances = (squares + extra) / (sizes + shrinkage.rows)[:, None]
    elif covariance == "tied":
        within = (points.T * memberships.sum(axis=1)) @ points - (means.T * sizes) @ means
        covariances = (within + extra * identity)[None] / (sizes.sum() + shrinkage.rows)
    else:
        scatters = np.array(thread_map(scatter, range(len(sizes))))
        covariances = (scatters + extra * identity) / (sizes + shrinkage.rows)[:, None, None]
    return GaussianMixture(projection, sizes / sizes.sum(), means, covariances, shrinkage)
