"""Decide which rows a method sees, and which labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ssl_core.errors import InputError
from ssl_core.evaluation.folds import Fold, FoldMaker, forward_folds, is_usable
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

    @property
    def folds(self) -> FoldMaker:
        """The groups and times of the rows in `train`."""
        return FoldMaker(self.groups, self.times).take(self.train)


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
    groups, times = (None if column is None else np.asarray(column) for column in (groups, times))
    maker, stratify = FoldMaker(groups, times), task == "classification"
    if len(known) < FEWEST_LABELS:
        raise InputError(
            f"Too few labels: {len(known)} of the {len(y)} rows have one, and judging a model takes {FEWEST_LABELS}. "
            "Fill in the target for more rows."
        )
    if ratio is None:
        train, X_train, y_train = np.arange(len(y)), X, y
        hidden = test = known[:0]
    else:
        rng = np.random.default_rng(seed)
        parts = _test_rows(maker, X, values, stratify, fold, rng if fold is None else seed)
        train, test = known[parts.train], known[parts.held_out]
        keeps_label = _choose_labeled(values[train].astype(int) if stratify else np.zeros(len(train), int), ratio, rng)
        hidden, X_train = train[~keeps_label], X.iloc[train]
        y_train = y.iloc[train].astype(object if stratify or y.dtype == object else float).where(keeps_label)
    split = Split(task, ratio, seed, X, y, train, X_train, y_train, hidden, test, groups, times)
    # Labels that cannot be judged are refused before any work is done.
    split.folds.require_split(X_train, np.where(y_train.notna(), values[train], np.nan), stratify=stratify, seed=seed)
    return split


def _test_rows(
    maker: FoldMaker, X: pd.DataFrame, y: Array, stratify: bool, fold: tuple[int, int] | None, seed: Any
) -> Fold:
    known = np.flatnonzero(~np.isnan(y))
    if fold is not None:
        number, n_folds = fold
        if len(folds := maker.require_split(X, y, stratify=stratify, n_folds=n_folds, seed=seed)) < n_folds:
            raise InputError(f"The labelled rows make {len(folds)} folds, not {n_folds}. Ask for fewer folds.")
        return folds[number]
    if maker.times is None:
        folds = maker.require_split(X, y, stratify=stratify, n_folds=round(1 / TEST_SHARE), seed=seed)
        return min(folds, key=lambda fold: abs(len(fold.held_out) - TEST_SHARE * len(known)))
    (latest,) = forward_folds(maker.units(X, known), maker.times[known], np.array([1 - TEST_SHARE]))
    if not is_usable(latest, y[known] if stratify else None):
        raise maker.too_few_to_hold_out(stratify)
    return latest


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
