"""Gaussian process regression, with the most probable hyperparameters.

    k(a, b) = amplitude²·Matérn(‖z(a) − z(b)‖) + φ(a)·φ(b) + 1 + group²·[one group] + noise²·[a is b] / weight

z weights each feature by its relevance, and adds learnt projections of all the features. φ weights each by its slope,
which gives the process a linear trend. The hyperparameters are one vector, scaled so that its prior is standard normal.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.optimize import Bounds, minimize

from ssl_core.loop import Model
from ssl_core.models.kernels import Kernel, Order
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.pipeline import Affine
from ssl_core.utils.arrays import Array

LOG_MEANS, LOG_SPREADS = np.array([0, -1, -0.5, -1, -1]), np.array([1.0, 2.0, 1.0, 1.5, 1.5])
"""The priors of the amplitude, the noise, the typical relevance, the typical slope and the groups' effect."""
PROJECTION_SPREAD = 0.4
JITTER = 1e-8
MAX_STEPS, MAX_STEPS_WITH_PROJECTIONS = 25, 40
LOSS_SCALE = 0.02
"""L-BFGS-B's first step is as long as the gradient, which would take it straight to the bounds."""
CACHED_ROWS = 128


class Observations(NamedTuple):
    """Scaled rows and labels. Rows that share a code in `groups` share an effect that no new row will."""

    X: Array
    y: Array
    weights: Array
    groups: Array | None = None

    def take(self, rows: Array) -> Observations:
        return Observations(*(None if part is None else part[rows] for part in self))  # type: ignore[arg-type]


class Hyperparameters(NamedTuple):
    amplitude: float
    noise: float
    group_effect: float
    relevances: Array
    slopes: Array
    projections: Array


@stored("posterior")
@dataclass(frozen=True)
class Posterior(Model):
    """The posterior mean: a linear `trend`, and bumps of these `heights` at the kernel's landmarks."""

    relevances: Array
    projections: Array
    kernel: Kernel
    heights: Array
    trend: Affine

    def predict(self, X: Array) -> Array:
        z, answers = _embed(X, self), self.trend.predict(X)
        for start in range(0, len(z), CACHED_ROWS):
            answers[start : start + CACHED_ROWS] += self.kernel.apply(z[start : start + CACHED_ROWS]) @ self.heights
        return answers


