"""The folds on which a method is judged, for a run and for scikit-learn's searches."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import BaseCrossValidator

from ssl_core.errors import InputError
from ssl_core.models.graph.weights import distinct_rows
from ssl_core.utils.arrays import Array

N_FOLDS = 5
FEWEST_TRAINING_ROWS = 2
FIRST_TRAINING_SHARE = 0.4


@dataclass(frozen=True)
class Fold:
    """Positions among the labelled rows. In time order, the later rows are in neither part."""

    train: Array
    held_out: Array


@dataclass(frozen=True)
class FoldMaker:
    """Holds labels out, for the run's validation and for every validation inside a method.

    Attributes
    ----------
    groups : (n_rows,) rows that share a value stay together. Copies of a row always do.
    times : (n_rows,) if given, each fold trains on earlier labels and holds out later ones.
    """

    groups: Array | None = None
    times: Array | None = None

    def take(self, rows: Array) -> FoldMaker:
        """The maker for these rows alone."""
        return FoldMaker(*(None if column is None else column[rows] for column in (self.groups, self.times)))

    def split(self, X: Any, y: Array, *, stratify: bool, n_folds: int = N_FOLDS, seed: int | None = 0) -> list[Fold]:
        """Up to `n_folds` folds of the rows whose `y` is not NaN. With very few labels there may be none.

        A label is held out once at most, and a fold may leave some labels out of both of its parts. With `stratify`,
        `y` holds class codes.
        """
        labeled = np.flatnonzero(~np.isnan(y))
        own, classes = self.take(labeled), y[labeled].astype(int) if stratify else None
        units = inseparable_units(X[labeled], own.groups)
        if own.times is None:
            folds = dealt_folds(units, classes, n_folds, np.random.default_rng(seed))
        else:
            folds = forward_folds(units, time_ranks(own.times), np.linspace(FIRST_TRAINING_SHARE, 1, n_folds + 1))
        return [fold for fold in folds if is_usable(fold, classes)]


def inseparable_units(X: Any, groups: Any) -> Array:
    """A code for each row, shared by duplicates and by the rows of a group."""
    n = X.shape[0]
    if isinstance(X, pd.DataFrame):
        units = pd.factorize(pd.util.hash_pandas_object(X, index=False))[0]
    else:
        units = distinct_rows(X)[0]
    if units.max() + 1 < min(N_FOLDS, n / 2):
        units = np.arange(n)  # features with so few values make rows equal by chance, as new rows will be
    if groups is None:
        return units
    codes = pd.factorize(np.asarray(groups))[0]
    known = codes >= 0
    links = sparse.coo_array((np.ones(known.sum()), (units[known], n + codes[known])), shape=(2 * n, 2 * n))
    return pd.factorize(connected_components(links, directed=False)[1][units])[0]


def dealt_folds(units: Array, classes: Array | None, n_folds: int, rng: np.random.Generator) -> list[Fold]:
    """Deal the units out like cards, class by class. No fold takes the last row of a class out of training."""
    sizes = np.bincount(units)
    suits = np.zeros(len(sizes), dtype=int)
    if classes is not None:
        suits[units] = classes
    order = np.lexsort((rng.random(len(sizes)), -sizes, suits))
    hands = (np.argsort(order) % n_folds)[units]
    folds = []
    for hand in range(n_folds):
        held_out = hands == hand
        if classes is not None:
            held_out &= ~np.isin(units, units[~np.isin(classes, classes[~held_out])])
        folds.append(Fold(np.flatnonzero(~held_out), np.flatnonzero(held_out)))
    return folds


def make_folds(
    X: Any, classes: Array | None, groups: Any, times: Any, seed: int | None, n_folds: int = N_FOLDS
) -> list[Fold]:
    """Up to `n_folds` folds of labelled rows. `classes` holds their codes, or is None for a measurement."""
    units = inseparable_units(X, groups)
    if times is None:
        folds = dealt_folds(units, classes, n_folds, np.random.default_rng(seed))
    else:
        folds = forward_folds(units, time_ranks(times), np.linspace(FIRST_TRAINING_SHARE, 1, n_folds + 1))
    folds = [fold for fold in folds if is_usable(fold, classes)]
    if sum(len(fold.held_out) for fold in folds) < 2:
        raise too_few_to_hold_out(classes is not None, groups is not None, times is not None)
    return folds


def forward_folds(units: Array, times: Array, shares: Array) -> list[Fold]:
    """Hold out each period between two quantiles of time, and train on what came before it."""
    edges = np.quantile(times, shares, method="inverted_cdf")
    folds = []
    for start, end in pairwise(edges):
        held_out = (start < times) & (times <= end)
        train = (times <= start) & ~np.isin(units, units[held_out])
        folds.append(Fold(np.flatnonzero(train), np.flatnonzero(held_out)))
    return folds


def time_ranks(times: Any) -> Array:
    """Dates or numbers as integers in the same order."""
    column = pd.Series(times).infer_objects()
    if not (pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column)):
        column = pd.to_datetime(column, errors="coerce", format="ISO8601", utc=True)
    if n_unknown := column.isna().sum():
        raise InputError(
            f"The time column has no date or number in {n_unknown} of the labelled rows. "
            "Fill them in, with dates such as 2024-03-31, or choose another column."
        )
    return pd.factorize(column, sort=True)[0]


def is_usable(fold: Fold, classes: Array | None) -> bool:
    """Whether there is something to score, and enough to learn from."""
    enough_rows = len(fold.held_out) > 0 and len(fold.train) >= FEWEST_TRAINING_ROWS
    return enough_rows and (classes is None or len(np.unique(classes[fold.train])) > 1)


def too_few_to_hold_out(classes: bool, groups: bool, times: bool) -> InputError:
    needs = {"of each class": classes, "from other groups": groups, "from other times": times}
    wanted = " ".join(need for need, applies in needs.items() if applies) or "that differ from one another"
    return InputError(f"Too few labelled rows can be held out to judge the model. Label more rows {wanted}.")


class LabeledKFold(BaseCrossValidator):
    """K-fold cross-validation for partly labelled data.

    Only labelled rows are held out, and every fold trains on all the unlabelled ones. Duplicate rows stay in
    one fold, as do the rows that share a value of the `groups` given to `split`.

    Parameters
    ----------
    n_splits : the number of folds. There are fewer if the labels do not go round.
    stratify : whether `y` holds classes, which are then spread evenly and never leave training altogether.
        By default it does unless it is numeric with fractions or with more distinct values than repeats.
    times : (n_rows,) dates or numbers. Each fold then trains on earlier labels and is scored on later ones.
    random_state : the seed of the shuffle.

    Examples
    --------
    >>> X, y = np.arange(6.0).reshape(-1, 1), [0.5, 1.5, None, None, 4.5, 5.5]
    >>> [(train.tolist(), test.tolist()) for train, test in LabeledKFold(2).split(X, y)]
    [([0, 2, 3, 4], [1, 5]), ([1, 2, 3, 5], [0, 4])]
    """

    def __init__(
        self, n_splits: int = N_FOLDS, *, stratify: bool | None = None, times: Any = None, random_state: int | None = 0
    ) -> None:
        self.n_splits = n_splits
        self.stratify = stratify
        self.times = times
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """Yield the indices of each fold's training rows, unlabelled ones included, and of its held-out rows."""
        if y is None or self.n_splits < 2:
            raise InputError("LabeledKFold needs y, to tell which rows are labelled, and n_splits of 2 or more.")
        labels = pd.Series(np.asarray(y, dtype=object).ravel())
        labeled, unlabeled = np.flatnonzero(labels.notna()), np.flatnonzero(labels.isna())
        given = labels.dropna().infer_objects()
        stratify = _look_like_classes(given) if self.stratify is None else self.stratify
        folds = make_folds(
            sparse.csr_array(X, dtype=float)[labeled] if sparse.issparse(X) else pd.DataFrame(X).iloc[labeled],
            pd.factorize(given)[0] if stratify else None,
            None if groups is None else np.asarray(groups)[labeled],
            None if self.times is None else np.asarray(self.times)[labeled],
            self.random_state,
            self.n_splits,
        )
        for fold in folds:
            yield np.union1d(labeled[fold.train], unlabeled), labeled[fold.held_out]

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds that `split` yields."""
        return self.n_splits if y is None else sum(1 for _ in self.split(X, y, groups))


def _look_like_classes(labels: pd.Series) -> bool:
    if not pd.api.types.is_numeric_dtype(labels):
        return True
    return bool((labels % 1 == 0).all()) and labels.nunique() <= len(labels) / 2
