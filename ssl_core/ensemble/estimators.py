"""The user's own estimators as members of the committee."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from ssl_core.custom import EstimatorMethod, as_method
from ssl_core.ensemble.dataset import Dataset
from ssl_core.ensemble.learner import Fits, Member, Source, Tuned
from ssl_core.ensemble.links import Rescaling
from ssl_core.ensemble.representations import components, unchanged
from ssl_core.loop import Geometry, Method, Model, State, solve
from ssl_core.models.adapter import check_estimator_type, takes_weights
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.pipeline import Affine
from ssl_core.regression.members import member_names
from ssl_core.utils.arrays import Array, Matrix, stack_rows
from ssl_core.utils.parallel import thread_map


def own_members(
    estimators: Sequence[BaseEstimator] | None, geometry: Geometry, state: State, classifies: bool
) -> list[Member]:
    """Each gets the features in the user's units or, if they are sparse and it needs dense ones, their components."""
    members = []
    for name, estimator in zip(member_names(estimators or []), estimators or [], strict=True):
        check_estimator_type(estimator, classifies)
        method = as_method(estimator, int(state.arrays["seed"]))
        rows = components if sparse.issparse(geometry.X) and not get_tags(method).input_tags.sparse else unchanged
        learner = MethodLearner(method, None if classifies else Rescaling.fit(state.labels[state.given]))
        if method.uses_unlabeled:  # its twin joins too, or a strong learner would pass for a gain from U
            members.append(Member(f"your {name}", rows, learner, Source.ALL_ROWS))
            name += " on labels only"
        members.append(Member(f"your {name}", rows, learner))
    return members


@dataclass(frozen=True)
class MethodLearner:
    """A method as a learner. It sees a measurement in the user's units, to which `rescaling` leads back."""

    method: Method[Any]
    rescaling: Rescaling | None

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        X, features = data.X, data.features
        if data.unlabeled is not None:
            X = stack_rows(X, data.unlabeled)
        if X.shape[1] != len(features.names):
            features = Features.numbers(f"x{i}" for i in range(X.shape[1]))
        return fit_folds(self.method, self.method.prepare(X, features), data, self.rescaling)


def fit_folds(method: Method[Any], geometry: Geometry, data: Dataset, rescaling: Rescaling | None = None) -> Fits:
    """The geometry's rows start with those of `data`. A fold's held-out rows are unlabelled rows to the method."""
    n_rows, n_labeled = geometry.X.shape[0], len(data.y)
    if not isinstance(method, EstimatorMethod) or takes_weights(method.estimator):  # its validation is weighted anyway
        geometry = replace(geometry, sample_weight=np.append(data.weights, np.ones(n_rows - n_labeled)))

    def fit_fold(train: Array) -> Model:
        y = np.full(n_rows, np.nan)
        if rescaling:
            y[np.flatnonzero(train)] = rescaling.centre + rescaling.scale * data.y[train]
            back = Affine(np.array([1 / rescaling.scale]), -rescaling.centre / rescaling.scale)
        else:
            seen, y[np.flatnonzero(train)] = np.unique(data.y[train].argmax(axis=1), return_inverse=True)
            back = Affine(np.eye(data.y.shape[1])[seen], 0.0)
        return Remapped(solve(method, geometry, y)[1], back)

    return Fits(thread_map(fit_fold, data.train))


@stored("remapped")
@dataclass(frozen=True)
class Remapped(Model):
    """A model's answers in the committee's terms: a standardised measurement, or a column for every class."""

    model: Model
    mapping: Affine

    def predict(self, X: Matrix) -> Array:
        return self.mapping.predict(self.model.predict(X).reshape(X.shape[0], -1))
