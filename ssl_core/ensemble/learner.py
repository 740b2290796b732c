"""What a member of the committee is: a representation of the rows, and a learner that is fitted on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Protocol

import numpy as np

from ssl_core.ensemble.dataset import Dataset
from ssl_core.ensemble.representations import Representation
from ssl_core.loop import Model
from ssl_core.preprocessing.pipeline import Pipeline, Steps, transform
from ssl_core.regression.members import MeanModel
from ssl_core.utils.arrays import Array, Matrix

type Tuned = Mapping[str, Array]


@dataclass(frozen=True)
class Fits:
    """A model for each fold of a dataset. For classes it gives shares, which sum to 1 but may be negative.

    Attributes
    ----------
    steps : what all the models do to a row first, which is then done once.
    tuned : what a costly search found. It goes into the checkpoint, and comes back for the final fit.
    """

    models: Sequence[Model]
    steps: Steps = ()
    tuned: Tuned = field(default_factory=dict)

    def after(self, steps: Steps) -> Fits:
        return replace(self, steps=(*steps, *self.steps))

    def held_out(self, X: Matrix, masks: Array) -> Array:
        """Each fold's answers for the rows in its mask, one fold after another."""
        pairs = zip(self.models, masks, strict=True)
        return np.concatenate([Pipeline(self.steps, model).predict(X[np.flatnonzero(mask)]) for model, mask in pairs])

    def by_fold(self, X: Matrix, folds: slice) -> Array:
        """(n_folds, n_rows, ...)"""
        points = transform(self.steps, X)
        return np.array([model.predict(points) for model in self.models[folds]])

    def mean(self) -> Model:
        return Pipeline(self.steps, mean_of(self.models))


class Learner(Protocol):
    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        """For validation, a model for each fold that owes nothing to the labels outside its `train`.

        The final fit gets `data.whole()` and what validation tuned, if anything. Its models are averaged.
        """


class Source(StrEnum):
    """What a member learns from. With `ALL_ROWS`, its representation is learnt from the unlabelled rows too."""

    LABELS = "labels only"
    ALL_ROWS = "labelled and unlabelled rows"
    PSEUDO_LABELS = "inferred labels too"


@dataclass(frozen=True)
class Member:
    """Until the labels tell members apart, their weights are in proportion to their `prior`."""

    name: str
    representation: Representation
    learner: Learner
    source: Source = Source.LABELS
    prior: float = 1.0


def mean_of(models: Sequence[Model]) -> Model:
    return models[0] if len(models) == 1 else MeanModel({str(number): model for number, model in enumerate(models)})
