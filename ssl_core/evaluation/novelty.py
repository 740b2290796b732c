"""How far a row lies from the labelled ones. The saved model holds this, so it imports little."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ssl_core.evaluation.sampling import at_most
from ssl_core.features import Array, Features, Matrix
from ssl_core.parallel import map_rows

MOST_LANDMARKS = 1000
SCALING_ROWS = 5000
USUAL_QUANTILE = 0.9
BLOCK = 512


@dataclass(frozen=True)
class Space:
    """Where distances are measured: a row's point is `(row - center) * weights`. Sparse rows are not centred."""

    center: Array
    weights: Array

    @classmethod
    def standardizing(cls, X: Matrix, features: Features) -> "Space":
        """Numbers in standard deviations. Indicators and text keep their own scale."""
        numbers = np.flatnonzero(features.of_kind("number"))
        sample = X[at_most(np.arange(X.shape[0]), SCALING_ROWS)][:, numbers]
        center, weights = np.zeros(X.shape[1]), np.ones(X.shape[1])
        center[numbers] = sample.mean(axis=0)
        if sparse.issparse(X):
            variance = (sample * sample).mean(axis=0) - center[numbers] ** 2
        else:
            variance = sample.var(axis=0)
        varies = variance > 1e-14 * center[numbers] ** 2
        weights[numbers] = varies / np.sqrt(np.where(varies, variance, 1))
        return cls(center, weights)

    def place(self, X: Matrix) -> Matrix:
        return sparse.csr_array(X * self.weights) if sparse.issparse(X) else (X - self.center) * self.weights


@dataclass(frozen=True)
class Novelty:
    """`landmarks` are the points of labelled rows. Nine in ten held-out labelled rows lay within `usual` of one."""

    space: Space
    landmarks: Matrix
    usual: float

    def distances(self, X: Matrix) -> Array:
        """From each row to the nearest landmark."""
        return map_rows(lambda rows: nearest_distances(self.space.place(rows), self.landmarks), X, BLOCK)

    def stretch(self, distances: Array) -> Array:
        """1 for a row that is like the labelled ones, and beyond that its distance as a multiple of the usual."""
        return np.maximum(distances / self.usual, 1)


def squared_distances(A: Matrix, B: Matrix) -> Array:
    """Between each row of `A` and each row of `B`."""
    products = A @ B.T
    squares = products.toarray() if sparse.issparse(products) else products
    squares *= -2
    squares += (B * B).sum(axis=1)
    squares += (A * A).sum(axis=1)[:, None]
    return np.maximum(squares, 0, out=squares)


def nearest_distances(A: Matrix, B: Matrix) -> Array:
    return np.sqrt(squared_distances(A, B).min(axis=1))
