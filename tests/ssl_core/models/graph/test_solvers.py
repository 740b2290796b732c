"""Each solver against a dense solve of its textbook system, on a small graph and on one that has cells."""

import numpy as np
import pytest

from ssl_core.models.graph import neighbors, solvers
from ssl_core.models.graph.weights import build_graph

N_NODES = 300
TOTALS = np.zeros((N_NODES, 3))
TOTALS[np.arange(12) * 25, np.arange(12) % 3] = 1
COUNTS = TOTALS.sum(axis=1)


@pytest.fixture(params=["exact", "cells", "groups"])
def graph(request, monkeypatch):
    if request.param == "groups":
        monkeypatch.setattr(neighbors, "MOST_CENTRES_FOR_EXACT_SEARCH", 10)
        monkeypatch.setattr(solvers, "MOST_ADJACENT_CELLS", 0)
    if request.param != "exact":
        monkeypatch.setattr(neighbors, "MOST_ROWS_FOR_EXACT_SEARCH", 100)
    return build_graph(np.random.default_rng(0).normal(size=(N_NODES, 3)))


def dense(graph):
    W = graph.weights.toarray()
    return W, np.diag(W.sum(axis=1))


def assert_close(graph, actual, expected):
    share = 1e-4 if graph.affinity.index.cells is None else 3e-3
    np.testing.assert_allclose(actual, expected, atol=share * np.abs(expected).max())


def test_harmonic(graph):
    (W, D), free = dense(graph), COUNTS == 0
    expected = TOTALS.copy()
    expected[free] = np.linalg.solve((D - W)[free][:, free], W[free] @ TOTALS)
    assert_close(graph, solvers.harmonic(graph, TOTALS, COUNTS), expected)


def test_spreading(graph):
    W, D = dense(graph)
    normalised = W / np.sqrt(np.outer(D.diagonal(), D.diagonal()))
    expected = 0.1 * np.linalg.solve(np.eye(N_NODES) - 0.9 * normalised, TOTALS)
    assert_close(graph, solvers.spreading(graph, TOTALS, 0.9), expected)


def test_poisson(graph):
    W, D = dense(graph)
    expected = np.linalg.solve((1 + solvers.POISSON_LEAK) * D - W, TOTALS - COUNTS[:, None] / 3)
    assert_close(graph, solvers.poisson(graph, TOTALS, COUNTS), expected)


def test_regularized(graph):
    W, D = dense(graph)
    expected = np.linalg.solve(np.diag(COUNTS) + 2.5 * (D - W), TOTALS)
    assert_close(graph, solvers.regularized(graph, TOTALS, COUNTS, 2.5), expected)
