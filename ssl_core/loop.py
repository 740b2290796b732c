"""The one loop that every method runs on: a pure step over an immutable state."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
lazy import pandas as pd

from ssl_core.evaluation.folds import Fold, FoldMaker
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features, TextEncoding
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import serial_blas

NEVER = -1
NO_UNLABELED_ROWS = "no unlabelled rows are left"
MAX_ITER_REACHED = "max_iter was reached"
NONE_ACCEPTED = "no row was accepted"
CONVERGED = "converged"
NOTHING_TO_ITERATE = "the method has one step"

type Description = dict[str, str | pd.DataFrame]


@dataclass(frozen=True)
class Geometry:
    """All that needs no label. A method subclasses it to hold its scaling, neighbours or clusters.

    Every cross-validation fold shares one geometry, from several threads at once.

    Attributes
    ----------
    folds : makes the folds of any validation inside the method.
    sample_weight : (n_rows,) how many times each given label counts, or None for once each. It is never 0.
    """

    X: Matrix
    features: Features
    folds: FoldMaker = field(default=FoldMaker(), kw_only=True)
    sample_weight: Array | None = field(default=None, kw_only=True)

    def weights(self, state: State) -> Array:
        """(n_rows,) each given label's weight, scaled to a mean of 1 so that its unit plays no part. 1 elsewhere."""
        if self.sample_weight is None:
            return np.ones(len(state.labels))
        return np.where(state.given, self.sample_weight / self.sample_weight[state.given].mean(), 1.0)


@stored("state")
@dataclass(frozen=True)
class State:
    """Where the loop stands. It holds arrays and never a fitted model, so it is the whole checkpoint.

    Attributes
    ----------
    labels : (n_rows,) given labels and pseudo-labels, NaN elsewhere. Classes are the codes 0, 1, 2, ...
    joined : (n_rows,) the iteration that first labelled each row: 0 if given, `NEVER` if none has.
    scores : (n_rows,) why a row was accepted or, if `soft`, its weight. NaN for the other rows.
    soft : whether each iteration labels all of U anew, instead of moving rows from U to L.
    arrays : whatever else the method carries from step to step.
    metrics : figures about the latest iteration.
    stop_reason : set once the loop is over.
    """

    labels: Array
    joined: Array
    scores: Array
    iteration: int = 0
    soft: bool = False
    arrays: Mapping[str, Array] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    stop_reason: str | None = None

    @classmethod
    def initial(cls, y: Array, **fields: Any) -> Self:
        """Iteration 0: the given labels, with NaN for the unlabelled rows."""
        joined = np.where(np.isnan(y), NEVER, 0).astype(np.int32)
        return cls(y, joined, np.full(len(y), np.nan), **fields)

    @property
    def given(self) -> Array:
        """A mask of the rows with a real label."""
        return self.joined == 0

    @property
    def labeled(self) -> Array:
        """A mask of the enlarged L: real labels and pseudo-labels."""
        return self.joined != NEVER

    @property
    def n_classes(self) -> int:
        """For a classifier. Every code below this number has a given row."""
        return int(self.labels[self.given].max()) + 1

    def advance(self, **fields: Any) -> Self:
        """The next iteration, with the same labels."""
        return replace(self, iteration=self.iteration + 1, **{"metrics": {}, **fields})

    def accept(self, rows: Array, labels: Array, scores: Array, **fields: Any) -> Self:
        """The next iteration, in which `rows` (indices or a mask) take these pseudo-labels."""
        new_labels, joined, new_scores = self.labels.copy(), self.joined.copy(), self.scores.copy()
        new_labels[rows], new_scores[rows] = labels, scores
        joined[rows] = np.where(joined[rows] == NEVER, self.iteration + 1, joined[rows])
        return self.advance(labels=new_labels, joined=joined, scores=new_scores, **fields)

    def soft_label(self, labels: Array, weights: Array, **fields: Any) -> Self:
        """The next iteration, in which the rows `~given` take these labels with these weights."""
        return self.accept(~self.given, labels, weights, soft=True, **fields)

    def soft_classify(self, probabilities: Array, **fields: Any) -> Self:
        """`soft_label` with each row's likeliest class, weighted by its probability."""
        return self.soft_label(probabilities.argmax(axis=1), probabilities.max(axis=1), **fields)


