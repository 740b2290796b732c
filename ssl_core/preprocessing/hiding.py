"""Give the labelled rows the missing cells that the unlabelled rows have.

A second costly measurement is often there for every labelled row and for few others. A model would lean on it, and
validation would not notice. With the same cells missing on both sides, every fit and fold meets what the blank rows do.
"""

import numpy as np
lazy from scipy.stats import hypergeom

from ssl_core.utils.arrays import Array

SMALLEST_EXCESS = 0.05
SIGNIFICANCE = 0.01
FEWEST_KEPT = 8
SMALLEST_KEPT_SHARE = 0.05


def lacked_by_unlabeled(blank_labeled: Array, blank_unlabeled: Array, labeled: Array) -> Array:
    """From each column's counts of blanks: which are clearly more often blank in unlabelled rows, by Fisher's test."""
    n_labeled, n_unlabeled = labeled.sum(), (~labeled).sum()
    if n_unlabeled < 3 or not n_labeled:
        return np.zeros(len(blank_labeled), dtype=bool)
    lacked = blank_unlabeled / n_unlabeled - blank_labeled / n_labeled >= SMALLEST_EXCESS
    if lacked.any():
        blanks = blank_labeled + blank_unlabeled
        chance = hypergeom.cdf(blank_labeled[lacked], len(labeled), blanks[lacked], n_labeled)
        # Columns that are blank together are one test, not many.
        lacked[lacked] = chance < SIGNIFICANCE / len(np.unique(blanks[blanks > 0]))
    return lacked


def too_few_would_keep(blank_unlabeled: Array, labeled: Array) -> Array:
    share = 1 - blank_unlabeled / max(1, (~labeled).sum())
    return (share < SMALLEST_KEPT_SHARE) | ((share < 0.5) & (share * labeled.sum() < FEWEST_KEPT))


def cells_to_hide(blank: Array, labeled: Array) -> Array:
    """A mask like `blank`, rows by columns. Each labelled row takes the whole pattern of one unlabelled row."""
    patterns, own = blank[~labeled], blank[labeled]
    # Even steps through the sorted patterns draw each as often as it occurs.
    steps = ((np.arange(len(own)) + 0.5) * len(patterns) / len(own)).astype(np.intp)
    drawn = patterns[np.lexsort(patterns.T)[steps]]
    rng = np.random.default_rng(0)
    order = rng.permutation(len(own))
    new = rng.permutation(drawn) & ~own[order]
    new &= new.cumsum(axis=0) <= drawn.sum(axis=0) - own.sum(axis=0)  # a row's own blanks count towards the rate
    hidden = np.zeros_like(blank)
    hidden[np.flatnonzero(labeled)[order]] = new
    return hidden
