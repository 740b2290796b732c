import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons

from ssl_core.classification.graph import GraphClassifier

SOLVERS = ["harmonic", "spreading", "poisson"]


def two_labels_a_class(truth):
    y = np.full(len(truth), np.nan)
    for code in np.unique(truth):
        y[np.flatnonzero(truth == code)[:2]] = code
    return y


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("edges", ["knn", "epsilon"])
def test_labels_follow_the_moons_to_new_rows(solver, edges):
    X, truth = make_moons(700, noise=0.06, random_state=0)
    model = GraphClassifier(solver, edges).fit(X[:600], two_labels_a_class(truth[:600]))
    assert np.mean(model.transduction_ == truth[:600]) > 0.98
    assert model.score(X[600:], truth[600:]) > 0.97


@pytest.mark.parametrize("solver", SOLVERS)
def test_an_island_without_labels_is_left_near_even_odds(solver):
    X, truth = make_blobs([80, 80, 40], centers=[[0, 0], [6, 0], [60, 60]], shuffle=False, random_state=0)
    model = GraphClassifier(solver).fit(X, np.where(truth < 2, two_labels_a_class(truth), np.nan))
    assert model.label_distributions_[truth == 2].max() < 0.55
    assert np.median(model.label_distributions_[truth < 2].max(axis=1)) > 0.9


def test_memory_is_linear_and_labels_cross_a_large_graph():
    X, truth = make_moons(30_000, noise=0.06, random_state=0)
    y = two_labels_a_class(truth)
    GraphClassifier().fit(X[:100], y[:100])  # compiling is not the fit's memory
    tracemalloc.start()
    try:
        model = GraphClassifier().fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2000 * len(X)
    assert np.mean(model.transduction_ == truth) > 0.99
