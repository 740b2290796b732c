"""The one tree grower, behind M5, random forests and extra trees."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from ssl_core.models.trees.splitting import CLEARLY_MORE, DEVIATION, RANDOM, VARIANCE, best_cut, random_cut
from ssl_core.models.trees.structure import Trees
from ssl_core.utils.arrays import Array
from ssl_core.utils.compiling import compiled


@dataclass(frozen=True)
class Columns:
    """A table as the grower reads it: sorted once, for every node of every tree.

    Attributes
    ----------
    values : (n_features, n_rows) the table, transposed.
    ranks : (n_features, n_rows) each value's place among the distinct values of its feature.
    levels : (n_features, n_rows) the value that has each rank.
    """

    values: Array
    ranks: Array
    levels: Array

    @classmethod
    def of(cls, X: Array) -> Self:
        values = np.array(X.T, dtype=np.float64, order="C")
        order = np.argsort(values, axis=1)
        features = np.arange(len(values))[:, None]
        ordered = values[features, order]
        places = np.zeros(values.shape, np.uint32)
        np.cumsum(ordered[:, 1:] != ordered[:, :-1], axis=1, out=places[:, 1:])
        ranks, levels = np.empty_like(places), np.zeros_like(values)
        ranks[features, order], levels[features, places] = places, ordered
        return cls(values, ranks, levels)


def grow_trees(
    columns: Columns,
    targets: Array,
    weights: Array,
    *,
    rule: int = VARIANCE,
    max_features: int | None = None,
    max_depth: int | None = None,
    min_leaf: float = 0.0,
    min_spread: float = 0.0,
    seed: int = 0,
) -> Trees:
    """Grow a tree for each row of `weights`.

    Parameters
    ----------
    targets : (n_rows, n_outputs). On one-hot classes, `VARIANCE` is Gini's criterion.
    weights : (n_trees, n_rows). A tree does not see the rows of weight zero.
    rule : `VARIANCE`, `RANDOM` or, for one output, `DEVIATION`.
    max_features : how many features a node draws. It draws more while none of them can be cut.
    max_depth : the most cuts on the way to a leaf.
    min_leaf : the least weight on either side of a cut.
    min_spread : a node is a leaf once its standard deviation is under this share of the root's.
    """
    return Trees(
        *_grow(
            columns.values,
            columns.ranks,
            columns.levels,
            np.array(targets, dtype=np.float64, order="C"),
            np.array(weights, dtype=np.float64, order="C"),
            rule,
            int(max_features or len(columns.values)),
            int(max_depth or len(targets)),
            float(max(min_leaf, 1e-9 * weights.max())),  # numba would compile again for an int
            max(min_spread, 1e-7),
            seed,
        )
    )


@njit(inline="always")
def _draw(state: int) -> tuple[int, float]:
    """The next state of Knuth's 64-bit congruential generator, and a number in [0, 1) from its high bits."""
    state = state * 6364136223846793005 + 1442695040888963407
    return state, ((state >> 32) & 0xFFFFFFFF) / 2.0**32


@njit(inline="always")
def _centre(targets: Array, weights: Array, rows: Array, mean: Array, sums: Array) -> tuple[float, float]:
    """Fill in a node's `mean` and the `sums` that a search reads. Return its weight and its squared error."""
    weight = scatter = 0.0
    for position in range(len(rows)):
        sums[position, 0] = weights[rows[position]]
        weight += sums[position, 0]
    for output in range(len(mean)):
        origin, total = targets[rows[0], output], 0.0  # measured from one of them, equal targets stay exact
        for position in range(len(rows)):
            total += sums[position, 0] * (targets[rows[position], output] - origin)
        mean[output] = origin + total / weight
        for position in range(len(rows)):
            residual = targets[rows[position], output] - mean[output]
            sums[position, 1 + output] = sums[position, 0] * residual
            scatter += sums[position, 1 + output] * residual
    return weight, scatter


