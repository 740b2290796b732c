"""Learners made of trees, which find the steps and thresholds that a smooth function blurs."""

from dataclasses import replace

import numpy as np

from ssl_core.ensemble.dataset import Dataset
from ssl_core.ensemble.learner import Fits, Tuned, mean_of
from ssl_core.ensemble.regressors import Interpolated
from ssl_core.loop import Model, derive_seed
from ssl_core.models.trees.forests import Forest
from ssl_core.models.trees.growing import Columns, grow_trees
from ssl_core.models.trees.splitting import RANDOM
from ssl_core.models.trees.structure import Trees
from ssl_core.regression.m5 import M5Regressor
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import thread_map

N_TREES, TREES_PER_TASK, FEATURE_SHARE, MOST_FEATURES_DRAWN = 200, 20, 0.4, 100
MOST_LEAVES, MOST_TREE_ROWS, MOST_CELLS = 4000, 2_000_000, 20_000_000
RATE, ROUNDS, BOOSTING_ROW_SHARE, MOST_BOOSTING_ROWS, MOST_BOOSTING_FEATURES = 0.07, 120, 0.6, 10_000, 50
MODEL_TREES, MODEL_TREES_A_FOLD, BAG_SHARE, MOST_BAG_CELLS = 16, 4, 0.8, 400_000
LEAF_REACH = 0.1
"""How far beyond the labels a model tree may answer, as a share of their range. A few rows can tilt a leaf steeply."""


class ExtraTrees:
    """Extremely randomised trees (Geurts, Ernst and Wehenkel 2006). A long table has fewer, with larger leaves."""

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        data = data.at_most(MOST_CELLS // data.X.shape[1])
        (n_rows, n_features), n_folds = data.X.shape, len(data.train)
        columns, weights = Columns.of(data.X), data.fold_weights
        wanted = max(N_TREES, TREES_PER_TASK * n_folds)
        fold_of_tree = np.arange(np.clip(MOST_TREE_ROWS // n_rows, 2 * TREES_PER_TASK, wanted)) % n_folds

        def grow(first: int) -> Trees:
            return grow_trees(
                columns,
                data.y.reshape(n_rows, -1),
                weights[fold_of_tree[first : first + TREES_PER_TASK]],
                rule=RANDOM,
                max_features=int(np.clip(FEATURE_SHARE * n_features, np.sqrt(n_features), MOST_FEATURES_DRAWN)),
                min_leaf=n_rows / MOST_LEAVES / 2,
                seed=derive_seed(data.seed, first),
            )

        trees = Trees.join(thread_map(grow, range(0, len(fold_of_tree), TREES_PER_TASK)))
        return Fits([Forest(replace(trees, roots=trees.roots[fold::n_folds].copy())) for fold in range(n_folds)])


class Boosting:
    """Stochastic gradient boosting of the squared error (Friedman 2002). More labels buy more and deeper trees."""

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        columns, (merged, stand_ins) = Columns.of(data.X), data.merged()
        models = thread_map(lambda fold: _boost(merged, columns, fold), range(len(merged.train)))
        return Fits([models[fold] for fold in stand_ins])


class ModelTrees:
    """Bagged M5 trees, for targets that follow one linear rule here and another there."""

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        merged, stand_ins = data.merged()
        n_trees = MODEL_TREES if len(data.train) == 1 else MODEL_TREES_A_FOLD

        def fit_fold(fold: int) -> Model:
            random, seen = np.random.default_rng([data.seed, fold]), np.flatnonzero(merged.train[fold])
            size = int(np.ceil(min(BAG_SHARE * len(seen), MOST_BAG_CELLS / data.X.shape[1])))
            chances = data.weights[seen] / data.weights[seen].sum()
            bags = [random.choice(seen, size, replace=False, p=chances) for _ in range(n_trees)]
            return mean_of(thread_map(lambda bag: _model_tree(data.X[bag], data.y[bag]), bags))

        models = thread_map(fit_fold, range(len(merged.train)))
        return Fits([models[fold] for fold in stand_ins])


def _boost(data: Dataset, columns: Columns, fold: int) -> Forest:
    """Trees whose mean is the boosted sum, as a forest's is."""
    random, (n_rows, n_features), seen = np.random.default_rng([data.seed, fold]), data.X.shape, data.train[fold]
    growth = max(0.0, np.log2(n_rows / 300))
    n_rounds, depth = int(ROUNDS * (1 + growth / 4)), 4 + int(growth / 2)
    share = min(BOOSTING_ROW_SHARE, MOST_BOOSTING_ROWS / seen.sum())
    start = np.average(data.y[seen], weights=data.weights[seen])
    answers, trees = np.full(n_rows, start), []
    for _ in range(n_rounds):
        drawn = seen & (random.random(n_rows) < share)
        tree = grow_trees(
            columns,
            (data.y - answers)[:, None],
            (drawn if drawn.any() else seen)[None] * data.weights,
            max_features=min(int(np.ceil(FEATURE_SHARE * n_features)), MOST_BOOSTING_FEATURES),
            max_depth=depth,
            min_leaf=3,
            seed=int(random.integers(2**63)),
        )
        answers += RATE * tree.mean[tree.leaves(data.X), 0]
        tree.mean[:] = start + n_rounds * RATE * tree.mean
        trees.append(tree)
    return Forest(Trees.join(trees))


def _model_tree(X: Array, y: Array) -> Model:
    tree = M5Regressor().learn(X, y)
    if len(tree.counts) == 1:  # one equation for all rows may be trusted to extrapolate
        return tree
    limits = np.array([y.min() - LEAF_REACH * np.ptp(y), y.max() + LEAF_REACH * np.ptp(y)])
    return Interpolated(tree, limits, limits)
