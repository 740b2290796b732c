"""Random forests, for measurements and for one-hot classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ssl_core.loop import Model, derive_seed
from ssl_core.models.trees.growing import Columns, grow_trees
from ssl_core.models.trees.structure import CACHED_ROWS, Trees
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import map_rows, thread_map

TREES_PER_TASK = 17
"""Fixed, so that the forest is the same on any number of cores."""


@stored("forest")
@dataclass(frozen=True)
class Forest(Model):
    """The mean of its trees: a value for each row or, with several outputs, a row of them."""

    trees: Trees

    def predict(self, X: Array) -> Array:
        answers = map_rows(self.trees.average, X, block=2 * CACHED_ROWS)
        return answers[:, 0] if answers.shape[1] == 1 else answers


def grow_forest(
    X: Array, y: Array, *, n_trees: int = 100, row_weights: Array | None = None, seed: int | None = 0, **limits: Any
) -> Forest:
    """A forest on `y` of shape (n_rows,) or (n_rows, n_outputs), with the `limits` that `grow_trees` takes.

    Each tree's bootstrap sample is drawn by the `row_weights`, since a leaf of one row would ignore its weight.
    """
    columns, targets, n_rows = Columns.of(X), y.reshape(len(y), -1), len(y)
    chances = None if row_weights is None or not np.ptp(row_weights) else row_weights / row_weights.sum()

    def grow(first: int) -> Trees:
        rng, n_own = np.random.default_rng(derive_seed(seed, first)), min(TREES_PER_TASK, n_trees - first)
        draws = rng.choice(n_rows, (n_own, n_rows), p=chances) + n_rows * np.arange(n_own)[:, None]
        counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        return grow_trees(columns, targets, counts, seed=int(rng.integers(2**63)), **limits)

    return Forest(Trees.join(thread_map(grow, range(0, n_trees, TREES_PER_TASK))))
