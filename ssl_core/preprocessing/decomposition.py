"""Principal components of all the rows, which is the simplest way in which unlabelled rows help."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import safe_sparse_dot

from ssl_core.loop import Geometry, Model
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import Scaling
from ssl_core.preprocessing.tails import fit_compressed_scaling
from ssl_core.utils.arrays import Array, Matrix

MOST_FEATURES_FOR_COVARIANCE = 1000
POWER_STEPS = 6
FEWEST_NOISY_FEATURES = 10
NOISE_SLACK = 1.15
NOISE_SHARE_OF_AXES, NOISE_SHARE_OF_VARIANCE = 0.7, 0.3
NOISE_KEPT = 0.05


@stored("projection")
@dataclass(frozen=True)
class Projection:
    """Scaled features times `kept`, beside their components along `axes`. With no axes it only scales.

    Adding components, where one could rotate, is what lets sparse rows stay sparse.
    """

    scaling: Scaling
    kept: float = 1.0
    axes: Array | None = None
    centre: Array | None = None

    def apply(self, X: Matrix) -> Matrix:
        scaled = self.scaling.apply(X)
        if self.axes is None:
            return scaled
        components = scaled @ self.axes - self.centre
        if not self.kept:
            return components
        scaled *= self.kept
        if sparse.issparse(scaled):
            return sparse.hstack([scaled, sparse.csr_array(components)], format="csr")
        return np.hstack([scaled, components])


@stored("projected_model")
@dataclass(frozen=True)
class ProjectedModel(Model):
    """A model that was fitted to projected rows, for rows in the user's units."""

    projection: Projection
    model: Model

    def predict(self, X: Matrix) -> Array:
        return self.model.predict(self.projection.apply(X))


@dataclass(frozen=True)
class ProjectedGeometry(Geometry):
    """The rows once more, as `points`."""

    projection: Projection
    points: Matrix

    @classmethod
    def of(cls, X: Matrix, features: Features, projection: Projection) -> Self:
        return cls(X, features, projection, projection.apply(X))


def fit_components(X: Matrix, features: Features, n_components: int) -> Projection:
    """Replace the features by their leading principal components."""
    scaling = fit_compressed_scaling(X, features)
    scaled = scaling.apply(X)
    mean = scaled.mean(axis=0)
    if X.shape[1] <= MOST_FEATURES_FOR_COVARIANCE:
        axes = np.ascontiguousarray(_spectrum(scaled, mean)[1][:, :n_components])
    else:
        axes = _leading_axes(scaled, n_components)
    return Projection(scaling, 0.0, axes, mean @ axes)


def fit_denoising(X: Matrix, features: Features) -> Projection:
    """Scale the features and, if a few directions stand above a floor of noise, turn the floor down.

    Independent noise gives eigenvalues in a known band (Marchenko and Pastur 1967). Where most of them lie in it,
    the noise would decide every distance. Each direction above the band then keeps the variance that it has over
    the noise, and the others keep a twentieth of theirs. Any other table is only scaled.
    """
    scaling = fit_compressed_scaling(X, features)
    n_rows, n_features = X.shape
    if not FEWEST_NOISY_FEATURES <= n_features <= min(MOST_FEATURES_FOR_COVARIANCE, n_rows / 2):
        return Projection(scaling)
    scaled = scaling.apply(X)
    mean = scaled.mean(axis=0)
    variances, axes = _spectrum(scaled, mean)
    if len(variances) < FEWEST_NOISY_FEATURES:
        return Projection(scaling)
    floor, spread = np.median(variances), np.sqrt(len(variances) / n_rows)
    bottom, top = floor * (1 - spread) ** 2, floor * (1 + spread) ** 2
    noise = (bottom / NOISE_SLACK < variances) & (variances < top * NOISE_SLACK)
    boost = 1 - top / variances - NOISE_KEPT
    signal = boost > 0
    mostly_noise = (
        noise.mean() >= NOISE_SHARE_OF_AXES and variances @ noise >= NOISE_SHARE_OF_VARIANCE * variances.sum()
    )
    if not (mostly_noise and signal.any()):
        return Projection(scaling)
    axes = axes[:, signal] * np.sqrt(boost[signal])
    return Projection(scaling, float(np.sqrt(NOISE_KEPT)), axes, mean @ axes)


def _spectrum(scaled: Matrix, mean: Array) -> tuple[Array, Array]:
    """The covariance's eigenvalues above zero, largest first, and their axes, with signs that rounding cannot flip."""
    covariance = safe_sparse_dot(scaled.T, scaled, dense_output=True) / scaled.shape[0] - np.outer(mean, mean)
    variances, axes = linalg.eigh(covariance)
    rank = max(1, int((variances > 1e-9 * variances[-1]).sum()))
    axes = axes[:, ::-1][:, :rank]
    return variances[::-1][:rank], axes * np.copysign(1, np.sqrt(np.arange(2, len(axes) + 2)) @ axes)


def _leading_axes(scaled: Matrix, n_components: int) -> Array:
    """Subspace iteration among the rows, so that just one array as long as a vocabulary exists at a time."""

    def through_the_features(basis: Array) -> Array:
        product = scaled @ (scaled.T @ basis)
        return product - product.mean(axis=0)

    n_rows = scaled.shape[0]
    basis = np.random.default_rng(0).normal(size=(n_rows, min(n_components, max(n_rows - 1, 1))))
    basis -= basis.mean(axis=0)  # a centred basis centres the rows, which can then stay sparse
    for _ in range(POWER_STEPS):
        basis = linalg.qr(through_the_features(basis), mode="economic")[0]
    basis -= basis.mean(axis=0)
    squares, rotation = linalg.eigh(basis.T @ through_the_features(basis))
    real = np.flatnonzero(squares >= 1e-9 * squares[-1])[::-1]
    return scaled.T @ (basis @ rotation[:, real] / np.sqrt(np.maximum(squares[real], 1e-300)))
