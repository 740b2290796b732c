"""Detect labelled rows that differ from the blank ones, which makes held-out scores a poor guide to the blanks."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import kolmogorov

from ssl_core.evaluation.novelty import nearest_distances
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import Scaling
from ssl_core.utils.arrays import Array, Matrix, at_most

FALSE_ALARM_RATE = 0.01
SMALLEST_GAP = 0.1
MOST_ROWS = 2000
MOST_FEATURES = 1000
REFERENCE_ROWS = 300


@dataclass(frozen=True)
class Shift:
    """`columns` are those that differ on their own, the clearest first. There may be none."""

    columns: tuple[str, ...]


def detect_shift(X: Matrix, features: Features, scaling: Scaling, labeled: Array, blank: Array) -> Shift | None:
    """Kolmogorov-Smirnov tests between two sets of rows: one for each feature, and two for the rows as a whole.

    Those two compare distances to a sample of the blank rows, and to one of the labelled rows. The samples
    are left out of the test, so with no shift the remaining rows of both kinds are exchangeable.
    """
    if not len(blank):
        return None
    rng = np.random.default_rng(0)
    A, B = (X[rng.permutation(at_most(rows, MOST_ROWS))] for rows in (labeled, blank))
    tested = at_most(np.flatnonzero(~features.of_kind("word")), MOST_FEATURES)
    a, b = (M[:, tested].toarray() if sparse.issparse(M) else M[:, tested] for M in (A, B))
    gaps = _significant_gaps(a, b, FALSE_ALARM_RATE / 2 / max(len(tested), 1))
    if gaps.any():
        clearest = tested[np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]]
        return Shift(tuple(dict.fromkeys(features.sources[feature] for feature in clearest)))
    A, B = scaling.apply(A), scaling.apply(B)
    return Shift(()) if _lie_apart(A, B) or _lie_apart(B, A) else None


def _lie_apart(A: Matrix, B: Matrix) -> bool:
    """Whether the rest of `A` and the rows of `B` differ in their distance to the first rows of `A`."""
    cut = min(A.shape[0] // 2, REFERENCE_ROWS)
    if not cut:
        return False
    own, other = (nearest_distances(rows, A[:cut])[:, None] for rows in (A[cut:], B))
    return bool(_significant_gaps(own, other, FALSE_ALARM_RATE / 4).any())


def _significant_gaps(a: Array, b: Array, level: float) -> Array:
    """For each column, the largest gap between the two cumulative distributions, or 0 if chance explains it."""
    pooled = np.concatenate([a, b]).T
    order = np.argsort(pooled, axis=1)
    running = np.where(order < len(a), 1 / len(a), -1 / len(b)).cumsum(axis=1)[:, :-1]
    ends_a_tie = np.diff(np.take_along_axis(pooled, order, axis=1), axis=1) > 0
    gaps = np.abs(running * ends_a_tie).max(axis=1)
    chance = kolmogorov(gaps * np.sqrt(len(a) * len(b) / (len(a) + len(b))))
    return np.where((chance < level) & (gaps >= SMALLEST_GAP), gaps, 0)
