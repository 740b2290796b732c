"""Self-training: a classifier labels the rows that it is surest of, and learns from them."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveInt
from sklearn.base import BaseEstimator

from ssl_core.base import ClassificationMethod
from ssl_core.classification.adapter import fit_user_classifier
from ssl_core.classification.linear import fit_logistic, one_hot
from ssl_core.features import Array, Features, Matrix
from ssl_core.loop import MAX_ITER_REACHED, NO_UNLABELED_ROWS, NONE_ACCEPTED, Model, State, derive_seed
from ssl_core.scaling import ScaledGeometry, ScaledModel


class SelfTrainingClassifier(ClassificationMethod[ScaledGeometry]):
    """Move the rows that a classifier is surest of from U to L, with its labels, and fit it again."""

    text_encoding = "tfidf"

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        criterion: Literal["threshold", "k_best"] = "threshold",
        threshold: Annotated[float, Field(ge=0, le=1)] = 0.8,
        k_best: PositiveInt = 10,
        max_iter: PositiveInt = 10,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.criterion = criterion
        self.threshold = threshold
        self.k_best = k_best
        self.max_iter = max_iter
        self.random_state = random_state

    def prepare(self, X: Matrix, features: Features) -> ScaledGeometry:
        return ScaledGeometry.of(X, features)

    def step(self, geometry: ScaledGeometry, state: State) -> tuple[State, Model]:
        model = self.finish(geometry, state)
        waiting = np.flatnonzero(~state.labeled)
        if not len(waiting):
            return state.advance(stop_reason=NO_UNLABELED_ROWS), model
        probabilities = model.predict(geometry.X[waiting])
        labels, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
        if self.criterion == "threshold":
            chosen = np.flatnonzero(confidence > self.threshold)
        else:
            chosen = np.argsort(-confidence, kind="stable")[: self.k_best]
        stop_reason = None
        if not len(chosen):
            stop_reason = NONE_ACCEPTED
        elif len(chosen) == len(waiting):
            stop_reason = NO_UNLABELED_ROWS
        elif state.iteration + 1 >= self.max_iter:
            stop_reason = MAX_ITER_REACHED
        return state.accept(waiting[chosen], labels[chosen], confidence[chosen], stop_reason=stop_reason), model

    def finish(self, geometry: ScaledGeometry, state: State) -> Model:
        return self._fit(geometry, state, np.flatnonzero(state.labeled))

    def _fit(self, geometry: ScaledGeometry, state: State, rows: Array) -> Model:
        labels = state.labels[rows]
        if self.estimator is None:
            return ScaledModel(geometry.scaling, fit_logistic(geometry.scaled[rows], one_hot(labels, state.n_classes)))
        seed = derive_seed(self.random_state, state.iteration)
        return fit_user_classifier(self.estimator, geometry.X[rows], labels, state.n_classes, seed)
