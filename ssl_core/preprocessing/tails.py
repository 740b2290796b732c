"""Draw in the long tails of amounts and counts, whose few large values would decide every distance."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import Scaling, fit_scaling
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced

LONG_TAIL_SKEWNESS = 2.0
KNEE = 0.5
MOST_ROWS_INSPECTED, MOST_CELLS_INSPECTED = 10_000, 1_000_000
TAIL_IN_QUARTILES, TAIL_MARGIN = 2.5, 0.25
RANK_KNOTS = 65


@stored("compressed_scaling")
@dataclass(frozen=True)
class CompressedScaling(Scaling):
    """Takes asinh(x / knee) first, in each column whose knee is not 0. That is like a logarithm, but keeps zeros."""

    knees: Array

    def apply(self, X: Matrix) -> Matrix:
        return super().apply(_compress(X, self.knees))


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


@stored("clip")
@dataclass(frozen=True)
class Clip:
    """Holds each dense column within its limits, which may be infinite."""

    low: Array
    high: Array

    @classmethod
    def fit(cls, X: Array) -> Self:
        """Long tails alone get a limit. A few rows set the slope out there, and new ones may lie far beyond those."""
        least, lower, median, upper, most = np.quantile(X, [0, 0.25, 0.5, 0.75, 1], axis=0)
        tail = TAIL_IN_QUARTILES * (upper - lower)
        return cls(
            np.where(lower - least > tail, least - TAIL_MARGIN * (median - least), -np.inf),
            np.where(most - upper > tail, most + TAIL_MARGIN * (most - median), np.inf),
        )

    def apply(self, X: Array) -> Array:
        return X.clip(self.low, self.high)


def fit_compressed_scaling(
    X: Matrix, features: Features, skewness: float = LONG_TAIL_SKEWNESS, knee: float = KNEE
) -> Scaling:
    """`fit_scaling`, after compressing each number that is never negative and has more than this `skewness`.

    The `knee` is a share of the column's geometric mean.
    Numbers that share a unit are left alone, since they would no longer share it.
    """
    plain = fit_scaling(X, features)
    numbers = features.of_kind("number")
    if numbers.sum() != 1 and len(np.unique(plain.scale[numbers])) <= 1:
        return plain
    n_rows = np.clip(MOST_CELLS_INSPECTED // numbers.sum(), MOST_ROWS_INSPECTED // 10, MOST_ROWS_INSPECTED)
    sample = sparse.coo_array(X[evenly_spaced(X.shape[0], n_rows)])
    sample.eliminate_zeros()

    def column_means(values: Array) -> Array:
        return np.bincount(sample.col, values, minlength=X.shape[1]) / sample.shape[0]

    units = sample.data / plain.scale[sample.col]
    mean, square, cube = column_means(units), column_means(units**2), column_means(units**3)
    variance = np.maximum(square - mean**2, 0)
    skewed = cube - 3 * mean * variance - mean**3 > skewness * variance**1.5
    has_tail = numbers & skewed & (column_means(units < 0) == 0) & (mean < 100)  # far from 0, asinh is a straight line
    if not has_tail.any():
        return plain
    density = np.maximum(column_means(units != 0), 1e-300)
    knees = np.where(has_tail, knee * np.exp(column_means(np.log(np.abs(sample.data))) / density), 0.0)
    scaling = fit_scaling(_compress(X, knees), features, find_shared_unit=False)
    return CompressedScaling(scaling.offset, scaling.scale, knees)


def _compress(X: Matrix, knees: Array) -> Matrix:
    result = X.copy()
    if sparse.issparse(X):
        entries = knees[X.indices] > 0
        result.data[entries] = np.arcsinh(X.data[entries] / knees[X.indices[entries]])
    else:
        result[:, knees > 0] = np.arcsinh(X[:, knees > 0] / knees[knees > 0])
    return result
