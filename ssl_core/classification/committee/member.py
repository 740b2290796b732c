"""What a member of the committee learns from, and what it becomes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ssl_core.loop import Model
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix


class Step(Protocol):
    """A change of a row's features that needs no label."""

    def apply(self, X: Matrix, /) -> Matrix: ...


type Steps = tuple[Step, ...]


def read(steps: Steps, X: Matrix) -> Matrix:
    """The rows after each step in turn."""
    for step in steps:
        X = step.apply(X)
    return X


@dataclass(frozen=True)
class Lesson:
    """The labelled rows, and the subsets of them to fit to: one for each fold, or just the whole.

    Attributes
    ----------
    rows : (n_labeled,) their indices in the table.
    X : those rows.
    targets : (n_labeled, n_classes) one-hot.
    subsets : (n_subsets, n_labeled) masks.
    """

    rows: Array
    X: Matrix
    targets: Array
    subsets: Array
    seed: int


@stored("member")
@dataclass(frozen=True)
class Member(Model):
    """One way to read rows, and a head for each subset of the lesson.

    A head gives a row a share for each class. The shares sum to 1, but those of least squares may be negative.
    """

    steps: Steps
    heads: tuple[Model, ...]

    def predict(self, X: Matrix) -> Array:
        (shares,) = self.by_head(X)
        return shares

    def by_head(self, X: Matrix) -> Array:
        """(n_subsets, n_rows, n_classes)"""
        points = read(self.steps, X)
        return np.stack([head.predict(points) for head in self.heads])


type Recipe = Callable[[Lesson], Member]
