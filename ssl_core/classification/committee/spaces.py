"""Ways to measure the distance between rows. Which of them suits a table is for validation to say."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, sparse

from ssl_core.classification.committee.member import Step, Steps, read
from ssl_core.models.graph.neighbors import nearest
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import Scaling, column_variances
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced

MOST_COMPONENTS = 64
RANK_KNOTS = 65
LOCAL_ROWS, LOCAL_NEIGHBORS, LOCAL_SHRINKAGE = 1500, 5, 0.05


@stored("dense")
@dataclass(frozen=True)
class Dense:
    """For a block of narrow rows, which may have come sparse."""

    def apply(self, X: Matrix) -> Array:
        return X.toarray() if sparse.issparse(X) else X


@stored("columns")
@dataclass(frozen=True)
class Columns:
    """Some of the features."""

    indices: Array

    def apply(self, X: Matrix) -> Matrix:
        return X[:, self.indices]


@stored("ranks")
@dataclass(frozen=True)
class Ranks:
    """Replaces each number by its rank, with a variance near 1, so that a long tail does not decide every distance.

    Attributes
    ----------
    columns : the indices of the numbers.
    knots, ranks : (n_numbers, n_knots) quantiles of each number, and their ranks. Tied values share the middle one.
    """

    columns: Array
    knots: Array
    ranks: Array

    @classmethod
    def fit(cls, X: Array, features: Features) -> Self:
        columns = np.flatnonzero(features.of_kind("number"))
        knots = np.quantile(X[:, columns].T, np.linspace(0, 1, RANK_KNOTS), axis=1, method="nearest").T
        ranks = np.sign(knots[:, :, None] - knots[:, None]).mean(axis=2) * np.sqrt(3)
        return cls(columns, np.ascontiguousarray(knots), ranks)

    def apply(self, X: Array) -> Array:
        ranked = X.T.copy()
        for column, knots, ranks in zip(self.columns, self.knots, self.ranks, strict=True):
            ranked[column] = np.interp(ranked[column], knots, ranks)
        return np.ascontiguousarray(ranked.T)


@stored("affine")
@dataclass(frozen=True)
class Affine:
    """`X @ matrix + shift`"""

    matrix: Array
    shift: Array

    def apply(self, X: Array) -> Array:
        return X @ self.matrix + self.shift


@stored("directions")
@dataclass(frozen=True)
class Directions:
    """Brings each row to length 1, so that distances measure angles."""

    def apply(self, X: Array) -> Array:
        return X / (np.linalg.norm(X, axis=1, keepdims=True) + 1e-12)


@dataclass(frozen=True)
class Space:
    """Some rows as `points`, and the `steps` that take any other row to the same place."""

    steps: Steps
    points: Matrix

    def then(self, *steps: Step) -> Space:
        return Space((*self.steps, *steps), read(steps, self.points))

    def unit(self) -> Space:
        """With a total variance of 1, so that one setting suits every table."""
        n_features = self.points.shape[1]
        mean = np.zeros(n_features) if sparse.issparse(self.points) else self.points.mean(axis=0)
        variance = column_variances(self.points if sparse.issparse(self.points) else self.points - mean).sum()
        return self.then(Scaling(mean, np.full(n_features, np.sqrt(variance) if variance > 1e-20 else 1.0)))

    def components(self, most: int = MOST_COMPONENTS) -> Space:
        """The leading principal components of dense points."""
        mean = self.points.mean(axis=0)
        variances, axes = linalg.eigh((centred := self.points - mean).T @ centred, driver="evd")
        axes = np.ascontiguousarray(axes[:, variances >= 1e-9 * variances[-1]][:, ::-1][:, :most])
        return self.then(Affine(axes, -mean @ axes)).unit()

    def stretched(self, vectors: Array, shrinkage: float) -> Space:
        """Each direction of dense points weighs as much as these vectors reach into it."""
        return self.then(Affine(_spread(vectors, shrinkage).T.copy(), np.zeros(vectors.shape[1]))).unit()

    def local(self) -> Space:
        """Neighbours mostly share a class, so the directions in which they differ most say least about it."""
        rows = self.points[evenly_spaced(len(self.points), LOCAL_ROWS)]
        neighbors = self.points[nearest(rows, self.points, LOCAL_NEIGHBORS + 1)[0]]
        whitener = linalg.inv(_spread((neighbors - rows[:, None]).reshape(-1, rows.shape[1]), LOCAL_SHRINKAGE))
        return self.then(Affine(np.ascontiguousarray(whitener), np.zeros(len(whitener)))).unit()


def _spread(vectors: Array, shrinkage: float) -> Array:
    """An R such that RᵀR is the vectors' second moments, with `shrinkage` times their mean added to each direction."""
    moments = vectors.T @ vectors
    return linalg.cholesky(moments + (shrinkage * np.diag(moments).mean() + 1e-12) * np.eye(len(moments)))
