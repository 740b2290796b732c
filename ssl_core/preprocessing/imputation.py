"""Estimate the blanks of a column from the other columns, without looking at a label."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
lazy from sklearn.linear_model import RidgeCV

from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix, at_most, dense, evenly_spaced

OFTEN_BLANK = 0.1
MOST_COLUMNS = 16
MOST_INPUTS = 64
FEWEST_ROWS, MOST_ROWS = 20, 2000
LANDMARKS = 200
LEAST_EXPLAINED = 0.1
BLOCK_ROWS = 8192


@stored("imputer")
@dataclass(frozen=True)
class Imputer:
    """Ridge regression on the `inputs`, which are seldom blank, and on their distances to some landmark rows.

    Attributes
    ----------
    outputs : the features whose blanks it estimates. The others keep their median.
    weights : (1 + n_inputs + n_landmarks, n_outputs), the intercept first.
    """

    inputs: Array
    mean: Array
    scale: Array
    landmarks: Array
    outputs: Array
    weights: Array

    @classmethod
    def fit(cls, X: Matrix, inputs: Array, outputs: Array, blank: Array) -> Self | None:
        """`blank` is rows by `outputs`. None if no estimate beats a constant on rows that are left out."""
        if not len(inputs):
            return None
        inputs = at_most(inputs, MOST_INPUTS)
        sample = _cells(X, evenly_spaced(X.shape[0], MOST_ROWS), inputs)
        mean, scale = (
            sample.mean(axis=0),
            np.sqrt(len(inputs)) * np.where(np.ptp(sample, axis=0), sample.std(axis=0), 1),
        )
        landmarks = (sample[evenly_spaced(len(sample), LANDMARKS)] - mean) / scale
        basis, weights = cls(inputs, mean, scale, landmarks, outputs, np.empty(0)), {}
        for output, known in zip(outputs, ~blank.T, strict=True):
            if len(rows := at_most(np.flatnonzero(known), MOST_ROWS)) >= FEWEST_ROWS:
                values = _cells(X, rows, [output]).ravel()
                ridge = RidgeCV(np.logspace(-3, 3, 13)).fit(basis._expand(X, rows), values)
                if -ridge.best_score_ < (1 - LEAST_EXPLAINED) * values.var():
                    weights[output] = [ridge.intercept_, *ridge.coef_]
        return (
            replace(basis, outputs=np.array([*weights]), weights=np.array([*weights.values()]).T) if weights else None
        )

    def fill(self, X: Matrix, blank: Array) -> Matrix:
        """`X` with estimates where `blank`, rows by `outputs`, is set. A dense `X` is overwritten."""
        filled = _cells(X, slice(None), self.outputs)
        holed = np.flatnonzero(blank.any(axis=1))
        for rows in np.split(holed, range(BLOCK_ROWS, len(holed), BLOCK_ROWS)):
            estimates = self.weights[0] + self._expand(X, rows) @ self.weights[1:]
            filled[rows] = np.where(blank[rows], estimates, filled[rows])
        return with_columns(X, self.outputs, filled)

    def _expand(self, X: Matrix, rows: Array) -> Array:
        scaled = (_cells(X, rows, self.inputs) - self.mean) / self.scale
        return np.hstack([scaled, np.exp(-cdist(scaled, self.landmarks))])


def with_columns(X: Matrix, columns: Array, values: Array) -> Matrix:
    """`X` with other values in some columns. A dense `X` is overwritten."""
    if not sparse.issparse(X):
        X[:, columns] = values
        return X
    order = np.arange(X.shape[1])
    order[columns] = X.shape[1] + np.arange(len(columns))
    return sparse.hstack([X, sparse.csr_array(values)], format="csr")[:, order].sorted_indices()


def _cells(X: Matrix, rows: slice | Array, columns: Array | list[int]) -> Array:
    return dense(X[rows][:, columns])
