"""Spread values over a graph by solving a system in its Laplacian, D − W.

Every function takes `totals`, (n_nodes, n_outputs), the sum of the given targets at each node, and `counts`,
(n_nodes,), the number of labelled rows there.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ssl_core.models.graph.weights import Graph
from ssl_core.utils.arrays import Array
from ssl_core.utils.compiling import compiled

TOLERANCE = 1e-5
LARGE_GRAPH_TOLERANCE = 1e-4
"""Where the neighbours are themselves approximate."""
MAX_STEPS = 2000
LEAK = 1e-9
"""An edge from every node to the value 0. It makes each system definite, and leaves an island without labels at 0."""
POISSON_LEAK = 1e-3
MOST_ADJACENT_CELLS = 20


def harmonic(graph: Graph, totals: Array, counts: Array) -> Array:
    """Labelled nodes keep their values, and every other is the mean of its neighbours (Zhu and others 2003)."""
    free = counts == 0
    fixed = totals / np.maximum(counts, 1)[:, None]
    return fixed + solve_laplacian(graph, LEAK, graph.weights @ fixed, free)


def spreading(graph: Graph, totals: Array, alpha: float) -> Array:
    """(1 − α)·(I − α·D^−½·W·D^−½)⁻¹·Y, which lets a label be overruled (Zhou and others 2004)."""
    degrees = graph.weights.sum(axis=1) + LEAK
    root, hold = np.sqrt(degrees)[:, None], (1 - alpha) / alpha
    return hold * root * solve_laplacian(graph, LEAK + hold * degrees, root * totals)


def poisson(graph: Graph, totals: Array, counts: Array) -> Array:
    """Labels, less their mean, are sources and sinks (Calder and others 2020).

    A small leak gives the system a solution on a graph in several pieces, where the sources of a piece do not cancel.
    """
    sources = totals - np.outer(counts, totals.sum(axis=0) / counts.sum())
    return solve_laplacian(graph, LEAK + POISSON_LEAK * graph.weights.sum(axis=1), sources)


def regularized(graph: Graph, totals: Array, counts: Array, smoothing: float) -> Array:
    """The values that minimise the squared error on the labelled rows + `smoothing`·S."""
    return solve_laplacian(graph, LEAK + counts / smoothing, totals / smoothing)


def solve_laplacian(graph: Graph, extra: Array | float, sources: Array, free: Array | None = None) -> Array:
    """Solve (D − W + diag(extra))·u = sources by conjugate gradients, for all columns at once.

    Nodes outside the mask `free` are held at 0.
    """
    weights = graph.weights
    tol = TOLERANCE if graph.affinity.index.cells is None else LARGE_GRAPH_TOLERANCE
    diagonal = weights.sum(axis=1) + extra
    mask = np.ones(len(diagonal)) if free is None else free.astype(np.float64)
    inverse = mask / diagonal
    cells, solve_cells = _coarse_solver(graph, diagonal, mask)
    starts, columns = weights.indptr.astype(np.int64), weights.indices.astype(np.int32, copy=False)

    residual = np.ascontiguousarray(sources * mask[:, None])
    solution, search, image = np.zeros((3, *residual.shape))
    length, size, goal = np.zeros(sources.shape[1]), np.full(sources.shape[1], np.inf), None
    for _ in range(MAX_STEPS):
        by_cell = np.zeros((cells[-1] + 1, len(size)))
        previous, size = size, _advance(solution, residual, search, image, length, inverse, cells, by_cell)
        correction = solve_cells(by_cell)
        size += np.einsum("ij,ij->j", by_cell, correction)
        goal = tol**2 * size if goal is None else goal
        if (size <= goal).all():
            break
        _turn(search, size / np.maximum(previous, 1e-300), residual, inverse, cells, correction)
        curvature = _multiply(starts, columns, weights.data, diagonal, mask, search, image)
        length = size / np.maximum(curvature, 1e-300)
    return solution


def _coarse_solver(graph: Graph, diagonal: Array, mask: Array) -> tuple[Array, Callable[[Array], Array]]:
    """A second preconditioner for large graphs: the exact solution with each cell of the index drawn into one node.

    It carries a label across the graph in one step, where an edge a step would take thousands.
    """
    cells, upper = graph.affinity.index.cells, graph.affinity.index.upper
    if cells is None:
        return np.zeros(len(mask), np.int32), np.zeros_like
    merge = sparse.csr_array((mask, (cells, np.arange(len(cells)))))
    coarse = sparse.diags_array(merge @ diagonal + LEAK) - merge @ graph.weights @ merge.T
    if upper is None or upper.cells is None or coarse.nnz <= MOST_ADJACENT_CELLS * coarse.shape[0]:
        return cells, _factorized(coarse)
    # Its factors would be dense, so the cells are drawn into groups in their turn.
    group = sparse.csr_array((np.ones(coarse.shape[0]), (upper.cells[: coarse.shape[0]], np.arange(coarse.shape[0]))))
    solve = _factorized(group @ coarse @ group.T + LEAK * sparse.eye_array(group.shape[0]))
    inverse = 1 / coarse.diagonal()[:, None]

    def cycle(sums: Array) -> Array:
        """The groups' solution between two Jacobi steps, which keeps the preconditioner symmetric."""
        values = inverse * sums
        values += group.T @ solve(group @ (sums - coarse @ values))
        return values + inverse * (sums - coarse @ values)

    return cells, cycle


def _factorized(system: sparse.csr_array) -> Callable[[Array], Array]:
    factors = splu(system.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return lambda sums: np.ascontiguousarray(factors.solve(sums))


@compiled()
def _advance(
    solution: Array,
    residual: Array,
    search: Array,
    image: Array,
    length: Array,
    inverse: Array,
    cells: Array,
    by_cell: Array,
) -> Array:
    """Move along `search`, and sum the new residual by cell. Returns its size under the diagonal preconditioner."""
    size = np.zeros(len(length))
    for node in range(len(solution)):
        for k in range(len(length)):
            solution[node, k] += length[k] * search[node, k]
            left = residual[node, k] - length[k] * image[node, k]
            residual[node, k] = left
            size[k] += left * left * inverse[node]
            by_cell[cells[node], k] += left
    return size


@compiled()
def _turn(search: Array, kept: Array, residual: Array, inverse: Array, cells: Array, correction: Array) -> None:
    """The next direction: the preconditioned residual, plus a share of the last direction."""
    for node in range(len(search)):
        if inverse[node] > 0:
            for k in range(len(kept)):
                downhill = residual[node, k] * inverse[node] + correction[cells[node], k]
                search[node, k] = downhill + kept[k] * search[node, k]


@compiled()
def _multiply(
    starts: Array, columns: Array, weights: Array, diagonal: Array, mask: Array, search: Array, image: Array
) -> Array:
    """Write the system's product with `search` to `image`, and return the dot product of the two, by column."""
    n_outputs = search.shape[1]
    curvature = np.zeros(n_outputs)
    for node in range(len(search)):
        first, last = starts[node], starts[node + 1]
        for k in range(n_outputs):
            total = diagonal[node] * search[node, k]
            for edge in range(first, last):
                total -= weights[np.uint64(edge)] * search[np.uint32(columns[np.uint64(edge)]), k]
            image[node, k] = total * mask[node]
            curvature[k] += total * search[node, k]
    return curvature
