"""Which of the table's columns a model relies on: shuffle each among held-out rows, and see the loss rise."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from ssl_core.preprocessing.features import Features
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced

MOST_COLUMNS = 24
ROWS_PER_COLUMN = 60
SCREENING_ROWS = 2000


def candidate_columns(X: Matrix, truth: Array, has_classes: bool, features: Features) -> dict[str, Array]:
    """Table columns, each with a mask of its features. Of a wide table, those most related to the labels."""
    codes, names = pd.factorize(np.array(features.sources, dtype=object))
    kept = np.arange(len(names))
    if len(names) > MOST_COLUMNS:
        rows = evenly_spaced(len(truth), SCREENING_ROWS)
        bins = truth[rows] if has_classes else pd.Series(truth[rows]).rank(pct=True).mul(4).apply(np.ceil).to_numpy()
        relevance = pd.Series(_explained_shares(X[rows], bins)).groupby(codes).max().to_numpy()
        kept = np.argsort(-relevance, kind="stable")[:MOST_COLUMNS]
    return {names[column]: codes == column for column in kept}


def shuffling_losses(
    predict: Callable[[Matrix], Array], X: Matrix, truth: Array, donors: Matrix, columns: dict[str, Array]
) -> Array:
    """For each column, the rise in squared error (the Brier score, for classes) when it comes from other rows."""
    rng = np.random.default_rng(0)
    rows = np.resize(rng.permutation(len(truth)), ROWS_PER_COLUMN)
    own, others = X[rows], donors[rng.integers(donors.shape[0], size=len(rows))]
    variants = [own, *(own * ~mask + others * mask for mask in columns.values())]
    answers = predict(sparse.vstack(variants, format="csr") if sparse.issparse(X) else np.concatenate(variants))
    wanted = truth[rows, None] if answers.ndim == 1 else truth[rows, None] == np.arange(answers.shape[1])
    loss = ((answers.reshape(len(variants), len(rows), -1) - wanted) ** 2).sum(axis=2).mean(axis=1)
    return loss[1:] - loss[0]


def _explained_shares(X: Matrix, bins: Array) -> Array:
    """The share of each feature's variance that lies between the bins."""
    membership = (bins == np.unique(bins)[:, None]).astype(np.float64)
    sizes, mean = membership.sum(axis=1), X.mean(axis=0)
    between = sizes @ (membership @ X / sizes[:, None] - mean) ** 2 / len(bins)
    total = (X * X).mean(axis=0) - mean**2
    return np.divide(between, total, out=np.zeros_like(total), where=total > 1e-12 * mean**2)
