"""Kernels as features of a row, and ridge regression on those or any others."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numba import njit
from scipy import linalg

from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.pipeline import Affine
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.compiling import compiled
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
        values = squared_distances(X, self.landmarks, self.rate)
        _correlate(values.reshape(-1), self.order or 0)
        return values

    def slopes(self, X: Matrix) -> Array:
        """−2 times the derivative of a Matérn kernel's values in the squared distance."""
        values = squared_distances(X, self.landmarks, self.rate)
        _differentiate(values.reshape(-1), self.order, self.rate**2)
        return values

    def nystroem(self, X: Matrix) -> tuple[Array, Array]:
        """Features of `X` whose dot products are the kernel (Williams and Seeger 2001), and their whitener.

        They are exact for the landmarks. Weights w on them are the weights `whitener @ w` on `apply`'s values.
        """
        identity = np.eye(self.landmarks.shape[0])
        whitener = linalg.solve_triangular(linalg.cholesky(self.apply(self.landmarks) + JITTER * identity), identity)
        return map_rows(lambda rows: self.apply(rows) @ whitener, X), whitener


def squared_distances(rows: Matrix, points: Matrix, rate: float = 1.0) -> Array:
    """From each row to each point, after both are multiplied by `rate`. Rounding can take a zero below zero."""
    if isinstance(rows, np.ndarray) and isinstance(points, np.ndarray):  # one product adds the squared lengths too
        left = np.column_stack([rows, squared_lengths(rows), np.ones(len(rows))])
        squares = left @ (rate**2 * np.column_stack([-2 * points, np.ones(len(points)), squared_lengths(points)])).T
    else:
        squares = squared_lengths(rows)[:, None] + squared_lengths(points) - 2 * dense_product(rows, points.T)
        squares *= rate**2
    return squares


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


@njit(inline="always")
def _decay(r: float) -> float:
    """exp(−r) to nine digits, as a short series squared ten times. Unlike the library's, it runs in vector units."""
    x = min(r, 60.0) * (-1 / 1024)
    value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    for _ in range(10):
        value *= value
    return value


@compiled(fastmath={"contract", "nnan", "nsz"}, error_model="numpy")
def _correlate(squares: Array, order: int) -> None:
    linear, quadratic = 1.0 * (order >= 3), (order == 5) / 3
    for i in range(len(squares)):
        square = abs(squares[i])
        r = np.sqrt(square)
        squares[i] = (1 + linear * r + quadratic * square) * _decay(r if order else square)


@compiled(fastmath={"contract", "nnan", "nsz"}, error_model="numpy")
def _differentiate(squares: Array, order: int, factor: float) -> None:
    for i in range(len(squares)):
        r = np.sqrt(abs(squares[i]))
        if order == 1:
            squares[i] = factor * _decay(r) / r if r > 1e-5 else 0.0
        else:
            squares[i] = factor * _decay(r) * (1.0 if order == 3 else (1 + r) * (1 / 3))
