"""Deal labelled rows into folds, with classes spread evenly and replicates together."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ssl_core.features import Array
from ssl_core.graph.weights import distinct_rows

N_FOLDS = 5


@dataclass(frozen=True)
class Fold:
    """Positions among the labelled rows. In time order, the later rows are in neither part."""

    train: Array
    held_out: Array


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
