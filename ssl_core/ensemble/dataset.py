"""The labelled rows as a member learns from them, with the folds that validate it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ssl_core.models.graph.weights import distinct_rows
from ssl_core.preprocessing.features import Features
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced

MERGED_FOLDS, LEAST_KEPT_BY_MERGING = 5, 0.65
FEWEST_DISTINCT_ROWS = 10


@dataclass(frozen=True)
class Dataset:
    """A learner makes one fit for each row of `train`.

    Attributes
    ----------
    X : (n_rows, n_features) in the member's representation.
    y : (n_rows,) a measurement of mean 0 and deviation 1, or (n_rows, n_classes) one-hot.
    weights : (n_rows,) how much each label counts: about 1, and less for one of several replicates.
    train, held_out : (n_folds, n_rows) masks. A row may be in neither, and repeated folds hold it out several times.
    groups : (n_rows,) a code for each cluster of rows that the folds keep together, or None.
    replicates : (n_rows,) a code that the repeats of one measurement share.
    features : what the table's own columns stand for.
    zero : where a measurement of 0 lies on the scale of `y`.
    unlabeled : a sample of the unlabelled rows in the same representation, for a member that learns from them.
    """

    X: Matrix
    y: Array
    weights: Array
    train: Array
    held_out: Array
    groups: Array | None
    replicates: Array
    features: Features
    seed: int
    zero: float = 0.0
    unlabeled: Matrix | None = None

    @property
    def fold_weights(self) -> Array:
        """(n_folds, n_rows) with 0 for the rows that a fit must not see."""
        return self.train * self.weights

    def distinct(self, rows: Array) -> tuple[Array, Array]:
        """For tuning: the first of these rows from each set of replicates, and the weight of that whole set."""
        rows = rows[np.sort(np.unique(self.replicates[rows], return_index=True)[1])]
        return rows, np.bincount(self.replicates, self.weights)[self.replicates[rows]]

    def whole(self) -> Self:
        """For the final model: one fit, on every row."""
        everything = np.ones((1, len(self.y)), bool)
        return replace(self, train=everything, held_out=~everything)

    def merged(self, n_folds: int = MERGED_FOLDS) -> tuple[Self, Array]:
        """Fewer folds for costly work, and the one that stands in for each of ours. It sees no more than ours does.

        Folds stay apart if merging would take away much of their training, as it does when they run forward in time.
        """
        stand_ins = np.arange(len(self.train)) % n_folds
        merging = [stand_ins == number for number in np.unique(stand_ins)]
        train = np.array([self.train[folds].all(axis=0) for folds in merging])
        if (train.sum(axis=1)[stand_ins] < LEAST_KEPT_BY_MERGING * self.train.sum(axis=1)).any():
            return self, np.arange(len(self.train))
        held_out = np.array([self.held_out[folds].any(axis=0) for folds in merging])
        return replace(self, train=train, held_out=held_out), stand_ins

    def at_most(self, n_rows: int) -> Self:
        """An even sample of the rows, which bounds a learner's cost."""
        if len(self.y) <= n_rows:
            return self
        rows = evenly_spaced(len(self.y), n_rows)
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in ("X", "y", "weights", "replicates")},
            train=self.train[:, rows],
            held_out=self.held_out[:, rows],
            groups=None if self.groups is None else self.groups[rows],
        )


def find_replicates(X: Matrix, y: Array, groups: Array | None) -> Array:
    """A code for each row, shared within a group, or among copies, whose labels are all equal.

    They are one measurement. Counted apart, they would pass for a lack of noise.
    """
    codes = np.arange(len(y))
    for clusters in [distinct_rows(X)[0], *([] if groups is None else [groups])]:
        _, first, cluster = np.unique(clusters, return_index=True, return_inverse=True)
        merged = np.where(np.bincount(cluster, y != y[first][cluster])[cluster] > 0, codes, codes[first][cluster])
        if len(np.unique(merged)) >= FEWEST_DISTINCT_ROWS:
            codes = merged
    return codes
