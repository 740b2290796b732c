"""A graph's smoothest functions as features. They need no label, so every fold shares them."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from ssl_core.models.graph.weights import Affinity
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array
from ssl_core.utils.compiling import compiled

ROUNDS, MOST_DEGREE, LOG_GAIN = 4, 40, 9.0


@stored("graph_features")
@dataclass(frozen=True)
class GraphFeatures:
    """A row takes the weighted mean of its neighbours' (n_nodes, n_functions) `values`, or zeros if none is near."""

    affinity: Affinity
    values: Array

    def apply(self, X: Array) -> Array:
        return self.affinity.interpolate(X, self.values, np.zeros(self.values.shape[1]))


def smoothest_functions(weights: sparse.csr_array, n_functions: int, leak: float = 0.0) -> tuple[Array, Array]:
    """The lowest eigenvalues of the random-walk Laplacian, in order, and its (n_nodes, n_functions) eigenvectors.

    A block of vectors is filtered by Chebyshev polynomials (Zhou and Saad 2007). Unlike Lanczos's method, that
    finds every copy of a repeated eigenvalue, of which a graph in pieces has many. The last few are rough.
    With a `leak`, a walk ends with about that chance a step, and sooner at a node that is barely attached.
    """
    n_nodes = weights.shape[0]
    degrees = weights.sum(axis=1)
    scale = 1 / np.sqrt(degrees + leak * degrees.mean() + 1e-30)
    walk = sparse.csr_array(weights * scale[:, None] * scale)
    if n_nodes <= 3 * n_functions:
        values, vectors = linalg.eigh(walk.toarray())
        values, vectors = values[n_nodes // 2 :][-n_functions:], vectors[:, n_nodes // 2 :][:, -n_functions:]
    else:
        edges = walk.indptr.astype(np.int64), walk.indices.astype(np.int32), walk.data.astype(np.float32)
        vectors, cut = np.random.default_rng(0).normal(size=(n_nodes, n_functions)), 0.8
        for _ in range(ROUNDS):
            block = _filter(edges, vectors, cut)
            overlap = block.T @ block
            overlap += 1e-13 * np.trace(overlap) * np.eye(n_functions)
            values, rotation = linalg.eigh(block.T @ (walk @ block), overlap)
            vectors, cut = block @ rotation, float(np.clip(values[0], 0, 0.995))
    return np.maximum(1 - values[::-1], 0), vectors[:, ::-1] * scale[:, None]


def _filter(edges: tuple[Array, Array, Array], vectors: Array, cut: float) -> Array:
    """Amplify what lies above the eigenvalue `cut`, by no more than single precision can hold."""
    slope, shift = 4 / (1 + cut), 2 * (1 - cut) / (1 + cut)
    current = np.ascontiguousarray(vectors, np.float32)
    previous = np.zeros_like(current)
    for _ in range(int(min(MOST_DEGREE, LOG_GAIN / np.arccosh((slope + shift) / 2)))):
        _recur(*edges, np.float32(slope), np.float32(shift), current, previous)
        current, previous = previous, current
    return current.astype(np.float64)


@compiled()
def _recur(
    starts: Array, columns: Array, weights: Array, slope: np.float32, shift: np.float32, current: Array, previous: Array
) -> None:
    """previous ← (slope·walk + shift)·current − previous"""
    for node in range(len(current)):
        result, own = previous[node], current[node]
        for k in range(len(result)):
            result[k] = shift * own[k] - result[k]
        for edge in range(starts[node], starts[node + 1]):
            neighbor, weight = current[columns[edge]], slope * weights[edge]
            for k in range(len(result)):
                result[k] += weight * neighbor[k]
