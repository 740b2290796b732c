"""Dot products of rows that may be dense or sparse."""

import numpy as np
from scipy import sparse

from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.compiling import compiled


def squared_lengths(rows: Matrix) -> Array:
    """Each row's product with itself."""
    return np.vecdot(rows, rows) if isinstance(rows, np.ndarray) else rows.power(2).sum(axis=1)


def dense_product(left: Matrix, right: Matrix) -> Array:
    """`left @ right` as a C-ordered array. SciPy would build a sparse one first, at several times the cost."""
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return np.ascontiguousarray(left @ right)
    product = np.zeros((left.shape[0], right.shape[1]))
    _accumulate(*_parts(left), *_parts(right), product)
    return product


def _parts(matrix: sparse.sparray) -> tuple[Array, Array, Array]:
    """Indices of one unsigned type, so that the kernel is compiled once and checks for no negative index."""
    matrix = matrix.tocsr()
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data


@compiled()
def _accumulate(
    starts: Array, inner: Array, values: Array, right_starts: Array, columns: Array, right_values: Array, product: Array
) -> None:
    for row in range(len(product)):
        for entry in range(starts[row], starts[row + 1]):
            value, middle = values[entry], np.int64(inner[entry])
            for other in range(right_starts[middle], right_starts[middle + 1]):
                product[row, columns[other]] += value * right_values[other]