@dataclass(frozen=True)
class GaussianProcess:
    """A family of covariances.

    Attributes
    ----------
    relevance_spread : the prior deviation of the logarithm of a feature's relevance. If large, a few take it all.
    """

    order: Order
    n_projections: int = 0
    relevance_spread: float = 1.2

    def tune(self, data: Observations, random: np.random.Generator) -> Array:
        """The most probable vector of hyperparameters."""

        def loss(vector: Array) -> tuple[float, Array]:
            value, gradient = self.loss(vector, data)
            return LOSS_SCALE * value, LOSS_SCALE * gradient

        n_rows, n_features = data.X.shape
        size = len(LOG_MEANS) + n_features * (2 + self.n_projections)
        start, limit = np.zeros(size), np.full(size, 3.0)
        if self.n_projections:  # zero is a saddle for them, so the first starts along the labels' trend
            projections = random.normal(0, 0.3, (self.n_projections, n_features))
            trend = data.X.T @ np.linalg.solve(data.X @ data.X.T + 0.1 * n_rows * np.eye(n_rows), data.y)
            projections[0] = trend * 0.3 * np.sqrt(n_features) / PROJECTION_SPREAD / (np.linalg.norm(trend) or 1.0)
            start[-projections.size :], limit[-projections.size :] = projections.ravel(), 8.0
        n_steps = MAX_STEPS_WITH_PROJECTIONS if self.n_projections else MAX_STEPS
        options = {"maxiter": n_steps, "maxfun": n_steps + 10, "ftol": 2e-5}
        return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(-limit, limit), options=options).x

    def condition(self, vector: Array, data: Observations) -> Posterior:
        found = self.hyperparameters(vector)
        kernel, phi = Kernel(_embed(data.X, found), self.order**0.5, self.order), data.X * found.slopes
        covariance = _covariance(found, kernel.apply(kernel.landmarks), phi, data)
        alpha = linalg.cho_solve(linalg.cho_factor(covariance.T, overwrite_a=True, check_finite=False), data.y)
        trend = Affine(alpha @ phi * found.slopes, float(alpha.sum()))
        return Posterior(found.relevances, found.projections, kernel, found.amplitude**2 * alpha, trend)

    def hyperparameters(self, vector: Array) -> Hyperparameters:
        shared, own = vector[: len(LOG_MEANS)], vector[len(LOG_MEANS) :].reshape(2 + self.n_projections, -1)
        amplitude, noise, relevance, slope, group_effect = np.exp(LOG_MEANS + LOG_SPREADS * shared)
        root = np.sqrt(own.shape[1])
        importance = np.exp(self.relevance_spread * own[0]) / root  # a feature that matters in one part does in both
        slopes, projections = slope * importance * np.exp(own[1]), PROJECTION_SPREAD / root * own[2:].T.copy()
        return Hyperparameters(amplitude, noise, group_effect, relevance * importance, slopes, projections)

    def loss(self, vector: Array, data: Observations) -> tuple[float, Array]:
        """The negative logarithm of the hyperparameters' posterior density, up to a constant, and its gradient.

        With W = K⁻¹ − ααᵀ, the gradient in any of them is ½·Σ W∘∂K. It is taken in z and φ first, by two matrix
        products, so its cost hardly grows with their number.
        """
        found, n_features = self.hyperparameters(vector), data.X.shape[1]
        z, phi = _embed(data.X, found), data.X * found.slopes
        kernel = Kernel(z, self.order**0.5, self.order)
        correlation = kernel.apply(z)
        pull, half_log_determinant = _invert(_covariance(found, correlation, phi, data))
        alpha = pull @ data.y
        value = half_log_determinant + (alpha @ data.y + vector @ vector) / 2
        pull -= np.outer(alpha, alpha)

        by_amplitude = found.amplitude**2 * np.vdot(pull, correlation)
        by_noise = found.noise**2 * np.sum(pull.diagonal() / data.weights)
        by_group = 0 if data.groups is None else found.group_effect**2 * pull[data.groups == data.groups[:, None]].sum()
        by_slope = np.einsum("ij,ij->j", pull @ phi, phi)
        pull *= kernel.slopes(z)
        by_z = found.amplitude**2 * (pull @ z - pull.sum(axis=1)[:, None] * z)
        by_relevance = np.einsum("ij,ij->j", by_z[:, :n_features], z[:, :n_features])
        gradient = [
            LOG_SPREADS * [by_amplitude, by_noise, by_relevance.sum(), by_slope.sum(), by_group],
            self.relevance_spread * (by_relevance + by_slope),
            by_slope,
            PROJECTION_SPREAD / np.sqrt(n_features) * by_z[:, n_features:].T @ data.X,
        ]
        return value, vector + np.concatenate(gradient, axis=None)


def _embed(X: Array, metric: Hyperparameters | Posterior) -> Array:
    return np.hstack([X * metric.relevances, X @ metric.projections])


def _covariance(found: Hyperparameters, correlation: Array, phi: Array, data: Observations) -> Array:
    with_constant = np.column_stack([phi, np.ones(len(phi))])
    covariance = found.amplitude**2 * correlation
    covariance += with_constant @ np.ascontiguousarray(with_constant.T)
    if data.groups is not None:
        covariance += found.group_effect**2 * (data.groups == data.groups[:, None])
    diagonal = covariance.reshape(-1)[:: len(covariance) + 1]
    diagonal += found.noise**2 / data.weights + JITTER * diagonal
    return covariance


def _invert(covariance: Array) -> tuple[Array, float]:
    """The inverse and half the logarithm of the determinant. `covariance` is overwritten."""
    factor = linalg.cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    half_log_determinant = np.log(factor.diagonal()).sum()
    lower = linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = np.add(lower, lower.T, order="C")
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse, half_log_determinant
