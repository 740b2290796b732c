"""Decide which rows a method sees, and which labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ssl_core.errors import InputError
from ssl_core.evaluation.folds import (
    Fold,
    dealt_folds,
    forward_folds,
    inseparable_units,
    is_usable,
    make_folds,
    time_ranks,
    too_few_to_hold_out,
)
from ssl_core.preprocessing.targets import class_target, regression_target
from ssl_core.registry import Task
from ssl_core.utils.arrays import Array

FEWEST_LABELS = 5
TEST_SHARE = 0.25


@dataclass(frozen=True)
class Split:
    """The role of each input row. Rows are named by position, in ascending order.

    Attributes
    ----------
    X, truth : every input row, with every label. Only scoring may read `truth`.
    train : the rows that the method sees.
    X_train, y_train : those rows, with only the labels that it may see.
    hidden : the rows of `train` whose label is withheld. Empty without a ratio.
    test : the labelled rows that the method never sees. Empty without a ratio.
    groups, times : a value for every input row, or None.
    """

    task: Task
    ratio: float | None
    seed: int
    X: pd.DataFrame
    truth: pd.Series
    train: Array
    X_train: pd.DataFrame
    y_train: pd.Series
    hidden: Array
    test: Array
    groups: Array | None
    times: Array | None

    @property
    def given(self) -> Array:
        """The rows whose label the method sees."""
        return self.train[self.y_train.notna().to_numpy()]

    @property
    def unseen(self) -> Array:
        """The test rows, and the blank rows that stay out of an experiment."""
        return np.setdiff1d(np.arange(len(self.X)), self.train, assume_unique=True)

    def groups_of(self, rows: Array) -> Array | None:
        return None if self.groups is None else self.groups[rows]

    def times_of(self, rows: Array) -> Array | None:
        return None if self.times is None else self.times[rows]


def split_by_ratio(
    X: pd.DataFrame,
    y: pd.Series,
    task: Task,
    ratio: float | None,
    seed: int,
    groups: pd.Series | Array | None = None,
    times: pd.Series | Array | None = None,
    fold: tuple[int, int] | None = None,
) -> Split:
    """Without a ratio, train on every row. With one, run an experiment on the rows that have a label.

    A quarter of those are held out for testing: whole groups, the latest rows, or some of each class.
    A share `ratio` of the rest keep their label, in proportion to the classes, and the others' labels are hidden.
    With `fold`, as (number from 0, how many), the test rows are that fold instead of a quarter.
    """
    values = (class_target(y) if task == "classification" else regression_target(y)).values
    known = np.flatnonzero(~np.isnan(values))
    codes = np.nan_to_num(values).astype(int) if task == "classification" else None
    groups, times = (None if column is None else np.asarray(column) for column in (groups, times))

    def describe(rows: Array) -> tuple[pd.DataFrame, Array | None, Array | None, Array | None]:
        return X.iloc[rows], *(None if column is None else column[rows] for column in (codes, groups, times))  # type: ignore[return-value]

    if len(known) < FEWEST_LABELS:
        raise InputError(
            f"Too few labels: {len(known)} of the {len(y)} rows have one, and judging a model takes {FEWEST_LABELS}. "
            "Fill in the target for more rows."
        )
    if ratio is None:
        train, given, X_train, y_train = np.arange(len(y)), known, X, y
        hidden = test = known[:0]
    else:
        rng = np.random.default_rng(seed)
        parts = _test_quarter(*describe(known), rng) if fold is None else _test_fold(*describe(known), seed, *fold)
        train, test = known[parts.train], known[parts.held_out]
        keeps_label = _choose_labeled(np.zeros(len(train), int) if codes is None else codes[train], ratio, rng)
        given, hidden = train[keeps_label], train[~keeps_label]
        X_train = X.iloc[train]
        y_train = y.iloc[train].astype(float if codes is None else object).where(keeps_label)
    make_folds(*describe(given), seed)  # refuses labels that cannot be judged, before any work is done
    return Split(task, ratio, seed, X, y, train, X_train, y_train, hidden, test, groups, times)


def _test_quarter(
    X: pd.DataFrame, classes: Array | None, groups: Array | None, times: Array | None, rng: np.random.Generator
) -> Fold:
    units = inseparable_units(X, groups)
    if times is None:
        folds = dealt_folds(units, classes, round(1 / TEST_SHARE), rng)
    else:
        folds = forward_folds(units, time_ranks(times), np.array([1 - TEST_SHARE, 1]))
    usable = [fold for fold in folds if is_usable(fold, classes)]
    if not usable:
        raise too_few_to_hold_out(classes is not None, groups is not None, times is not None)
    return min(usable, key=lambda fold: abs(len(fold.held_out) - TEST_SHARE * len(units)))


def _test_fold(
    X: pd.DataFrame, classes: Array | None, groups: Array | None, times: Array | None, seed: int, number: int, of: int
) -> Fold:
    folds = make_folds(X, classes, groups, times, seed, of)
    if len(folds) < of:
        raise InputError(f"The labelled rows make {len(folds)} folds, not {of}. Ask for fewer folds.")
    return folds[number]


def _choose_labeled(strata: Array, ratio: float, rng: np.random.Generator) -> Array:
    """A mask of a share of the rows, with each stratum in proportion and none left out."""
    if not 0 < ratio <= 1:
        raise InputError(f"The ratio is the share of rows that keep their label, so it cannot be {ratio}. Try 0.1.")
    wanted = max(round(ratio * len(strata)), len(np.unique(strata)))
    if wanted < FEWEST_LABELS:
        raise InputError(
            f"Too few labels: a ratio of {ratio:g} leaves {wanted} of {len(strata)} training rows labelled, "
            f"and judging a model takes {FEWEST_LABELS}. Raise the ratio, or label more rows."
        )
    shuffled = rng.permutation(len(strata))
    turn = pd.Series(strata[shuffled]).groupby(strata[shuffled]).cumcount().to_numpy()
    priority = np.where(turn == 0, 0, (turn + 0.5) / np.bincount(strata)[strata[shuffled]])
    chosen = np.zeros(len(strata), dtype=bool)
    chosen[shuffled[np.argsort(priority, kind="stable")[:wanted]]] = True
    return chosen