@njit(inline="always")
def _partition(values: Array, threshold: float, rows: Array) -> int:
    """Move the rows at or under the threshold to the front, without a branch, and count them."""
    count = 0
    for position in range(len(rows)):
        row = rows[position]
        rows[position], rows[count] = rows[count], row
        count += values[row] <= threshold
    return count


@compiled(error_model="numpy")
def _grow(
    values: Array,
    ranks: Array,
    levels: Array,
    targets: Array,
    weights: Array,
    rule: int,
    max_features: int,
    max_depth: int,
    min_leaf: float,
    min_spread: float,
    state: int,
) -> tuple[Array, Array, Array, Array, Array]:
    n_features, n_rows = values.shape
    n_trees, n_outputs = len(weights), targets.shape[1]
    capacity = 2 * min(n_rows, 1 << min(max_depth, 40)) * n_trees
    roots = np.zeros(n_trees, np.uint32)
    feature, child = np.zeros(capacity, np.uint32), np.zeros(capacity, np.uint32)
    threshold, mean = np.zeros(capacity), np.zeros((capacity, n_outputs))

    width = 1 + n_outputs + (rule == DEVIATION)
    sums, bins, left = np.zeros((n_rows, width)), np.zeros((n_rows, width)), np.zeros(width)
    words, groups = np.zeros(n_rows // 64 + 1, np.int64), np.zeros(n_rows // 4096 + 1, np.int64)
    order, candidates = np.zeros(n_rows, np.uint32), np.zeros(n_features, np.uint32)
    starts, stops = np.zeros(2 * n_rows, np.int64), np.zeros(2 * n_rows, np.int64)
    for index in range(n_features):
        candidates[index] = index

    node = n_nodes = 0
    for tree in range(n_trees):
        root = roots[tree] = n_nodes
        n_nodes += 1
        stops[0] = 0
        for row in range(n_rows):
            order[stops[0]] = row
            stops[0] += weights[tree, row] > 0
        least_variance, depth, next_level = 0.0, 0, n_nodes

        while node < n_nodes:  # breadth first: the nodes themselves are the queue
            if node == next_level:
                depth, next_level = depth + 1, n_nodes
            start, stop = starts[node - root], stops[node - root]
            rows = order[start:stop]
            weight, scatter = _centre(targets, weights[tree], rows, mean[node], sums)
            if node == root:
                least_variance = min_spread**2 * scatter / weight
            if rule == DEVIATION:
                for position in range(len(rows)):
                    sums[position, 2] = sums[position, 1] ** 2 / sums[position, 0]

            best = negligible = 1e-12 * (np.sqrt(weight * scatter) if rule == DEVIATION else scatter)
            can_split = depth < max_depth and weight >= 2 * min_leaf and scatter > least_variance * weight
            for drawn in range(n_features if can_split else 0):
                if best > negligible and (drawn >= max_features or len(rows) == 2):  # two rows part one way only
                    break
                if rule != DEVIATION:
                    state, share = _draw(state)
                    pick = drawn + int(share * (n_features - drawn))
                    candidates[drawn], candidates[pick] = candidates[pick], candidates[drawn]
                tried = candidates[drawn]
                if rule == RANDOM:
                    state, share = _draw(state)
                    gain, cut = random_cut(values[tried], rows, sums, weight, min_leaf, share, left)
                else:
                    gain, below, above = best_cut(
                        ranks[tried], rows, sums, weight, scatter, rule, min_leaf, bins, words, groups, left
                    )
                    low, high = levels[tried, below], levels[tried, above]
                    cut = low / 2 + high / 2
                    cut = cut if cut < high else low  # neighbouring floats have nothing between them
                if gain > best * CLEARLY_MORE:
                    best, feature[node], threshold[node] = gain, tried, cut

            if best > negligible:
                middle = start + _partition(values[feature[node]], threshold[node], rows)
                child[node] = n_nodes
                starts[n_nodes - root], stops[n_nodes - root] = start, middle
                starts[n_nodes - root + 1], stops[n_nodes - root + 1] = middle, stop
                n_nodes += 2
            node += 1
    return roots, feature[:n_nodes], threshold[:n_nodes], child[:n_nodes], mean[:n_nodes]
