"""Decide which features make up each of two views."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from sklearn.utils.extmath import safe_sparse_dot

from ssl_core.errors import InputError
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import Scaling, column_variances, fit_scaling
from ssl_core.utils.arrays import Array, Matrix

type ViewIndices = Sequence[Sequence[int]]
type Split = Literal["independent", "random"]

MOST_ROWS_COMPARED = 5000
MOST_FEATURES_COMPARED = 1000
LISTED_COLUMNS = 12
FEWEST_WORDS, MOST_WORD_DENSITY = 50, 0.3


@stored("views")
@dataclass(frozen=True)
class Views:
    """Two arrays of feature indices, and a sentence on how they were chosen."""

    columns: tuple[Array, ...]
    origin: str

    def describe(self, features: Features) -> str:
        lists = []
        for number, columns in enumerate(self.columns, start=1):
            sources = list(dict.fromkeys(features.sources[column] for column in columns))
            more = f" and {len(sources) - LISTED_COLUMNS} more" if len(sources) > LISTED_COLUMNS else ""
            lists.append(f"View {number}: {', '.join(sources[:LISTED_COLUMNS])}{more}.")
        return " ".join([self.origin, *lists])


def choose_views(X: Matrix, features: Features, given: ViewIndices | None, split: Split, seed: int) -> Views:
    """The views that were given, or else two text columns, or else halves of the table's columns."""
    if given is not None:
        return Views(_checked(given, features), "The views were given.")
    if X.shape[1] == 1:
        return Views((np.array([0]), np.array([0])), "There is only one feature, so both views hold it.")
    sources, texts = np.array(features.sources), text_columns(features)
    if len(texts) == 2 and split == "independent":
        second, origin = sources == texts[1], "The two text columns are the views."
        if len(others := np.flatnonzero(~np.isin(sources, texts))):
            second[others] = _independent_half(X[:, others], pd.factorize(sources[others])[0])
            origin += " The other columns were shared between them."
    else:
        # A column's features stay together, unless it holds the only text or is the only column.
        apart = np.isin(sources, texts if len(texts) == 1 else []) | (len(set(features.sources)) == 1)
        groups = pd.factorize(np.where(apart, -1 - np.arange(len(sources)), pd.factorize(sources)[0]))[0]
        if split == "random":
            second = (np.random.default_rng(seed).permutation(groups.max() + 1) % 2 == 1)[groups]
            origin = "The features were split at random."
        else:
            second = _independent_half(X, groups)
            origin = "The features were split into halves that depend on each other as little as possible."
    return Views((np.flatnonzero(~second), np.flatnonzero(second)), origin)


def text_columns(features: Features) -> list[str]:
    """The table's columns that hold text, in order."""
    return list(dict.fromkeys(np.array(features.sources)[features.of_kind("word", "embedding", "topic")].tolist()))


def look_like_words(X: Matrix) -> bool:
    """An array of word counts or TF-IDF comes with nothing to say that it is one."""
    n_rows, n_features = X.shape
    return bool(
        n_features >= FEWEST_WORDS and X.min() >= 0 and (X != 0).sum() <= MOST_WORD_DENSITY * n_rows * n_features
    )


def is_text(X: Matrix, features: Features) -> bool:
    """Whether these features hold words, by their kind or by their look."""
    return "word" in features.kinds or (not features.of_kind("indicator").any() and look_like_words(X))


def fit_view_scaling(X: Matrix, features: Features) -> Scaling:
    """The features that are not words are together as long as a text is, so that one penalty suits every view."""
    scaling, others = fit_scaling(X, features), ~features.of_kind("word")
    length = np.sqrt(column_variances(scaling.apply(X))[others].sum()) or 1.0
    return Scaling(scaling.offset, np.where(others, scaling.scale * length, scaling.scale))


def bisect(dependence: Array) -> Array:
    """A mask of half the nodes, with little `dependence` across the cut. The first node is outside it.

    The cut starts at the median of the leading eigenvector of the modularity matrix (Newman 2006), which unlike
    the Laplacian's is not drawn to lone nodes. Pairs are then swapped for as long as that lightens it.
    """
    n_nodes = len(dependence)
    weights = dependence - np.diag(np.diag(dependence))
    degrees = weights.sum(axis=1)
    modularity = weights - np.outer(degrees, degrees / max(degrees.sum(), 1e-300))
    leading = linalg.eigh(modularity, overwrite_a=True, subset_by_index=[n_nodes - 1] * 2)[1][:, 0]
    side = np.ones(n_nodes)
    side[np.argsort(leading * np.sign(leading[np.abs(leading).argmax()]), kind="stable")[: n_nodes // 2]] = -1
    for _ in range(n_nodes // 2):
        relief = -side * (weights @ side)
        left, right = np.flatnonzero(side < 0), np.flatnonzero(side > 0)
        gains = relief[left, None] + relief[right] - 2 * weights[np.ix_(left, right)]
        if gains.max() <= 1e-9:
            break
        i, j = np.unravel_index(gains.argmax(), gains.shape)
        side[[left[i], right[j]]] *= -1
    return side != side[0]


def _independent_half(X: Matrix, groups: Array) -> Array:
    """A mask of the features in half of the groups, which have low squared correlations with the other half."""
    sample = X[:: -(-X.shape[0] // MOST_ROWS_COMPARED)]
    fullest = np.argsort(-np.ravel((sample != 0).sum(axis=0)), kind="stable")[:MOST_FEATURES_COMPARED]
    sample = sample[:, np.sort(fullest)]
    sample = fit_scaling(sample, Features.numbers([""] * len(fullest))).apply(sample)
    means, variances = np.ravel(sample.mean(axis=0)), column_variances(sample) + 1e-12
    dependence = safe_sparse_dot(sample.T, sample, dense_output=True) / sample.shape[0] - np.outer(means, means)
    dependence *= dependence / np.outer(variances, variances)

    compared, position = np.unique(groups[np.sort(fullest)], return_inverse=True)
    membership = sparse.csr_array((np.ones(len(position)), (position, np.arange(len(position)))))
    half = np.arange(groups.max() + 1) % 2 == 1  # rare words, too many to compare, are dealt out in turn
    if len(compared) > 1:
        dependence = (membership @ dependence @ membership.T).round(9)
        half[compared] = bisect(dependence)
    return half[groups]


def _checked(views: ViewIndices, features: Features) -> tuple[Array, ...]:
    if len(views) != 2:
        raise InputError(f"Give exactly two views, not {len(views)}.")
    n_features, columns = len(features.names), tuple(np.unique(view) for view in views)
    for number, view in enumerate(columns, start=1):
        if not len(view):
            raise InputError(f"View {number} holds no feature. Give it at least one column that varies.")
        if view.dtype.kind not in "iu" or view[0] < 0 or view[-1] >= n_features:
            raise InputError(
                f"View {number} must list feature indices from 0 to {n_features - 1}. "
                "For column names and patterns, use FewLabelClassifier's views."
            )
    if len(shared := np.intersect1d(columns[0], columns[1])):
        raise InputError(f"Column {features.sources[shared[0]]!r} is in both views. Keep it in one.")
    return columns
