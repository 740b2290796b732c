"""Mixtures: k-means, Gaussians estimated from weighted rows, and their memberships as features."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ssl_core.loop import Model
from ssl_core.models.graph.neighbors import nearest, refine_centres
from ssl_core.models.linear import one_hot, softmax
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import map_rows, thread_map
from ssl_core.utils.products import squared_lengths

type Covariance = Literal["full", "tied", "diag"]

SIZES = (2, 3, 4, 6, 8, 12, 16, 24)
MOST_ROWS, ROWS_PER_COMPONENT = 2000, 10
LLOYD_STEPS, EM_STEPS = 8, 12
RIDGE, TEMPERATURE = 0.01, 2.0


class Mixture(Model):
    """A density that predicts each of its components' probabilities."""

    @abstractmethod
    def log_joint(self, X: Matrix) -> Array:
        """(n_rows, n_components) ln p(row, component)."""

    def log_penalty(self) -> float:
        """What smoothing or shrinkage adds to the log-likelihood that the M step maximises."""
        return 0.0

    def predict(self, X: Matrix) -> Array:
        return softmax(self.log_joint(X))


@stored("shrinkage")
@dataclass(frozen=True)
class Shrinkage:
    """Each covariance is estimated as if it had seen `rows` more rows, with this `variance` in every direction."""

    rows: float = 0.0
    variance: float = 1.0


@stored("gaussian_mixture")
@dataclass(frozen=True)
class GaussianMixture(Mixture):
    """Weighted Gaussians.

    Attributes
    ----------
    priors : (n_components,)
    means : (n_components, n_features)
    covariances : (n_components, n_features, n_features); one matrix if tied; (n_components, n_features) if diagonal.
    """

    priors: Array
    means: Array
    covariances: Array
    shrinkage: Shrinkage

    def log_joint(self, X: Array) -> Array:
        whiteners, log_determinants = self._whiteners()
        constants = np.log(self.priors) - (log_determinants + self.means.shape[1] * np.log(2 * np.pi)) / 2
        return map_rows(lambda rows: constants - self._distances(rows, whiteners) / 2, X, 1024)

    def log_penalty(self) -> float:
        whiteners, log_determinants = self._whiteners()
        return -self.shrinkage.rows * float(log_determinants.sum() + self.shrinkage.variance * (whiteners**2).sum()) / 2

    def natural_parameters(self) -> Array:
        """With full covariances, `moments(X)` times these is `log_joint(X)` plus a constant."""
        precisions, (first, second) = np.linalg.inv(self.covariances), np.triu_indices(self.means.shape[1])
        slopes = np.matvec(precisions, self.means)
        constants = np.log(self.priors) - (np.linalg.slogdet(self.covariances)[1] + np.vecdot(self.means, slopes)) / 2
        return np.vstack([constants, slopes.T, (precisions[:, first, second] * np.where(first == second, -0.5, -1)).T])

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


def moments(points: Array) -> Array:
    """1, each feature, and the product of each pair. With few features, one product with these serves all Gaussians."""
    first, second = np.triu_indices(points.shape[1])
    return np.hstack([np.ones((len(points), 1)), points, points[:, first] * points[:, second]])


def fit_gaussians(
    points: Array, memberships: Array, covariance: Covariance, shrinkage: Shrinkage, known_moments: Array | None = None
) -> GaussianMixture:
    """The M step: the mixture of the highest penalised likelihood, given (n_rows, n_components) weights."""
    sizes, n_features = np.maximum(memberships.sum(axis=0), 1e-12), points.shape[1]
    means = memberships.T @ points / sizes[:, None]

    def scatter(component: int) -> Array:
        rows = np.flatnonzero(memberships[:, component] > 1e-12)
        spread = (points[rows] - means[component]) * np.sqrt(memberships[rows, component, None])
        return spread.T @ spread

    extra, identity = shrinkage.rows * shrinkage.variance, np.eye(n_features)
    if covariance == "diag":
        squares = np.maximum(memberships.T @ points**2 - sizes[:, None] * means**2, 0)
        covariances = (squares + extra) / (sizes + shrinkage.rows)[:, None]
    elif covariance == "tied":
        within = (points.T * memberships.sum(axis=1)) @ points - (means.T * sizes) @ means
        covariances = (within + extra * identity)[None] / (sizes.sum() + shrinkage.rows)
    else:
        if known_moments is None:
            scatters = np.array(thread_map(scatter, range(len(sizes))))
        else:
            scatters, (i, j) = np.empty((len(sizes), n_features, n_features)), np.triu_indices(n_features)
            products = memberships.T @ known_moments[:, n_features + 1 :]
            scatters[:, i, j] = scatters[:, j, i] = products - sizes[:, None] * means[:, i] * means[:, j]
        covariances = (scatters + extra * identity) / (sizes + shrinkage.rows)[:, None, None]
    return GaussianMixture(sizes / sizes.sum(), means, covariances, shrinkage)


def cluster_of(points: Array, centres: Array) -> Array:
    """The index of each point's nearest centre."""
    return nearest(points, centres, 1)[0].ravel()


@stored("memberships")
@dataclass(frozen=True)
class Memberships:
    """Features from Gaussian mixtures of several sizes: two rows are alike if they often share a component.

    Attributes
    ----------
    coef : (n_moments, n_components) the mixtures' natural parameters, side by side.
    starts : the first component of each mixture but the first.
    """

    coef: Array
    starts: Array

    @classmethod
    def fit(cls, points: Array, seed: int) -> Self:
        """By EM from k-means, with each covariance drawn towards the pooled one. `points` have few features."""
        rng = np.random.default_rng(seed)
        points = points[rng.permutation(len(points))[:MOST_ROWS]]
        statistics, (n_rows, n_features) = moments(points), points.shape
        ridge = np.eye(n_features) * (RIDGE * (points**2).mean() + 1e-12)

        def fit_one(first_centres: Array) -> Array:
            centres = refine_centres(points, first_centres, LLOYD_STEPS)
            shares = one_hot(cluster_of(points, centres), len(centres))
            for _ in range(EM_STEPS):
                mixture = fit_gaussians(points, shares, "full", Shrinkage(), statistics)
                sizes = n_rows * mixture.priors[:, None, None]
                scatters = sizes * mixture.covariances
                pooled = scatters.sum(axis=0) / n_rows + ridge
                covariances = (scatters + n_features * pooled) / (sizes + n_features) + ridge
                coef = replace(mixture, covariances=covariances).natural_parameters()
                shares = softmax(statistics @ coef)
            return coef

        sizes = [size for size in SIZES if size <= max(2, n_rows // ROWS_PER_COMPONENT)]
        coefs = thread_map(fit_one, [points[rng.permutation(n_rows)[:size]] for size in sizes])
        return cls(np.hstack(coefs), np.cumsum([coef.shape[1] for coef in coefs])[:-1])

    def apply(self, X: Array) -> Array:
        log_densities = moments(X) @ self.coef / TEMPERATURE
        return np.hstack([softmax(mixture) for mixture in np.split(log_densities, self.starts, axis=1)])
