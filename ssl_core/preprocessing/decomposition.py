"""Principal components of all the rows, which is the simplest way in which unlabelled rows help."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import safe_sparse_dot

from ssl_core.loop import Geometry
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
MOST_AXES, ROWS_AN_AXIS = 100, 4
"""Axes from fewer rows each would fit those rows so closely that no new row looked like them."""
LEADING_COMPONENTS, LEAST_RIDGE = 4, 0.01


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
    axes = principal_axes(scaled, n_components)[1]
    return Projection(scaling, 0.0, axes, scaled.mean(axis=0) @ axes)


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
    variances, axes = principal_axes(scaled, n_features)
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
    return Projection(scaling, float(np.sqrt(NOISE_KEPT)), axes, scaled.mean(axis=0) @ axes)


def principal_axes(X: Matrix, most: int) -> tuple[Array, Array]:
    """The largest variances of scaled rows, and their (n_features, n_axes) axes. Sparse rows stay sparse.

    There are at most `most` and at least one. The axes' signs are such as rounding cannot flip.
    """
    n_rows, n_features = X.shape
    if n_features <= MOST_FEATURES_FOR_COVARIANCE:
        mean = X.mean(axis=0)
        covariance = safe_sparse_dot(X.T, X, dense_output=True) / n_rows - np.outer(mean, mean)
        variances, axes = linalg.eigh(covariance, driver="evd")
    else:
        variances, axes = _subspace_iteration(X, most)
    rank = int(np.clip((variances > 1e-9 * variances[-1]).sum(), 1, most))
    axes = axes[:, ::-1][:, :rank]
    signs = np.copysign(1, np.sqrt(np.arange(2, n_features + 2)) @ axes)
    return np.maximum(variances[::-1][:rank], 1e-30), np.multiply(axes, signs, order="C")


def _subspace_iteration(X: Matrix, n_axes: int) -> tuple[Array, Array]:
    """It works among the rows, so that just one array as long as a vocabulary exists at a time."""

    def through_the_features(basis: Array) -> Array:
        product = X @ (X.T @ basis)
        return product - product.mean(axis=0)

    n_rows = X.shape[0]
    basis = np.random.default_rng(0).normal(size=(n_rows, min(n_axes, max(n_rows - 1, 1))))
    basis -= basis.mean(axis=0)  # a centred basis centres the rows, which can then stay sparse
    for _ in range(POWER_STEPS):
        basis = linalg.qr(through_the_features(basis), mode="economic")[0]
    basis -= basis.mean(axis=0)
    squares, rotation = linalg.eigh(basis.T @ through_the_features(basis))
    return squares / n_rows, X.T @ (basis @ rotation / np.sqrt(np.maximum(squares, 1e-30)))


@stored("partial_residuals")
@dataclass(frozen=True)
class PartialResiduals:
    """Standardised features, their leading components, and how far each lies from what the others predict of it.

    Among correlated features, the target often hangs on just that: few rooms for so many households.

    Attributes
    ----------
    axes : (n_features, n_axes) the principal axes.
    deviations : (n_leading,) along the first of them.
    redundant : the features that the others mostly explain.
    loadings : (n_axes, n_redundant) turn the components into what those features have in common with the others.
    scales : (n_redundant,) the deviation of what is left.
    """

    axes: Array
    deviations: Array
    redundant: Array
    loadings: Array
    scales: Array

    @classmethod
    def fit(cls, X: Array) -> Self:
        """Each feature's ridge regression on the others, all read off one spectrum."""
        n_axes = int(np.clip(len(X) // ROWS_AN_AXIS, 1, MOST_AXES))
        variances, axes = principal_axes(X, n_axes + 1)
        ridge = variances[n_axes:].max(initial=LEAST_RIDGE)
        variances, axes = variances[:n_axes], np.ascontiguousarray(axes[:, :n_axes])
        shared = variances / (variances + ridge)
        unexplained = ridge / (1 - axes**2 @ shared)
        redundant = np.flatnonzero((unexplained < 0.5) & (axes**2 @ variances > X.var(axis=0) / 2))
        loadings = np.ascontiguousarray(shared[:, None] * axes[redundant].T)
        scales = np.maximum((X[:, redundant] - X @ axes @ loadings).std(axis=0), 1e-9)
        return cls(axes, np.sqrt(variances[:LEADING_COMPONENTS]), redundant, loadings, scales)

    def apply(self, X: Array) -> Array:
        components = X @ self.axes
        residuals = X[:, self.redundant] - components @ self.loadings
        return np.hstack([X, components[:, : len(self.deviations)] / self.deviations, residuals / self.scales])
