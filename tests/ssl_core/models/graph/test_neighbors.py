import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from ssl_core.models.graph import neighbors
from ssl_core.models.graph.neighbors import build_index, nearest, refine_centres


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 300), st.integers(1, 1100), st.integers(1, 12), st.booleans())
def test_exact_search_matches_sorting_and_breaks_ties_by_order(n_rows, n_points, k, is_sparse):
    rng = np.random.default_rng(n_rows)
    rows, points = (rng.integers(4, size=(n, 3)).astype(float) for n in (n_rows, n_points))
    table = cdist(rows, points, "sqeuclidean")
    expected = np.argsort(table, kind="stable")[:, :k]
    as_input = sparse.csr_array if is_sparse else np.asarray
    indices, distances = nearest(as_input(rows), as_input(points), k)
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_array_equal(distances, np.take_along_axis(table, expected, axis=1))


@pytest.mark.parametrize(("as_input", "most_centres"), [(np.asarray, 1000), (sparse.csr_array, 1000), (np.asarray, 50)])
def test_the_inverted_file_finds_nearly_all_neighbors_in_any_batch(monkeypatch, as_input, most_centres):
    monkeypatch.setattr(neighbors, "MOST_CENTRES_FOR_EXACT_SEARCH", most_centres)
    monkeypatch.setattr(neighbors, "MOST_ROWS_FOR_EXACT_SEARCH", 100)
    points = np.random.default_rng(0).normal(size=(1500, 5))
    index = build_index(as_input(points))
    assert index.cells is not None
    assert (index.upper is not None) == (most_centres == 50)
    found, exact = index.neighbors(5)[0], nearest(points, points, 6)[0][:, 1:]
    assert (found[:, :, None] == exact[:, None, :]).any(axis=2).mean() > (0.9 if index.upper else 0.97)
    np.testing.assert_array_equal(index.query(as_input(points[:3]), 5)[0], index.query(as_input(points), 5)[0][:3])


def test_wide_rows_get_the_exact_neighbors_also_where_single_precision_cannot_tell(monkeypatch):
    monkeypatch.setattr(neighbors, "TILE_POINTS", 32)
    points = np.random.default_rng(0).normal(size=(200, 130))
    points[:20] = points[0] + 1e-4 * points[:20]
    indices, distances = build_index(points).neighbors(5)
    exact = nearest(points, points, 6)
    np.testing.assert_array_equal(indices, exact[0][:, 1:])
    np.testing.assert_allclose(distances, exact[1][:, 1:], rtol=1e-4)


def test_no_point_is_its_own_neighbor_even_among_copies():
    indices, _ = build_index(np.zeros((10, 2))).neighbors(3)
    assert (indices != np.arange(10)[:, None]).all()


def test_centres_move_to_the_means_and_an_empty_one_is_dropped():
    centres = refine_centres(np.array([[0.0], [2], [10], [14]]), np.array([[0.0], [2], [99]]), 10)
    np.testing.assert_allclose(centres, [[1], [12]])
