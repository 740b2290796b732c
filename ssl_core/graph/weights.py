"""The weighted graph over a table's distinct rows, and the edges that tie a new row into it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ssl_core.features import Array, Matrix
from ssl_core.graph.neighbors import NeighborIndex, build_index

DECAY = 4.0
"""By default the edge to a row's last neighbour weighs exp(−DECAY)."""
WEAKEST_EDGE = 1e-12
MOST_EDGES_IN_RADIUS = 100


@dataclass(frozen=True)
class Affinity:
    """The rule that draws edges of weight exp(−γ·‖x_i − x_j‖²) from a row to the nodes near it.

    Attributes
    ----------
    index : the nodes.
    n_neighbors : how many edges a row draws.
    radius : if given, only edges up to this length are drawn.
    gamma : if None, each row has its own, from the distance to its last neighbour.
    """

    index: NeighborIndex
    n_neighbors: int
    radius: float | None
    gamma: float | None

    def edges(self, indices: Array, distances: Array) -> sparse.csr_array:
        """(n_rows, n_nodes) weights, from each row's neighbours and their squared distances."""
        n_rows, k = indices.shape
        gamma = DECAY / np.maximum(distances[:, -1:], 1e-300) if self.gamma is None else self.gamma
        weights = np.maximum(np.exp(-gamma * distances), WEAKEST_EDGE)
        if self.radius is not None:
            weights[distances > self.radius**2] = 0
        shape = n_rows, self.index.points.shape[0]
        edges = sparse.csr_array((weights.ravel(), indices.flatten(), np.arange(n_rows + 1) * k), shape=shape)
        edges.eliminate_zeros()
        return edges


@dataclass(frozen=True)
class Graph:
    """Copies of a row are one node, or they would use up each other's edges and form an island.

    Attributes
    ----------
    weights : (n_nodes, n_nodes) symmetric, with no self-loops.
    node_of : (n_rows,) each row's node.
    """

    weights: sparse.csr_array
    node_of: Array
    affinity: Affinity

    def gather(self, values: Array) -> Array:
        """Sum (n_rows, ...) values over each node's rows."""
        rows = np.arange(len(self.node_of))
        return sparse.csr_array((np.ones(len(rows)), (self.node_of, rows))) @ values


def build_graph(X: Matrix, n_neighbors: int = 10, gamma: float | None = None) -> Graph:
    """Join each distinct row of `X`, which should be scaled, to its nearest neighbours."""
    node_of, first_rows = distinct_rows(X)
    index = build_index(X if len(first_rows) == len(node_of) else X[first_rows])
    affinity = Affinity(index, n_neighbors, None, gamma)
    edges = affinity.edges(*index.neighbors(n_neighbors))
    return Graph((edges + edges.T) / 2, node_of, affinity)


def smoothness(weights: sparse.csr_array, values: Array) -> float:
    """S = ½·Σ w_ij·‖y_i − y_j‖² = yᵀ(D − W)y, for (n_nodes, n_outputs) values."""
    return float(np.vdot(values, weights.sum(axis=1)[:, None] * values - weights @ values))


def distinct_rows(X: Matrix) -> tuple[Array, Array]:
    """A number for each row that its copies share, in order of appearance, and the first row with each number."""
    salts = pd.util.hash_array(np.arange(1, X.shape[1] + 1)) | np.uint64(1)
    if sparse.issparse(X):
        hashes = sparse.csr_array((pd.util.hash_array(X.data + 0.0), X.indices, X.indptr), shape=X.shape) @ salts
    else:  # adding zero turns −0.0 into 0.0, whose hash is 0
        hashes = sum(pd.util.hash_array(column + 0.0) * salt for column, salt in zip(X.T, salts, strict=True))
    numbers = pd.factorize(hashes)[0]
    return numbers, np.unique(numbers, return_index=True)[1]
