import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from ssl_core.models.graph.weights import build_graph, distinct_rows, smoothness

POINTS = np.random.default_rng(0).normal(size=(40, 2))
SQUARED = cdist(POINTS, POINTS, "sqeuclidean") + np.diag(np.full(40, np.inf))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(1, 60), st.integers(1, 12), st.sampled_from(["knn", "epsilon"]))
def test_any_graph_is_symmetric_without_loops_and_s_is_the_sum_over_pairs(n_rows, k, edges):
    rng = np.random.default_rng(n_rows)
    X = rng.integers(5, size=(n_rows, 2)).astype(float)
    graph = build_graph(X, k, edges=edges)
    W = graph.weights.toarray()
    np.testing.assert_array_equal(graph.affinity.index.points[graph.node_of], X)
    np.testing.assert_array_equal(W, W.T)
    assert len(W) == len(np.unique(X, axis=0))
    assert not W.diagonal().any()
    y = rng.normal(size=(len(W), 3))
    assert smoothness(graph.weights, y) == pytest.approx((W * cdist(y, y, "sqeuclidean")).sum() / 2)
    assert smoothness(graph.weights, y) == pytest.approx(np.trace(y.T @ (np.diag(W.sum(axis=1)) - W) @ y))


def test_knn_weights_with_a_given_gamma():
    drawn = np.sort(SQUARED)[:, 3:4] >= SQUARED
    expected = np.exp(-0.7 * SQUARED) * (drawn | drawn.T)
    np.testing.assert_allclose(build_graph(POINTS, 4, gamma=0.7).weights.toarray(), expected, rtol=1e-5)


def test_epsilon_edges_join_the_rows_within_the_radius():
    expected = np.exp(-2 * SQUARED) * (SQUARED <= 0.8**2)
    np.testing.assert_allclose(build_graph(POINTS, gamma=2, radius=0.8).weights.toarray(), expected, rtol=1e-5)


@pytest.mark.parametrize("edges", ["knn", "epsilon"])
def test_default_weights_do_not_depend_on_the_unit(edges):
    plain, large = (build_graph(POINTS * unit, edges=edges).weights.toarray() for unit in (1, 1e4))
    np.testing.assert_allclose(large, plain, rtol=1e-4)


def test_a_copy_takes_its_nodes_value_and_a_far_row_the_default():
    values = np.arange(40.0)[:, None]
    answers = build_graph(POINTS).affinity.interpolate(np.array([POINTS[7], [500, 500]]), values, np.array([-50.0]))
    assert answers[0] == 7
    assert answers[1] == pytest.approx(-50, abs=1)


@pytest.mark.parametrize("as_input", [np.asarray, sparse.csr_array])
def test_distinct_rows(as_input):
    numbers, first = distinct_rows(as_input(np.array([[1, 0.0], [0, 1], [1, -0.0], [0, 0], [0, 1]])))
    assert (numbers.tolist(), first.tolist()) == ([0, 1, 0, 2, 1], [0, 1, 3])
