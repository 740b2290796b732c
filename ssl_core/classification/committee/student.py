"""The member that learns from the committee's pseudo-labels."""

import numpy as np

from ssl_core.classification.balance import top_two_gap
from ssl_core.classification.committee.learners import Similarities, fit_kernel_ridge
from ssl_core.classification.committee.member import Member, Steps, read
from ssl_core.classification.committee.spaces import Space
from ssl_core.classification.linear import one_hot
from ssl_core.features import Array, Matrix
from ssl_core.parallel import thread_map
from ssl_core.sampling import evenly_spaced

LANDMARKS, RATE, PENALTY, SHRINKAGE = 300, 1.2, 0.2, 0.02


def fit_student(steps: Steps, X: Matrix, labelings: Array, n_classes: int) -> Member:
    """A kernel machine for each of the (n_subsets, n_rows) `labelings` of `X`, in which NaN marks an unlabelled row.

    The pseudo-labels choose its metric too: a direction counts for less the more it varies within a class.
    """
    points = read(steps, X)

    def fit(labels: Array) -> Member:
        known = ~np.isnan(labels)
        rows, targets = points[known], one_hot(labels[known], n_classes)
        means = targets.T @ rows / np.maximum(targets.sum(axis=0), 1)[:, None]
        space = Space((), rows).whitened(rows - targets @ means, SHRINKAGE)
        kernel = Similarities(space.points[evenly_spaced(len(rows), LANDMARKS)], RATE)
        heads = fit_kernel_ridge(kernel, space.points, targets, np.ones((1, len(rows)), bool), PENALTY)
        return Member((*space.steps, kernel), heads)

    return Member(steps, tuple(thread_map(fit, labelings)))


def extend_labels(labels: Array, shares: Array, share: float) -> Array:
    """`labels`, and those of the surest `share` of the rows that favour each class. No row is relabelled."""
    favoured, lead, extended = shares.argmax(axis=1), top_two_gap(shares), labels.copy()
    for code in np.unique(favoured):
        rows = np.flatnonzero(favoured == code)
        surest = rows[np.argsort(-lead[rows], kind="stable")[: int(np.ceil(share * len(rows)))]]
        extended[surest[np.isnan(labels[surest])]] = code
    return extended
