"""Kernels as features of a row, and ridge regression on those or any others."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import linalg

from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.pipeline import Affine
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import map_rows
from ssl_core.utils.products import dense_product, squared_lengths

type Order = Literal[1, 3, 5]
"""Twice a Matérn kernel's smoothness. At 1 a function may have corners, and at 5 it is smooth."""

JITTER = 1e-6


@stored("kernel")
@dataclass(frozen=True)
class Kernel:
    """A row's similarity to each landmark, by r = `rate`·distance: Matérn's of this `order`, or else exp(−r²)."""

    landmarks: Matrix
    rate: float = 1.0
    order: Order | None = None

    def apply(self, X: Matrix) -> Array:
        distances = scaled_distances(X, self.landmarks, self.rate)
        return matern(distances, self.order)[0] if self.order else np.exp(-distances * distances)

    def nystroem(self, X: Matrix) -> tuple[Array, Array]:
        """Features of `X` whose dot products are the kernel (Williams and Seeger 2001), and their whitener.

        They are exact for the landmarks. Weights w on them are the weights `whitener @ w` on `apply`'s values.
        """
        identity = np.eye(self.landmarks.shape[0])
        whitener = linalg.solve_triangular(linalg.cholesky(self.apply(self.landmarks) + JITTER * identity), identity)
        return map_rows(lambda rows: self.apply(rows) @ whitener, X), whitener


def scaled_distances(rows: Matrix, points: Matrix, rate: float) -> Array:
    """`rate` times the distance from each row to each point."""
    if isinstance(rows, np.ndarray) and isinstance(points, np.ndarray):  # one product adds the squared lengths too
        left = np.column_stack([rows, squared_lengths(rows), np.ones(len(rows))])
        squares = left @ (rate**2 * np.column_stack([-2 * points, np.ones(len(points)), squared_lengths(points)])).T
    else:
        squares = squared_lengths(rows)[:, None] + squared_lengths(points) - 2 * dense_product(rows, points.T)
        squares *= rate**2
    return np.sqrt(np.abs(squares, out=squares), out=squares)  # rounding can take a zero below zero


def matern(distances: Array, order: Order) -> tuple[Array, Array]:
    """The correlation at these scaled distances, and its exponential factor."""
    decay = np.negative(distances)
    np.exp(decay, out=decay)
    if order == 1:
        return decay, decay
    correlation = distances + 1 if order == 3 else (distances * (1 / 3) + 1) * distances + 1
    correlation *= decay
    return correlation, decay


def fit_ridge(points: Array, targets: Array, weights: Array, penalty: float) -> list[Affine]:
    """Least squares with an unpenalised bias, once for each row of the (n_fits, n_rows) `weights`.

    The fits share one Gram matrix, from which each takes out what it does not see.
    """
    design, fullest = np.column_stack([points, np.ones(len(points))]), weights.max(axis=0)
    rooted = design * np.sqrt(fullest)[:, None]
    gram = rooted.T @ rooted
    gram[np.diag_indices(points.shape[1])] += penalty

    def fit(own: Array) -> Affine:
        unseen = own < fullest
        out = design[unseen] * np.sqrt(fullest - own)[unseen, None]
        factor = linalg.cho_factor(gram - out.T @ out, overwrite_a=True, check_finite=False)
        coef = linalg.cho_solve(factor, design.T @ (targets.T * own).T, check_finite=False)
        return Affine(np.ascontiguousarray(coef[:-1]), coef[-1])

    return [fit(own) for own in weights]


def fit_kernel_ridge(kernel: Kernel, points: Matrix, targets: Array, weights: Array, penalty: float) -> list[Affine]:
    """`fit_ridge` on Nyström's features, as models of the kernel's values."""
    features, whitener = kernel.nystroem(points)
    return [Affine(whitener @ fit.matrix, fit.shift) for fit in fit_ridge(features, targets, weights, penalty)]
