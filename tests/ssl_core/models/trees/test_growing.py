import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssl_core.models.trees.growing import Columns, grow_trees
from ssl_core.models.trees.splitting import DEVIATION, RANDOM, VARIANCE


def grow(X, targets, weights=None, **options):
    weights = np.ones(len(X)) if weights is None else weights
    return grow_trees(Columns.of(X), targets.reshape(len(X), -1), weights[None], **options)


def impurity(targets, weights, left, rule):
    total = 0.0
    for side in (left, ~left):
        mean = np.average(targets[side], weights=weights[side], axis=0)
        scatter = (weights[side] @ (targets[side] - mean) ** 2).sum()
        total += scatter if rule == VARIANCE else np.sqrt(scatter * weights[side].sum())
    return total


@given(st.integers(0, 10_000), st.sampled_from([(VARIANCE, 1), (VARIANCE, 3), (DEVIATION, 1)]))
def test_the_root_takes_the_cut_that_enumeration_finds(seed, rule_and_outputs):
    rule, n_outputs = rule_and_outputs
    rng = np.random.default_rng(seed)
    X, targets, weights = rng.integers(6, size=(25, 3)) / 2, rng.normal(size=(25, n_outputs)), rng.uniform(0.2, 3, 25)
    tree = grow(X, targets, weights, rule=rule)
    cuts = [column <= value for column in X.T for value in np.unique(column)[:-1]]
    chosen = X[:, tree.feature[0]] <= tree.threshold[0]
    assert impurity(targets, weights, chosen, rule) == pytest.approx(
        min(impurity(targets, weights, cut, rule) for cut in cuts)
    )


@pytest.mark.parametrize("rule", [VARIANCE, DEVIATION, RANDOM])
def test_a_full_tree_fits_more_rows_than_one_bitmap_group_holds(rule):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5000, 3)), rng.integers(10, size=5000) + rng.random(5000) / 100
    np.testing.assert_allclose(grow(X, y, rule=rule, max_features=1).average(X)[:, 0], y, atol=0.01)


def test_a_weight_counts_as_copies_of_a_row():
    rng = np.random.default_rng(0)
    X, y, counts = rng.normal(size=(60, 4)), rng.normal(size=60), rng.integers(4, size=60)
    weighted = grow(X, y, counts, rule=DEVIATION, min_leaf=3)
    copied = grow(X.repeat(counts, axis=0), y.repeat(counts), rule=DEVIATION, min_leaf=3)
    np.testing.assert_allclose(weighted.average(X), copied.average(X))
    assert np.bincount(weighted.leaves(X), counts)[weighted.child == 0].min() >= 3


def test_neighbouring_floats_are_told_apart():
    X = np.array([[1 + 2.0**-52], [1 + 2.0**-51]])
    assert grow(X, np.array([0.0, 1.0])).average(X).tolist() == [[0], [1]]


def test_growth_stops_at_a_share_of_the_roots_deviation():
    X = np.arange(40.0)[:, None]
    y = 100.0 * (X[:, 0] >= 20) + X[:, 0] % 2
    assert len(grow(X, y, min_spread=0.05).child) == 3
    assert len(grow(X, y).child) == 79


def test_max_depth_bounds_every_tree():
    X = np.arange(64.0)[:, None]
    trees = grow_trees(Columns.of(X), X, np.ones((2, 64)), max_depth=3)
    assert [len(np.unique(trees.leaves(X, tree))) for tree in range(2)] == [8, 8]
