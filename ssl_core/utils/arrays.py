"""The array types, and samples of rows that bound the cost of a step whatever the size of the table."""

from typing import Any

import numpy as np
lazy from scipy import sparse

type Array = np.ndarray
type Matrix = Any
"""Rows by features, float64: a C-ordered array, or a `scipy.sparse.csr_array`."""


def dense(X: Matrix) -> Array:
    return X.toarray() if sparse.issparse(X) else X


def evenly_spaced(n_rows: int, most: int) -> Array:
    """At most `most` row numbers from all over a table, in order. They follow no period that the rows may have."""
    if n_rows <= most:
        return np.arange(n_rows)
    steps = np.arange(most)
    starts = np.arange(most + 1) * n_rows // most
    return starts[:-1] + (steps * (5**0.5 - 1) / 2 % 1 * np.diff(starts)).astype(np.intp)


def at_most(rows: Array, most: int) -> Array:
    """All of `rows`, or an evenly spaced sample of them."""
    return rows[evenly_spaced(len(rows), most)]


def stack_rows(*parts: Matrix) -> Matrix:
    return sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.vstack(parts)
