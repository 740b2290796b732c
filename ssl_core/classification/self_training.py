"""Self-training: a classifier labels the rows that it is surest of, and learns from them."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt
from sklearn.base import BaseEstimator

from ssl_core.base import ClassificationMethod
from ssl_core.classification.balance import class_totals
from ssl_core.loop import NO_UNLABELED_ROWS, Model, State, derive_seed, reason_to_stop
from ssl_core.models.adapter import fit_estimator
from ssl_core.models.linear import LinearModel, fit_logistic, one_hot
from ssl_core.parameters import Seed
from ssl_core.preprocessing.decomposition import ProjectedGeometry, fit_denoising
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.pipeline import Pipeline
from ssl_core.preprocessing.scaling import column_variances
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import thread_map

PSEUDO_TO_GIVEN = 3.0
LEAST_SPREAD = 20.0
"""Rows of a smaller total variance, such as TF-IDF, get a higher C. At 1, none would reach the threshold."""
TOLERANCE = 1e-3


@method("classification.self_training")
class SelfTrainingClassifier(ClassificationMethod[ProjectedGeometry]):
    """Move the rows that a classifier is surest of from U to L, with its labels, and fit it again.

    Parameters
    ----------
    estimator : estimator or None, default=None
        Any scikit-learn classifier. It gets the features unscaled, so put a scaler in a pipeline with it if it needs
        one. The default is logistic regression on scaled features, in which a class's pseudo-labels together weigh at
        most three times its real ones, so that an easy class cannot swallow the others.
    criterion : {"threshold", "k_best"}, default="threshold"
        Accept the rows whose probability is above `threshold`, or the `k_best` rows.
    threshold : float, default=0.8
        The probability that a row must pass.
    k_best : int, default=10
        The rows that an iteration accepts.
    n_resamples : int, default=0
        Accept a row only if this many more fits, each to a bootstrap sample of L, give it the same class.
    max_iter : int, default=10
        The most iterations.
    random_state : int or None, default=0
        The seed of the samples, and of an `estimator` whose own `random_state` is None.

    References
    ----------
    .. [1] D. Yarowsky, "Unsupervised word sense disambiguation rivaling supervised methods", ACL 1995.

    Examples
    --------
    >>> from ssl_core import SelfTrainingClassifier
    >>> X = [[0], [1], [2], [3], [10], [11], [12], [13]]
    >>> y = ["low", "low", None, None, None, None, "high", "high"]
    >>> SelfTrainingClassifier(criterion="k_best", k_best=2).fit(X, y).labeled_iter_.tolist()
    [0, 0, 1, 2, 2, 1, 0, 0]
    """

    text_encoding = "tfidf"

    estimator: BaseEstimator | None = None
    criterion: Literal["threshold", "k_best"] = "threshold"
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.8
    k_best: PositiveInt = 10
    n_resamples: NonNegativeInt = 0
    max_iter: PositiveInt = 10
    random_state: Seed = 0

    def prepare(self, X: Matrix, features: Features) -> ProjectedGeometry:
        return ProjectedGeometry.of(X, features, fit_denoising(X, features))

    def step(self, geometry: ProjectedGeometry, state: State) -> tuple[State, Model]:
        model = self.finish(geometry, state)
        if isinstance(model, Pipeline):  # the next fit starts from this one
            state = replace(state, arrays=vars(model.model))
        waiting = np.flatnonzero(~state.labeled)
        if not len(waiting):
            return state.advance(stop_reason=NO_UNLABELED_ROWS), model
        X = geometry.X[waiting]
        probabilities = model.predict(X)
        labels, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
        chosen = np.flatnonzero(self._resamples_agree(geometry, state, X, labels))
        if self.criterion == "threshold":
            chosen = chosen[confidence[chosen] > self.threshold]
        else:
            chosen = chosen[np.argsort(-confidence[chosen], kind="stable")[: self.k_best]]
        stop = reason_to_stop(state, self.max_iter, exhausted=len(chosen) == len(waiting), stalled=not len(chosen))
        return state.accept(waiting[chosen], labels[chosen], confidence[chosen], stop_reason=stop), model

    def finish(self, geometry: ProjectedGeometry, state: State) -> Model:
        return self._fit(geometry, state, np.flatnonzero(state.labeled))

    def _resamples_agree(self, geometry: ProjectedGeometry, state: State, X: Matrix, labels: Array) -> Array:
        """A mask of the rows of `X` that every resampled fit gives these labels. Each class is resampled apart."""

        def agrees(resample: int) -> Array:
            rng = np.random.default_rng(derive_seed(self.random_state, state.iteration, resample))
            by_class = (np.flatnonzero(state.labels == code) for code in range(state.n_classes))
            rows = np.concatenate([rng.choice(members, len(members)) for members in by_class])
            return self._fit(geometry, state, rows).predict(X).argmax(axis=1) == labels

        return np.all([np.ones(len(labels), bool), *thread_map(agrees, range(self.n_resamples))], axis=0)

    def _fit(self, geometry: ProjectedGeometry, state: State, rows: Array) -> Model:
        weights = geometry.weights(state)
        if self.estimator is not None:
            X, y, seed = geometry.X[rows], state.labels[rows], derive_seed(self.random_state, state.iteration)
            return fit_estimator(self.estimator, X, y, state.n_classes, seed, weights[rows], geometry.features)
        memberships = _memberships(state, rows, weights[rows], class_totals(geometry, state))
        C = max(1.0, LEAST_SPREAD / (column_variances(geometry.points[state.given]).sum() or LEAST_SPREAD))
        start = LinearModel(**state.arrays) if state.arrays else None
        return Pipeline((geometry.projection,), fit_logistic(geometry.points[rows], memberships, C, start, TOLERANCE))


def _memberships(state: State, rows: Array, weights: Array, real: Array) -> Array:
    """Each row's weight in the column of its class. The classes' totals stay in the proportions of the `real` ones."""
    memberships, pseudo = one_hot(state.labels[rows], state.n_classes) * weights[:, None], ~state.given[rows]
    allowed = PSEUDO_TO_GIVEN * real
    memberships[pseudo] *= allowed / np.maximum(memberships[pseudo].sum(axis=0), allowed)
    growth = memberships.sum(axis=0) / real
    return memberships * (growth.mean() / growth)