@dataclass(frozen=True)
class HeldOut:
    """Answers for given labels, from fits that were neither trained, tuned nor weighted on them.

    Each array is shaped like `Model.predict`'s, and runs through the held-out rows of `folds` in turn. Where the folds
    were drawn several times over, a label comes up once for each draw.

    Attributes
    ----------
    labels_only : from the best that the method can do without unlabelled rows.
    members : from each part of the model that also predicts alone.
    """

    folds: list[Fold]
    answers: Array
    labels_only: Array
    members: Mapping[str, Array]


class Model(ABC):
    """A fitted predictor. Ours are frozen dataclasses of plain arrays, which is what makes them storable."""

    @abstractmethod
    def predict(self, X: Matrix) -> Array:
        """Values (n_rows,) or class probabilities (n_rows, n_classes), for rows encoded like `Geometry.X`."""

    @property
    def uses_pseudo_labels(self) -> bool:
        """False if the loop's pseudo-labels ended up with no weight in this model."""
        return True

    def members(self) -> Mapping[str, Model]:
        """The named parts that also predict alone, from the same X. A run scores each on real labels."""
        return {}

    def describe(self, features: Features) -> Description:
        """Titled texts and tables that explain the model in the user's terms. The report shows them."""
        return {}


class Deferred(Model):
    """A step's predictor, which is fitted only if somebody asks it."""

    def __init__(self, fit: Callable[[], Model]) -> None:
        self._fit = cache(fit)

    def predict(self, X: Matrix) -> Array:
        return self._fit().predict(X)


GeometryT = TypeVar("GeometryT", bound=Geometry)


class Method[GeometryT: Geometry](ABC):
    """A way to learn from L and U. No hook changes its arguments or `self`, or does any I/O."""

    text_encoding: ClassVar[TextEncoding] = "topics"
    """How the table estimator encodes text columns for this method. Only `topics` is dense."""

    uses_unlabeled: ClassVar[bool] = True
    """A method that does not is its own labels-only twin."""

    validates: ClassVar[bool] = False
    """Whether it validates inside, on `Geometry.folds`. Only then does `fit` match the folds to the blank rows."""

    def prepare(self, X: Matrix, features: Features) -> GeometryT:
        """Do the work that needs no label."""
        return Geometry(X, features)  # type: ignore[return-value]

    def start(self, geometry: GeometryT, y: Array) -> State:
        """Iteration 0. `y` is float, with NaN for the unlabelled rows, of which there may be none."""
        return State.initial(y)

    @abstractmethod
    def step(self, geometry: GeometryT, state: State) -> tuple[State, Model]:
        """One iteration, and the predictor that it arrived at."""

    @abstractmethod
    def finish(self, geometry: GeometryT, state: State) -> Model:
        """The final model, from the last state alone."""

    def transduce(self, geometry: GeometryT, state: State, model: Model, rows: Array) -> Array:
        """The final answers for the geometry's own rows at these indices, shaped like `Model.predict`'s."""
        return model.predict(geometry.X[rows])

    def held_out(self, geometry: GeometryT, state: State) -> HeldOut | None:
        """For a method that has cross-validated itself on `geometry.folds`. Any other is refitted for each fold."""
        return None


def reason_to_stop(
    state: State, max_iter: int, *, exhausted: Any = False, stalled: Any = False, converged: Any = False
) -> str | None:
    """Why the iteration that starts from `state` is the last, if it is."""
    last = state.iteration + 1 >= max_iter
    reasons = {NO_UNLABELED_ROWS: exhausted, NONE_ACCEPTED: stalled, CONVERGED: converged, MAX_ITER_REACHED: last}
    return next((reason for reason, holds in reasons.items() if holds), None)


def drive[GeometryT: Geometry](method: Method[GeometryT], geometry: GeometryT, state: State) -> State:
    """Step until the state has a stop reason."""
    with serial_blas():
        while state.stop_reason is None:
            state = method.step(geometry, state)[0]
    return state


def solve[GeometryT: Geometry](method: Method[GeometryT], geometry: GeometryT, y: Array) -> tuple[State, Model]:
    """The whole loop, for a cross-validation fold or a method that is built from others."""
    with serial_blas():
        state = drive(method, geometry, method.start(geometry, y))
        return state, method.finish(geometry, state)


def derive_seed(seed: int | None, *path: int) -> int:
    """A seed for one (iteration, member, ...), so that a resumed run draws what an unbroken one does."""
    return int(np.random.SeedSequence(seed, spawn_key=path).generate_state(1)[0] >> 1)
