"""The folds on which a method is judged, for a run and for scikit-learn's searches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import BaseCrossValidator

from ssl_core.errors import InputError
from ssl_core.models.graph.weights import distinct_rows
from ssl_core.utils.arrays import Array
lazy from ssl_core.io.frames import as_pandas, is_frame

N_FOLDS = 5
FEWEST_TRAINING_ROWS = FEWEST_HELD_OUT_ROWS = 2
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
    groups : (n_rows,) rows that share a value stay together. A blank value is no group.
    times : (n_rows,) if given, each fold trains on earlier labels and holds out later ones.
    neighborhoods : (n_rows,) rows that share a value go to different folds, so that each has the others to learn from.
    horizons : how far ahead of its fold's training labels a held-out label should lie, as a sample to draw from.
    copies_together : whether copies of a row count as a group.
    reason : a sentence for the user on how labels are held out, and why.
    """

    groups: Array | None = None
    times: Array | None = None
    neighborhoods: Array | None = None
    horizons: tuple[float, ...] = (0.0,)
    copies_together: bool = True
    reason: str = "Labels were held out at random."

    @property
    def is_random(self) -> bool:
        return self.groups is None and self.times is None

    def take(self, rows: Array) -> FoldMaker:
        """The maker for these rows alone."""
        by_row = {name: getattr(self, name) for name in ("groups", "times", "neighborhoods")}
        return replace(self, **{name: column[rows] for name, column in by_row.items() if column is not None})

    def split(self, X: Any, y: Array, *, stratify: bool, n_folds: int = N_FOLDS, seed: int | None = 0) -> list[Fold]:
        """Up to `n_folds` folds of the rows whose `y` is not NaN. With very few labels there may be none.

        A label is held out once at most, and a fold may leave some labels out of both of its parts. With `stratify`,
        `y` holds class codes.
        """
        labeled, rng = np.flatnonzero(~np.isnan(y)), np.random.default_rng(seed)
        own, classes = self.take(labeled), y[labeled].astype(int) if stratify else None
        units = self.units(X, labeled)
        if own.times is None:
            folds = _dealt_folds(units, classes, own.neighborhoods, n_folds, rng)
        else:
            shares = np.linspace(FIRST_TRAINING_SHARE, 1, n_folds + 1)[:-1]
            folds = forward_folds(units, own.times, shares, rng.choice(self.horizons, len(units)))
        return [fold for fold in folds if is_usable(fold, classes)]

    def require_split(
        self, X: Any, y: Array, *, stratify: bool, n_folds: int = N_FOLDS, seed: int | None = 0
    ) -> list[Fold]:
        """As `split`, but labels that cannot be judged are refused."""
        folds = self.split(X, y, stratify=stratify, n_folds=n_folds, seed=seed)
        if sum(len(fold.held_out) for fold in folds) < FEWEST_HELD_OUT_ROWS:
            raise self.too_few_to_hold_out(stratify)
        return folds

    def units(self, X: Any, rows: Array) -> Array:
        """A code for each of `rows`, shared by those that are no independent evidence: copies, and a group's rows."""
        n = len(rows)
        units = copy_codes(X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows])
        # Features with very few values make rows equal by chance, as new rows will be.
        if not self.copies_together or units.max() + 1 < min(N_FOLDS, n / 2):
            units = np.arange(n)
        if self.groups is None:
            return units
        codes = pd.factorize(self.groups[rows])[0]
        return pd.factorize(components(units[codes >= 0], n + codes[codes >= 0], 2 * n)[units])[0]

    def too_few_to_hold_out(self, classes: bool) -> InputError:
        needs = {"of each class": classes, "from other groups": self.groups is not None}
        needs["from other times"] = self.times is not None
        wanted = " ".join(need for need, applies in needs.items() if applies) or "that differ from one another"
        return InputError(f"Too few labelled rows can be held out to judge the model. Label more rows {wanted}.")


def copy_codes(X: Any) -> Array:
    """A code for each row of a frame or a matrix, which its copies share."""
    if not isinstance(X, pd.DataFrame):
        return distinct_rows(X)[0]
    hashable = X.astype({name: str for name, dtype in X.dtypes.items() if dtype == "object"})
    return pd.factorize(pd.util.hash_pandas_object(hashable, index=False))[0]


def components(first: Array, second: Array, n_nodes: int) -> Array:
    """A code for each node, shared by those that these pairs connect."""
    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(n_nodes, n_nodes))
    return connected_components(links, directed=False)[1]


def _dealt_folds(
    units: Array, classes: Array | None, neighborhoods: Array | None, n_folds: int, rng: np.random.Generator
) -> list[Fold]:
    """Deal the units out like cards, class by class. No fold takes the last row of a class out of training."""
    sizes = np.bincount(units)
    suits, runs = np.zeros((2, len(sizes)))
    if classes is not None:
        suits[units] = classes
    if neighborhoods is not None:
        runs[units] = rng.random(len(units))[pd.factorize(neighborhoods)[0]]
    order = np.lexsort((rng.random(len(sizes)), -sizes, runs, suits))
    hands = (np.argsort(order) % n_folds)[units]
    folds = []
    for hand in range(n_folds):
        held_out = hands == hand
        if classes is not None:
            held_out &= ~np.isin(units, units[~np.isin(classes, classes[~held_out])])
        folds.append(Fold(np.flatnonzero(~held_out), np.flatnonzero(held_out)))
    return folds


def forward_folds(units: Array, times: Any, shares: Array, horizons: Array | float = 0.0) -> list[Fold]:
    """Train up to each of these quantiles of time. A later label goes to the fold that it follows by its horizon."""
    moments = as_numbers(times)
    if n_unknown := np.isnan(moments).sum():
        raise InputError(
            f"The time column has no date or number in {n_unknown} of the labelled rows. "
            "Fill them in, with dates such as 2024-03-31, or choose another column."
        )
    origins = np.unique(np.quantile(moments, shares, method="inverted_cdf"))
    leads = moments - origins[:, None]
    chosen = np.where(leads > 0, np.abs(leads - horizons), np.inf).argmin(axis=0)
    folds = []
    for number, lead in enumerate(leads):
        held_out = (chosen == number) & (lead > 0)
        folds.append(Fold(np.flatnonzero((lead <= 0) & ~np.isin(units, units[held_out])), np.flatnonzero(held_out)))
    return folds


def as_numbers(times: Any) -> Array:
    """Dates or numbers as floats, with NaN for anything else."""
    column = pd.Series(times).infer_objects()
    if column.dtype.kind not in "biufm":
        column = pd.to_datetime(column, errors="coerce", format="ISO8601", utc=True) - pd.Timestamp(0, tz="UTC")
    return (column.dt.total_seconds() if column.dtype.kind == "m" else column).to_numpy(np.float64, na_value=np.nan)


def is_usable(fold: Fold, classes: Array | None) -> bool:
    """Whether there is something to score, and enough to learn from."""
    enough_rows = len(fold.held_out) > 0 and len(fold.train) >= FEWEST_TRAINING_ROWS
    return enough_rows and (classes is None or len(np.unique(classes[fold.train])) > 1)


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

    __metadata_request__split: ClassVar = {"groups": True}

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
        groups, times = (None if column is None else np.asarray(column) for column in (groups, self.times))
        folds = FoldMaker(groups, times).require_split(
            sparse.csr_array(X, dtype=float)
            if sparse.issparse(X)
            else pd.DataFrame(as_pandas(X) if is_frame(X) else X),
            np.where(labels.notna(), pd.factorize(labels)[0], np.nan),
            stratify=stratify,
            n_folds=self.n_splits,
            seed=self.random_state,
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
