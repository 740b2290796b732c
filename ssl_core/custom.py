"""Run any scikit-learn estimator as a method, the semi-supervised ones included."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import Tags, get_tags

from ssl_core.loop import NOTHING_TO_ITERATE, Deferred, Geometry, Method, Model, State, derive_seed
from ssl_core.models.adapter import UserModel, final_step, fit_estimator, is_from, parts_of, seeded
from ssl_core.utils.arrays import Array


def as_method(estimator: BaseEstimator, seed: int | None) -> Method[Any]:
    """A copy of `estimator` that the loop can run. Each `random_state` in it that is None comes from `seed`."""
    copy = clone(estimator) if seed is None else seeded(estimator, seed)
    return copy if isinstance(copy, Method) else EstimatorMethod(copy, seed)


class EstimatorMethod(BaseEstimator, Method[Geometry]):
    """One step, which is the estimator's `fit`. It sees the unlabelled rows only if it can learn from them."""

    def __init__(self, estimator: BaseEstimator, random_state: int | None) -> None:
        self.estimator = estimator
        self.random_state = random_state
        self.uses_unlabeled = takes_unlabeled(estimator)  # type: ignore[misc]
        self.text_encoding = "tfidf" if get_tags(self).input_tags.sparse else "topics"  # type: ignore[misc]

    def step(self, geometry: Geometry, state: State) -> tuple[State, Model]:
        return state.advance(stop_reason=NOTHING_TO_ITERATE), Deferred(lambda: self.finish(geometry, state))

    def finish(self, geometry: Geometry, state: State) -> Model:
        rows = np.flatnonzero(state.given | self.uses_unlabeled)
        n_classes = state.n_classes if is_classifier(self.estimator) else None
        weights = None if geometry.sample_weight is None else np.where(state.given, geometry.sample_weight, 1)[rows]
        X, y, seed = geometry.X[rows], state.labels[rows], derive_seed(self.random_state)
        return fit_estimator(self.estimator, X, y, n_classes, seed, weights, geometry.features)

    def transduce(self, geometry: Geometry, state: State, model: Model, rows: Array) -> Array:
        assert isinstance(model, UserModel)
        if self.uses_unlabeled and hasattr(last := final_step(model.estimator), "label_distributions_"):
            return model.in_class_order(last.label_distributions_[rows])
        return model.predict(geometry.X[rows])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = (
            get_tags(self.estimator).input_tags.sparse and final_step(self.estimator) is self.estimator
        )
        return tags


def takes_unlabeled(estimator: BaseEstimator) -> bool:
    """Whether it reads a class of -1, or a value of NaN, as no label. scikit-learn has no tag for that.

    An attribute `uses_unlabeled` decides. A classifier of another library that has none is tried on a few rows.
    """
    last = final_step(estimator)
    if hasattr(last, "uses_unlabeled"):
        return bool(last.uses_unlabeled)
    if any(is_from(part, "sklearn.semi_supervised") for part in parts_of(last)):
        return True
    if is_from(last, "sklearn") or not is_classifier(last):
        return False
    y = np.resize([0, 1, -1], 60)
    X = np.random.default_rng(0).random((60, 4)) + 3 * (y % 3)[:, None]
    try:
        with warnings.catch_warnings(action="ignore"):
            fitted = clone(last).fit(X, y)
            return -1 not in [*fitted.classes_, *np.ravel(fitted.predict(X))]
    except Exception:  # such as a refusal of -1. Labelled rows alone are safe for any classifier
        return False
