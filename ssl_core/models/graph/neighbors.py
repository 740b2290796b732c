"""Nearest neighbours of dense or sparse rows: exact among few rows, and through an inverted file among many."""

from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.compiling import compiled
from ssl_core.utils.parallel import thread_map
from ssl_core.utils.products import dense_product, squared_lengths

MOST_ROWS_FOR_EXACT_SEARCH = 12_000
CELLS_PROBED, MOST_POINTS_PER_CELL = 10, 160
MOST_CENTRES_FOR_EXACT_SEARCH, UPPER_CELLS_PROBED = 1000, 4
SAMPLE_PER_CELL = 32
LLOYD_STEPS = 4
QUERIES_PER_TASK, MOST_TASKS = 16_384, 8
FEWEST_FEATURES_FOR_PAIRING, ROUNDING = 128, 1e-3
TILE_QUERIES, TILE_POINTS = 256, 512  # their products fit in the processor's cache


@stored("neighbor_index")
@dataclass(frozen=True)
class NeighborIndex:
    """Points to search among. If there are many, each belongs to the cell of the nearest centre.

    Attributes
    ----------
    points : (n_points, n_features)
    centres : (n_cells, n_features), or None where the search is exact.
    cells : (n_points,) each point's cell, or None.
    upper : an index of the centres, if they are many too. It keeps the cost of a query from growing with the points.
    """

    points: Matrix
    centres: Matrix | None = None
    cells: Array | None = None
    upper: NeighborIndex | None = None

    def query(self, rows: Matrix, k: int, n_probes: int = CELLS_PROBED) -> tuple[Array, Array]:
        """The indices and squared distances of each row's nearest points, nearest first, both (n_rows, k).

        `k` is cut to the number of points. A row's answer does not depend on the rows that it comes with.
        """
        k = min(k, self.points.shape[0])
        if self.cells is None:
            return nearest(rows, self.points, k)
        probes = (self.upper or NeighborIndex(self.centres)).query(rows, n_probes, UPPER_CELLS_PROBED)[0]
        members = _groups(self.cells, self.centres.shape[0])  # type: ignore[union-attr]
        indices, distances = _no_neighbors(rows.shape[0], k)

        def search(batch: Array) -> None:
            for points, visits in zip(members, _groups(probes[batch].ravel(), len(members)), strict=True):
                if len(points) and len(visits):
                    visitors = batch[visits // probes.shape[1]]
                    _scan(rows[visitors], visitors, self.points[points], points, indices, distances)

        by_cell = np.argsort(probes[:, 0], kind="stable")  # rows of one cell probe much the same cells
        thread_map(search, np.array_split(by_cell, min(len(by_cell) // QUERIES_PER_TASK + 1, MOST_TASKS)))
        short = np.flatnonzero(indices[:, -1] < 0)
        if len(short):
            indices[short], distances[short] = nearest(rows[short], self.points, k)
        return indices, distances.astype(np.float64)

    def neighbors(self, k: int) -> tuple[Array, Array]:
        """As `query`, for the points themselves, none of which is its own neighbour."""
        if (
            self.cells is None
            and not sparse.issparse(self.points)
            and self.points.shape[1] >= FEWEST_FEATURES_FOR_PAIRING
        ):
            return without_self(*_nearest_among_wide(self.points, k + 1))
        return without_self(*self.query(self.points, k + 1))

    def sorted_by_cell(self) -> tuple[NeighborIndex, Array]:
        """The same points in an order that keeps neighbours close in memory, and that order."""
        if self.cells is None:
            return self, np.arange(self.points.shape[0])
        order = np.argsort(self.cells, kind="stable")
        return replace(self, points=self.points[order], cells=self.cells[order]), order


def build_index(points: Matrix, most_for_exact: int | None = None) -> NeighborIndex:
    """An index of distinct points. Many copies of one point would fill one cell, and slow the search."""
    n_points = points.shape[0]
    if n_points <= (most_for_exact or MOST_ROWS_FOR_EXACT_SEARCH):
        return NeighborIndex(points)
    n_cells = max(int(2 * np.sqrt(n_points)), n_points // MOST_POINTS_PER_CELL)
    sample = points[np.random.default_rng(0).permutation(n_points)[: n_cells * SAMPLE_PER_CELL]]
    centres = refine_centres(sample, sample[:n_cells], LLOYD_STEPS)
    upper = build_index(centres, MOST_CENTRES_FOR_EXACT_SEARCH).sorted_by_cell()[0]
    return NeighborIndex(
        points,
        upper.points,
        upper.query(points, 1, UPPER_CELLS_PROBED)[0].ravel(),
        None if upper.cells is None else upper,
    )


def refine_centres(points: Matrix, centres: Matrix, max_steps: int) -> Matrix:
    """Lloyd's k-means steps. A centre that is left without points is dropped."""
    previous = None
    for _ in range(max_steps):
        closest = build_index(centres, MOST_CENTRES_FOR_EXACT_SEARCH).query(points, 1, UPPER_CELLS_PROBED)[0].ravel()
        sizes = np.bincount(closest)
        cells = np.cumsum(sizes > 0)[closest] - 1
        if np.array_equal(cells, previous):  # type: ignore[arg-type]
            break
        centres = sparse.csr_array((1 / sizes[closest], cells, np.arange(len(cells) + 1))).T @ points
        centres = centres.tocsr() if sparse.issparse(centres) else centres
        previous = cells
    return centres


def nearest(rows: Matrix, points: Matrix, k: int) -> tuple[Array, Array]:
    """As `NeighborIndex.query`, by comparing every row with every point. Ties go to the earlier point."""
    n_rows, n_points = rows.shape[0], points.shape[0]
    indices, distances = _no_neighbors(n_rows, min(k, n_points))
    batch = 8 * TILE_QUERIES

    def search(start: int) -> None:
        stop = min(start + batch, n_rows)
        _scan(rows[start:stop], np.arange(start, stop), points, np.arange(n_points), indices, distances)

    thread_map(search, range(0, n_rows, batch))
    return indices, distances.astype(np.float64)


def _nearest_among_wide(points: Array, k: int) -> tuple[Array, Array]:
    """`nearest(points, points, k)` where the products cost most: each pair is multiplied once, in single precision."""
    single, lengths, k = points.astype(np.float32), squared_lengths(points), min(k, len(points))
    blocks = [slice(start, start + 2 * TILE_POINTS) for start in range(0, len(points), 2 * TILE_POINTS)]
    offers, ids = [_no_neighbors(len(points), k) for _ in blocks], np.arange(len(points))

    def compare(pair: tuple[int, ...]) -> None:
        products = single[blocks[pair[0]]] @ single[blocks[pair[1]]].T
        for (i, j), tile in {pair[::-1]: products.T, pair: products}.items():
            tile = np.ascontiguousarray(tile, np.float64)
            _keep_nearest(tile, lengths[blocks[i]], lengths[blocks[j]], ids[blocks[i]], ids[blocks[j]], *offers[j])

    thread_map(compare, combinations_with_replacement(range(len(blocks)), 2))
    indices, distances = (np.hstack(parts) for parts in zip(*offers, strict=True))
    best = np.argsort(distances, kind="stable")[:, :k]
    indices, distances = np.take_along_axis(indices, best, 1), np.take_along_axis(distances, best, 1).astype(np.float64)
    unsure = np.flatnonzero(distances[:, min(1, k - 1)] <= ROUNDING * lengths)  # too close for that precision
    indices[unsure], distances[unsure] = nearest(points[unsure], points, k)
    return indices, distances


def without_self(indices: Array, distances: Array) -> tuple[Array, Array]:
    """Drop each point from its own list of neighbours."""
    own = indices == np.arange(len(indices))[:, None]
    own[~own.any(axis=1), -1] = True  # crowded out by its duplicates
    shape = len(indices), indices.shape[1] - 1
    return indices[~own].reshape(shape), distances[~own].reshape(shape)


def _no_neighbors(n_rows: int, k: int) -> tuple[Array, Array]:
    return np.full((n_rows, k), -1, np.int32), np.full((n_rows, k), np.inf, np.float32)


def _groups(keys: Array, n_groups: int) -> list[Array]:
    """The positions that hold each key. Short integers sort in linear time."""
    return np.split(
        np.argsort(keys.astype(np.min_scalar_type(n_groups)), kind="stable"),
        np.cumsum(np.bincount(keys, minlength=n_groups))[:-1],
    )


def _scan(rows: Matrix, row_ids: Array, points: Matrix, point_ids: Array, indices: Array, distances: Array) -> None:
    """Offer every point to every row's list of neighbours, a tile at a time."""
    lengths, point_lengths = squared_lengths(rows), squared_lengths(points)
    for first in range(0, len(point_ids), TILE_POINTS):
        across = slice(first, first + TILE_POINTS)
        columns = points[across].T.tocsr() if sparse.issparse(points) else points[across].T
        for top in range(0, len(row_ids), TILE_QUERIES):
            down = slice(top, top + TILE_QUERIES)
            tile = dense_product(rows[down], columns), lengths[down], point_lengths[across]
            _keep_nearest(*tile, row_ids[down], point_ids[across], indices, distances)


@compiled()
def _keep_nearest(
    products: Array,
    lengths: Array,
    point_lengths: Array,
    row_ids: Array,
    point_ids: Array,
    indices: Array,
    distances: Array,
) -> None:
    """Distances are kept in single precision, which hides the rounding that differs from batch to batch."""
    offers = np.empty(len(point_ids), np.float32)
    for i in range(len(row_ids)):
        row, length = row_ids[i], lengths[i]
        worst = distances[row, -1]
        closer = 0
        for j in range(len(offers)):  # with no branch, this runs in vector instructions
            exact = length + point_lengths[j] - 2 * products[i, j]
            offers[j] = np.float32(0.0 if exact < 1e-13 * length else min(exact, 1e38))
            closer += offers[j] < worst
        if closer:
            for j in range(len(offers)):
                if offers[j] < worst:
                    worst = insert_neighbor(indices, distances, row, point_ids[j], offers[j])


@compiled(inline="always")
def insert_neighbor(indices: Array, distances: Array, row: int, index: int, distance: float) -> float:
    """Put a point into a row's sorted neighbours, of which the last drops out. Returns the new last distance."""
    place = last = distances.shape[1] - 1
    while place > 0 and distances[row, place - 1] > distance:
        distances[row, place], indices[row, place] = distances[row, place - 1], indices[row, place - 1]
        place -= 1
    distances[row, place], indices[row, place] = distance, index
    return distances[row, last]
