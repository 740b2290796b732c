"""Kernel machines that choose their own metric (Radhakrishnan, Beaglehole, Pandit and Belkin 2024).

A draft is fitted first, and each direction is stretched by how much the draft changes along it.
"""

import numpy as np

from ssl_core.classification.committee.learners import KERNEL_RIDGE, Similarities, fit_kernel_ridge
from ssl_core.classification.committee.member import Lesson, Member, Steps, read
from ssl_core.classification.committee.spaces import Space
from ssl_core.models.linear import one_hot
from ssl_core.preprocessing.scaling import Scaling
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced
from ssl_core.utils.parallel import thread_map

LANDMARKS, DRAFT_LANDMARKS, GRADIENT_ROWS, MOST_ROWS = 300, 150, 300, 3000
RATE, SHRINKAGE, STUDENT_RIDGE = 1.5, 0.1, 0.2
RELEVANCE_ROUNDS = 2


def relevance_kernel(steps: Steps, lesson: Lesson) -> Member:
    """Real labels are too few to turn the axes, so this one only weighs each feature."""
    rows = evenly_spaced(len(lesson.rows), MOST_ROWS)
    points = read(steps, lesson.X[rows])

    def fit(subset: Array) -> Member:
        space, targets = Space((), points[subset]), lesson.targets[rows][subset]
        for _ in range(RELEVANCE_ROUNDS):
            relevance = np.mean(_gradients(space.points, targets, KERNEL_RIDGE) ** 2, axis=0)
            relevance += SHRINKAGE * relevance.mean() + 1e-12
            space = space.then(Scaling(np.zeros(len(relevance)), relevance**-0.5)).unit()
        return _machine(space, targets, KERNEL_RIDGE)

    return Member(steps, tuple(thread_map(fit, lesson.subsets[:, rows])))


def fit_student(steps: Steps, X: Matrix, labelings: Array, n_classes: int) -> Member:
    """A machine for each of the (n_subsets, n_rows) `labelings` of `X`, in which NaN marks an unlabelled row."""
    points = read(steps, X)

    def fit(labels: Array) -> Member:
        known = ~np.isnan(labels)
        rows, targets = points[known], one_hot(labels[known], n_classes)
        space = Space((), rows).stretched(_gradients(rows, targets, STUDENT_RIDGE), SHRINKAGE)
        return _machine(space, targets, STUDENT_RIDGE)

    return Member(steps, tuple(thread_map(fit, labelings)))


def _machine(space: Space, targets: Array, penalty: float) -> Member:
    kernel = Similarities(space.points[evenly_spaced(len(targets), LANDMARKS)], RATE)
    heads = fit_kernel_ridge(kernel, space.points, targets, np.ones((1, len(targets)), bool), penalty)
    return Member((*space.steps, kernel), heads)


def _gradients(points: Array, targets: Array, penalty: float) -> Array:
    kernel = Similarities(points[evenly_spaced(len(points), DRAFT_LANDMARKS)], RATE)
    (draft,) = fit_kernel_ridge(kernel, points, targets, np.ones((1, len(points)), bool), penalty)
    return kernel.gradients(points[evenly_spaced(len(points), GRADIENT_ROWS)], draft.coef)
