"""The covariance of the committee's Gaussian processes, and the posterior density of its settings.

    k(a, b) = amplitude²·Matérn(‖z(a) − z(b)‖) + φ(a)·φ(b) + 1 + noise²·[a is b]

z weights each feature by its relevance, and adds learnt mixtures of all the features. φ weights each by its slope.
The settings are one vector, scaled so that its prior is standard normal.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import lapack

from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array

SHARED_SPREADS = np.array([1.0, 2.0, 1.0, 1.5])
"""The prior deviations of the logarithms of the amplitude, the noise, the typical relevance and the typical slope."""
MIXTURE_SPREAD = 0.4
JITTER = 1e-8


class Settings(NamedTuple):
    amplitude: float
    noise: float
    relevances: Array
    slopes: Array
    mixtures: Array

    def embed(self, rows: Array) -> tuple[Array, Array]:
        """z and φ."""
        return np.hstack([rows * self.relevances, rows @ self.mixtures]), rows * self.slopes


@stored("kernel")
@dataclass(frozen=True)
class Kernel:
    """A family of covariances.

    Attributes
    ----------
    order : twice the Matérn smoothness. At 1 the function may have corners, and at 5 it is smooth.
    relevance_spread : the prior deviation of the logarithm of a feature's relevance. If large, a few take it all.
    """

    order: Literal[1, 3, 5]
    n_features: int
    n_mixtures: int
    relevance_spread: float

    @property
    def size(self) -> int:
        return len(SHARED_SPREADS) + self.n_features * (2 + self.n_mixtures)

    def settings(self, vector: Array) -> Settings:
        amplitude, noise, relevance, slope = np.exp(vector[:4] * SHARED_SPREADS - [0, 1, 0.5, 1])
        own, root = vector[4:].reshape(-1, self.n_features), np.sqrt(self.n_features)
        importance = np.exp(self.relevance_spread * own[0]) / root  # a feature that matters in one part does in both
        slopes, mixtures = slope * importance * np.exp(own[1]), MIXTURE_SPREAD / root * own[2:].T
        return Settings(amplitude, noise, relevance * importance, slopes, mixtures)

    def matern(self, left: Array, right: Array) -> Array:
        return self._profile(self._distances(left, right))[0]

    def covariance(self, settings: Settings, z: Array, phi: Array) -> Array:
        return _add_parts(settings, self.matern(z, z), phi)

    def loss(self, vector: Array, rows: Array, y: Array) -> tuple[float, Array]:
        """The negative logarithm of the settings' posterior density, up to a constant, and its gradient.

        With W = K⁻¹ − ααᵀ, the gradient in any setting is ½·Σ W∘∂K. It is taken in z and φ first, by two matrix
        products, so its cost hardly grows with the number of settings.
        """
        settings, n_features = self.settings(vector), self.n_features
        z, phi = settings.embed(rows)
        distances = self._distances(z, z)
        matern, decay = self._profile(distances)
        pull, half_log_determinant = invert(_add_parts(settings, matern, phi))
        alpha = pull @ y
        value = half_log_determinant + (alpha @ y + vector @ vector) / 2
        pull -= np.outer(alpha, alpha)

        by_amplitude, by_noise = settings.amplitude**2 * np.vdot(pull, matern), settings.noise**2 * np.trace(pull)
        by_phi = pull @ phi
        pull *= self._steepness(distances, decay)
        by_z = settings.amplitude**2 * (pull @ z - pull.sum(axis=1)[:, None] * z)
        by_relevance = np.einsum("ij,ij->j", by_z[:, :n_features], z[:, :n_features])
        by_slope = np.einsum("ij,ij->j", by_phi, phi)
        gradient = [
            SHARED_SPREADS * [by_amplitude, by_noise, by_relevance.sum(), by_slope.sum()],
            self.relevance_spread * (by_relevance + by_slope),
            by_slope,
            MIXTURE_SPREAD / np.sqrt(n_features) * by_z[:, n_features:].T @ rows,
        ]
        return value, vector + np.concatenate(gradient, axis=None)

    def _distances(self, left: Array, right: Array) -> Array:
        """√order·‖a − b‖. Two more columns let one matrix product add the squared lengths as well."""
        left_squares, right_squares = np.einsum("ij,ij->i", left, left), np.einsum("ij,ij->i", right, right)
        left = np.column_stack([left, left_squares, np.ones(len(left))])
        right = np.column_stack([-2 * right, np.ones(len(right)), right_squares])
        squares = left @ (self.order * right).T
        return np.sqrt(np.abs(squares, out=squares), out=squares)  # rounding can take a zero below zero

    def _profile(self, distances: Array) -> tuple[Array, Array]:
        """The correlation at these distances, and its exponential factor."""
        decay = np.negative(distances)
        np.exp(decay, out=decay)
        if self.order == 1:
            return decay, decay
        matern = distances + 1 if self.order == 3 else (distances * (1 / 3) + 1) * distances + 1
        matern *= decay
        return matern, decay

    def _steepness(self, distances: Array, decay: Array) -> Array:
        """−2 times the correlation's derivative in ‖a − b‖²."""
        if self.order == 1:
            return np.divide(decay, distances, out=np.zeros_like(decay), where=distances > 1e-5)
        return 3 * decay if self.order == 3 else (5 / 3) * (distances + 1) * decay


def _add_parts(settings: Settings, matern: Array, phi: Array) -> Array:
    with_constant = np.column_stack([phi, np.ones(len(phi))])
    covariance = settings.amplitude**2 * matern
    covariance += with_constant @ np.ascontiguousarray(with_constant.T)
    diagonal = covariance.reshape(-1)[:: len(covariance) + 1]
    diagonal += settings.noise**2 + JITTER * diagonal
    return covariance


def invert(covariance: Array) -> tuple[Array, float]:
    """The inverse and half the logarithm of the determinant. `covariance` is overwritten."""
    factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The covariance is not positive definite.")
    half_log_determinant = np.log(factor.diagonal()).sum()
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = np.add(lower, lower.T, order="C")
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse, half_log_determinant
