"""What co-training and the two kinds of co-EM share: rows seen through two views, and a model for each view."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ssl_core.base import ClassificationMethod
from ssl_core.classification.views import Split, ViewIndices, Views, choose_views, is_text
from ssl_core.loop import Description, Geometry, Model, State, derive_seed
from ssl_core.models.linear import softmax
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.pipeline import Columns, Pipeline
from ssl_core.utils.arrays import Array, Matrix


@dataclass(frozen=True)
class ViewGeometry(Geometry):
    """`parts` holds each view's columns, as the method's `prepare_view` left them."""

    views: Views
    parts: tuple[Any, ...]

    @cached_property
    def are_texts(self) -> bool:
        return all(is_text(part.X, part.features) for part in self.parts)

    def can_balance(self, state: State) -> bool:
        """Labelled texts alone cannot balance naive Bayes, which is far surer of them than of any new text."""
        return not (state.given.all() and self.are_texts)


@stored("two_view_model")
@dataclass(frozen=True)
class TwoViewModel(Model):
    """The geometric mean of the views' probabilities, with `offsets` added to its logarithm."""

    views: Views
    models: tuple[Model, ...]
    offsets: Array

    def predict(self, X: Matrix) -> Array:
        return softmax(mean_log([member.predict(X) for member in self.members().values()]) + self.offsets)

    @property
    def uses_pseudo_labels(self) -> bool:
        return any(model.uses_pseudo_labels for model in self.models)

    def members(self) -> Mapping[str, Model]:
        pairs = enumerate(zip(self.views.columns, self.models, strict=True), start=1)
        return {f"view {number}": Pipeline((Columns(columns),), model) for number, (columns, model) in pairs}

    def describe(self, features: Features) -> Description:
        return {"Views": self.views.describe(features)}


class TwoViewMethod(ClassificationMethod[ViewGeometry]):
    """A subclass writes `prepare_view`, and has the parameters below."""

    views: ViewIndices | None
    split: Split
    random_state: int | None

    @abstractmethod
    def prepare_view(self, X: Matrix, features: Features) -> Any:
        """The label-free work on one view's columns."""

    def prepare(self, X: Matrix, features: Features) -> ViewGeometry:
        views = choose_views(X, features, self.views, self.split, derive_seed(self.random_state))
        return self.prepare_views(X, features, views)

    def prepare_views(self, X: Matrix, features: Features, views: Views) -> ViewGeometry:
        """`prepare`, for views that are already chosen."""
        parts = tuple(self.prepare_view(X[:, columns], features.take(columns)) for columns in views.columns)
        return ViewGeometry(X, features, views, parts)


def mean_log(probabilities: Array | list[Array]) -> Array:
    """The mean over views of their log-probabilities. A zero counts as the smallest float."""
    return np.log(np.maximum(probabilities, np.finfo(float).tiny)).mean(axis=0)


def view_metrics(scores: Array | list[Array], given: Array, unlabeled_weight: float) -> dict[str, float]:
    """The share of U on which the views' scores favour the same class, and what a row of U counts for."""
    if given.all():
        return {}
    first, second = (view[~given].argmax(axis=1) for view in scores)
    return {"agreement": float(np.mean(first == second)), "unlabeled_weight": float(unlabeled_weight)}
