"""The weighted graph over a table's distinct rows, and the edges that tie a new row into it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from ssl_core.models.graph.neighbors import NeighborIndex, build_index
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import map_rows

type Edges = Literal["knn", "epsilon"]

DECAY, NOISY_DECAY = 5.0, 2.0
WEAKEST_EDGE = 1e-12
ONE_SIDED_EDGE, NOISY_ONE_SIDED_EDGE = 0.1, 0.5
NEIGHBORS_IN_RADIUS = 10  # times n_neighbors at the most, or a wide radius would need n² edges
SHARE_WITH_FULL_RADIUS = 0.9
HASHED_CELLS = 2**15


@stored("affinity")
@dataclass(frozen=True)
class Affinity:
    """The rule that draws edges of weight exp(−γ·‖x_i − x_j‖²) from a row to the nodes near it.

    Attributes
    ----------
    index : the nodes.
    n_edges : the most edges that a row draws.
    radius : the longest edge, which may be infinite.
    gamma : if None, γ = `decay` / (r_i·r_j), where r is the distance to the last neighbour (Zelnik-Manor and Perona).
    reach : (n_nodes,) each node's r.
    """

    index: NeighborIndex
    n_edges: int
    radius: float
    gamma: float | None
    reach: Array
    decay: float = DECAY

    def weigh(self, indices: Array, distances: Array) -> Array:
        """The weights of the edges to each row's neighbours, from their squared distances."""
        gamma: Array | float | None = self.gamma
        if gamma is None:
            gamma = self.decay / np.maximum(np.sqrt(distances[:, -1:]) * self.reach[indices], 1e-100)
        return np.where(distances <= self.radius**2, np.maximum(np.exp(-gamma * distances), WEAKEST_EDGE), 0.0)

    def interpolate(self, rows: Matrix, values: Array, default: Array) -> Array:
        """Each row's weighted mean of its neighbours' (n_nodes, n_outputs) `values`.

        A copy of a node takes that node's values, and a row that is far from every node takes `default`.
        """
        indices, distances = self.index.query(rows, max(self.n_edges, 1))
        weights = self.weigh(indices, distances)
        weights[:, 0] += WEAKEST_EDGE
        doubt = 100 * WEAKEST_EDGE * indices.shape[1]
        total = _as_edges(weights, indices, len(values)) @ values + doubt * default
        mean = total / (weights.sum(axis=1, keepdims=True) + doubt)
        return np.where(distances[:, :1] == 0, values[indices[:, 0]], mean)


@dataclass(frozen=True)
class Graph:
    """Copies of a row are one node, or they would use up each other's edges and form an island.

    Attributes
    ----------
    weights : (n_nodes, n_nodes) symmetric, at most 1, with no self-loops.
    node_of : (n_rows,) each row's node.
    """

    weights: sparse.csr_array
    node_of: Array
    affinity: Affinity

    def gather(self, values: Array) -> Array:
        """Sum (n_rows, ...) values over each node's rows."""
        rows = np.arange(len(self.node_of))
        return sparse.csr_array((np.ones(len(rows)), (self.node_of, rows))) @ values


def build_graph(
    X: Matrix,
    n_neighbors: int = 10,
    gamma: float | None = None,
    edges: Edges = "knn",
    radius: float | None = None,
    noisy: bool = False,
) -> Graph:
    """Join each distinct row of `X`, which should be scaled, to its nearest neighbours or to those within a radius.

    The default radius gives nine rows in ten at least `n_neighbors` edges. A radius that is given implies `epsilon`.
    In `noisy` rows the order of near neighbours is chance, so their default weights are more even.
    """
    node_of, first_rows = distinct_rows(X)
    index, order = build_index(X if len(first_rows) == len(node_of) else X[first_rows]).sorted_by_cell()
    by_radius = edges == "epsilon" or radius is not None
    indices, distances = index.neighbors(n_neighbors * (NEIGHBORS_IN_RADIUS if by_radius else 1))
    if not distances.size:
        return Graph(sparse.csr_array((1, 1)), node_of, Affinity(index, 0, np.inf, 1.0, np.zeros(1)))

    decay, one_sided = (NOISY_DECAY, NOISY_ONE_SIDED_EDGE) if noisy else (DECAY, ONE_SIDED_EDGE)
    reach = np.sqrt(distances[:, :n_neighbors][:, -1])
    if by_radius:
        radius = radius or float(np.quantile(reach, SHARE_WITH_FULL_RADIUS)) * (1 + 1e-6)
        gamma = gamma or decay / max(radius**2, 1e-100)
    affinity = Affinity(index, indices.shape[1], radius or np.inf, gamma, reach, decay)
    drawn = _as_edges(affinity.weigh(indices, distances), indices, len(indices))
    returned = drawn.T.tocsr()
    weights = drawn.maximum(returned)
    if gamma is None:  # an edge that only one end drew is the likeliest to cross between classes
        weights = one_sided * weights + (1 - one_sided) * drawn.minimum(returned)
    return Graph(weights, np.argsort(order)[node_of], affinity)


def smoothness(weights: sparse.csr_array, values: Array) -> float:
    """S = ½·Σ w_ij·‖y_i − y_j‖² = yᵀ(D − W)y, for (n_nodes, n_outputs) values."""
    return max(float(np.vdot(values, weights.sum(axis=1)[:, None] * values - weights @ values)), 0.0)


def distinct_rows(X: Matrix) -> tuple[Array, Array]:
    """A number for each row that its copies share, in order of appearance, and the first row with each number."""
    salts = pd.util.hash_array(np.arange(1, X.shape[1] + 1)) | np.uint64(1)
    if sparse.issparse(X):
        hashes = sparse.csr_array((pd.util.hash_array(X.data + 0.0), X.indices, X.indptr), shape=X.shape) @ salts
    else:  # adding zero turns −0.0 into 0.0, whose hash is 0
        block = max(1, HASHED_CELLS // X.shape[1])
        hashes = map_rows(lambda rows: pd.util.hash_array((rows + 0.0).ravel()).reshape(rows.shape) @ salts, X, block)
    numbers = pd.factorize(hashes)[0]
    return numbers, np.unique(numbers, return_index=True)[1]


def _as_edges(weights: Array, indices: Array, n_nodes: int) -> sparse.csr_array:
    n_rows, k = indices.shape
    starts = np.arange(n_rows + 1, dtype=sparse.get_index_dtype(maxval=indices.size)) * k
    edges = sparse.csr_array((weights.flatten(), indices.flatten(), starts), shape=(n_rows, n_nodes))
    edges.sort_indices()
    return edges
