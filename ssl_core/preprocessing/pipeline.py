"""Steps that change a row's features, and a model that reads their result."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ssl_core.loop import Model
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix, dense
from ssl_core.utils.parallel import map_rows

BLOCK_ROWS = 1024


class Step(Protocol):
    def apply(self, X: Matrix, /) -> Matrix: ...


type Steps = tuple[Step, ...]


def transform(steps: Steps, X: Matrix) -> Matrix:
    """The rows after each step in turn."""
    for step in steps:
        X = step.apply(X)
    return X


@stored("pipeline")
@dataclass(frozen=True)
class Pipeline(Model):
    """A model that was fitted to transformed rows, for rows in the user's units."""

    steps: Steps
    model: Model

    def predict(self, X: Matrix) -> Array:
        return map_rows(lambda rows: self.model.predict(transform(self.steps, rows)), X, BLOCK_ROWS)

    @property
    def uses_pseudo_labels(self) -> bool:
        return self.model.uses_pseudo_labels


@stored("affine")
@dataclass(frozen=True)
class Affine(Model):
    """`X @ matrix + shift`, as a step or as a linear model."""

    matrix: Array
    shift: Array | float

    def predict(self, X: Matrix) -> Array:
        return X @ self.matrix + self.shift

    apply = predict


@stored("dense")
@dataclass(frozen=True)
class Dense:
    """For a block of narrow rows, which may have come sparse."""

    def apply(self, X: Matrix) -> Array:
        return dense(X)


@stored("columns")
@dataclass(frozen=True)
class Columns:
    """Some of the features."""

    indices: Array

    def apply(self, X: Matrix) -> Matrix:
        return X[:, self.indices]


@stored("unit_length")
@dataclass(frozen=True)
class UnitLength:
    """Brings each dense row to length 1, so that distances measure angles."""

    def apply(self, X: Array) -> Array:
        return X / (np.linalg.norm(X, axis=1, keepdims=True) + 1e-12)
