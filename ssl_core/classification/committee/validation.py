"""Cross-validate members on the real labels."""

import numpy as np

from ssl_core.classification.committee.member import Member
from ssl_core.evaluation.folds import dealt_folds, inseparable_units
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced

MOST_HELD_OUT = 3000


def assign_folds(X: Matrix, labels: Array, n_folds: int, seed: int) -> Array:
    """Each labelled row's fold, or -1 for the last row of a class and for the surplus of a long table."""
    units = inseparable_units(X, None)
    folds = np.full(len(labels), -1)
    for number, fold in enumerate(dealt_folds(units, labels, n_folds, np.random.default_rng(seed))):
        folds[fold.held_out] = number
    judged = (folds >= 0) & np.isin(units, units[evenly_spaced(len(units), MOST_HELD_OUT)])
    folds[judged], folds[~judged] = np.unique(folds[judged], return_inverse=True)[1], -1
    return folds


def training_subsets(folds: Array) -> Array:
    """(n_folds, n_labeled) masks of the rows outside each fold. With no fold at all, one mask of every row."""
    return folds != np.arange(max(folds.max(), 0) + 1)[:, None]


def held_out_shares(member: Member, X: Matrix, folds: Array) -> Array:
    """For each row that has a fold, the shares from the head that did not see it."""
    rows = np.flatnonzero(folds >= 0)
    return member.by_head(X[rows if len(rows) else [0]])[folds[rows], np.arange(len(rows))]
