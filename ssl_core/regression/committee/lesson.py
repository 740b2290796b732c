"""What a member is taught, and what it hands back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from ssl_core.loop import Model
from ssl_core.persistence.tags import stored
from ssl_core.regression.committee.views import Views
from ssl_core.utils.arrays import Array

N_FOLDS = 5
REACH = 1.0
"""How far beyond the labels an answer may lie, as a share of their range."""
TIES_AT_A_LIMIT = 3
"""So many labels at the very least or greatest value show a floor or a ceiling, such as zero sales."""
FEWEST_DISTINCT_ROWS = 10


@dataclass(frozen=True)
class Lesson:
    """Rows with real labels of mean 0 and deviation 1, and the fold that holds each of them out.

    A student also gets `unlabeled` rows, with (n_folds, n_rows) `pseudo_labels` that owe nothing to their fold.
    """

    X: Array
    y: Array
    folds: Array
    views: Views
    seed: int
    unlabeled: Array | None = None
    pseudo_labels: Array | None = None

    @property
    def training(self) -> Array:
        """(n_folds, n_rows) a mask of the rows that each fold may learn from."""
        return self.folds != np.arange(self.folds.max() + 1)[:, None]


@dataclass(frozen=True)
class Fit:
    """A member that was fitted once for each fold.

    Attributes
    ----------
    model : the mean of those fits. Averaging over settings that were tuned on different rows steadies them.
    held_out : (n_rows,) each row's answer from the fit that was neither tuned nor trained on it.
    by_fold : gives (n_folds, n_new_rows) answers, each of which owes nothing to the labels of its fold.
    tuned : what the search found. Given this, the member makes the same fit again at little cost.
    """

    model: Model
    held_out: Array
    by_fold: Callable[[Array], Array]
    tuned: Array

    @classmethod
    def of_folds(cls, model: Model, folds: Sequence[Model], lesson: Lesson) -> Self:
        """For a member that tunes nothing, and has a model for each fold that never saw it."""
        held_out = np.empty(len(lesson.y))
        for number, fold in enumerate(folds):
            held_out[lesson.folds == number] = fold.predict(lesson.X[lesson.folds == number])
        return cls(model, held_out, lambda X: np.array([fold.predict(X) for fold in folds]), np.empty(0))


class Member(Protocol):
    def fit(self, lesson: Lesson, tuned: Array | None = None) -> Fit: ...


@stored("linked_model")
@dataclass(frozen=True)
class LinkedModel(Model):
    """A model's answers, looked up in a rising table, and held within its ends."""

    model: Model
    inner: Array
    outer: Array

    def predict(self, X: Array) -> Array:
        return self.link(self.model.predict(X))

    def link(self, answers: Array) -> Array:
        return np.interp(answers, self.inner, self.outer)


@dataclass(frozen=True)
class Syllabus:
    """The labelled rows, and the way between the target's units and the members'. `limits` is in the target's."""

    X: Array
    y: Array
    centre: float
    scale: float
    limits: Array

    @classmethod
    def of(cls, X: Array, y: Array) -> Self:
        kept = _without_copies(X, y)
        X, y = X[kept], y[kept]
        low, high, span = y.min(), y.max(), np.ptp(y)
        is_open = np.array([(y == low).sum(), (y == high).sum()]) < TIES_AT_A_LIMIT
        limits = [low, high] + is_open * [-REACH * span, REACH * span]
        return cls(X, y, float(y.mean()), float(span * ((y - low) / span).std()), limits)

    def lesson(self, views: Views, seed: int) -> Lesson:
        return Lesson(self.X, self._standard(self.y), deal_folds(self.y), views, seed)

    def bound(self, answers: Array) -> Array:
        return answers.clip(*self._standard(self.limits))

    def in_target_units(self, model: Model) -> Model:
        return LinkedModel(model, self._standard(self.limits), self.limits)

    def _standard(self, values: Array) -> Array:
        return (values - self.centre) / self.scale


def _without_copies(X: Array, y: Array) -> Array:
    """Keep one of a row that only ever repeats with the same label. Its copies would pass for a lack of noise."""
    _, first, group = np.unique(X, axis=0, return_index=True, return_inverse=True)
    is_replicate = np.bincount(group, y != y[first][group])[group] > 0
    kept = np.union1d(first, np.flatnonzero(is_replicate))
    return kept if len(kept) >= FEWEST_DISTINCT_ROWS else np.arange(len(y))


def deal_folds(y: Array) -> Array:
    """Deal the rows out in the order of their labels, so that every fold spans the target's range."""
    folds = np.empty(len(y), np.int64)
    folds[np.argsort(y, kind="stable")] = np.arange(len(y)) % N_FOLDS
    return folds
