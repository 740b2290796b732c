"""The scikit-learn face of the loop: validate once, run the method's hooks, keep what explains the run."""

from dataclasses import dataclass, replace
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from ssl_core.evaluation.folds import FoldMaker
from ssl_core.evaluation.matching import match_folds
from ssl_core.evaluation.screening import impute_censored
from ssl_core.loop import Geometry, GeometryT, Method, Model, State, drive
from ssl_core.parameters import check_parameters
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.targets import Target, check_weights, class_target, regression_target
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import serial_blas

NOTHING_ASKED = FoldMaker()


@dataclass(frozen=True)
class Problem:
    """Everything that the loop needs: a method, its view of the rows, and the `target` to learn.

    That is the `labels` as they were given, less any that would wreck the fit, and with a value for each censored one.
    """

    method: Method[Any]
    geometry: Geometry
    target: Target
    labels: Target

    @property
    def withheld(self) -> Array:
        """The rows whose label is not learnt from."""
        return np.flatnonzero(np.isnan(self.target.values) & ~np.isnan(self.labels.values))

    @serial_blas()
    def start(self) -> State:
        return self.method.start(self.geometry, self.target.values)

    def solve(self) -> State:
        return drive(self.method, self.geometry, self.start())


class LoopEstimator(BaseEstimator):
    """`fit` is `make_problem`, then the loop, then `finalize`. The flow calls the same three, with tasks in between.

    Attributes
    ----------
    transduction_ : (n_rows,) the given label of each training row, or else the final model's answer.
    labeled_iter_ : (n_rows,) the iteration that labelled each row: 0 if given, -1 if none did.
    n_iter_ : the number of iterations that were run.
    stop_reason_ : why the loop ended.
    model_ : the final model.
    features_ : what the model's input columns stand for.
    """

    transduction_: Array
    labeled_iter_: Array
    n_iter_: int
    stop_reason_: str | None
    model_: Model
    features_: Features
    n_features_in_: int

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from all the rows, labelled or not.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            The labelled rows and the unlabelled ones.
        y : array-like of shape (n_rows,)
            NaN or None where a row is unlabelled.
        sample_weight : array-like of shape (n_rows,), optional
            How much each label counts. One of weight 0 counts as blank.
        groups : array-like of shape (n_rows,), optional
            Rows that share a value stay in one fold, wherever the method validates.
        """
        folds = FoldMaker(None if groups is None else np.asarray(groups))
        problem = self.make_problem(X, y, sample_weight, folds)
        return self.finalize(problem, problem.solve())

    @serial_blas()
    def make_problem(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        folds: FoldMaker = NOTHING_ASKED,
        *,
        will_validate: bool = False,
        geometries: dict[str, Geometry] | None = None,
    ) -> Problem:
        """Check and encode the data, choose the folds, and do the method's label-free work.

        `folds` holds the user's groups and times. `geometries` shares the label-free work between targets.
        """
        labels = self.read_target(y)
        check_consistent_length(labels.values, folds.groups, folds.times)
        weights = None if sample_weight is None else check_weights(sample_weight, labels)
        if weights is not None:
            labels, weights = labels.hide(weights == 0), np.where(weights > 0, weights, 1.0)
            labels.require_two_classes()
        method, matrix, self.features_ = self._encode_training(X, labels)
        check_consistent_length(matrix, labels.values)
        names = self.levels_of(X) if will_validate or method.validates else None
        folds = match_folds(folds, matrix, self.features_, labels.values, labels.classes is not None, names)
        if geometries is None:
            geometry = method.prepare(matrix, self.features_)
        elif (geometry := geometries.get(key := joblib.hash((method, matrix, self.features_)))) is None:
            geometry = geometries[key] = method.prepare(matrix, self.features_)
        geometry = replace(geometry, folds=folds, sample_weight=weights)
        return Problem(method, geometry, self._screen(labels, geometry), labels)

    @serial_blas()
    def finalize(self, problem: Problem, state: State) -> Self:
        """Fit the final model on the loop's last state, and fill in the unlabelled rows."""
        blank = np.flatnonzero(np.isnan(problem.labels.values))
        self.model_ = problem.method.finish(problem.geometry, state)
        answers = problem.method.transduce(problem.geometry, state, self.model_, blank) if len(blank) else None
        self._keep_answers(problem, blank, answers)
        self.labeled_iter_ = np.where(np.isnan(problem.labels.values), state.joined, 0)
        self.n_iter_, self.stop_reason_ = state.iteration, state.stop_reason
        return self

    def read_target(self, y: Any) -> Target:
        """`y` as the loop sees it."""
        raise NotImplementedError

    def encode(self, X: Any) -> Matrix:
        """New rows as `model_` sees them."""
        raise NotImplementedError

    def _encode_training(self, X: Any, target: Target) -> tuple[Method[Any], Matrix, Features]:
        raise NotImplementedError

    def levels_of(self, X: Any) -> dict[str, Array]:
        """Each row's level in the columns that may name groups of rows."""
        return {}

    def _screen(self, labels: Target, geometry: Geometry) -> Target:
        """What the method is to learn from."""
        if labels.censoring is None:
            return labels
        return Target(impute_censored(geometry.X, geometry.features, labels))

    def _keep_answers(self, problem: Problem, blank: Array, answers: Array | None) -> None:
        raise NotImplementedError

    def _answer(self, X: Any) -> Array:
        check_is_fitted(self)
        with serial_blas():
            return self.model_.predict(self.encode(X))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")


class Regressor(RegressorMixin, LoopEstimator):
    """A loop estimator whose target is a measurement."""

    def read_target(self, y: Any) -> Target:
        return regression_target(y)

    def predict(self, X: Any) -> Array:
        """A value for each row of `X`."""
        return self._answer(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the rows that have a label."""
        values = self.read_target(y).values
        real = ~np.isnan(values)
        weights = None if sample_weight is None else np.asarray(sample_weight)[real]
        return float(r2_score(values[real], self.predict(X)[real], sample_weight=weights))

    def _keep_answers(self, problem: Problem, blank: Array, answers: Array | None) -> None:
        learnt = problem.target.values
        self.transduction_ = np.where(np.isnan(learnt), problem.labels.values, learnt)
        if answers is not None:
            self.transduction_[blank] = answers


class Classifier(ClassifierMixin, LoopEstimator):
    """A loop estimator whose target is a class.

    Attributes
    ----------
    classes_ : (n_classes,) sorted, as the columns of `predict_proba` are.
    class_order_ : (n_classes,) for each of `classes_`, its column in `model_.predict`.
    label_distributions_ : (n_rows, n_classes) the probabilities behind `transduction_`.
    """

    classes_: Array
    class_order_: Array
    label_distributions_: Array

    def read_target(self, y: Any) -> Target:
        return class_target(y)

    def predict_proba(self, X: Any) -> Array:
        """For each row of `X`, the probability of each of `classes_`."""
        return self._answer(X)[:, self.class_order_]

    def predict(self, X: Any) -> Array:
        """The most probable class of each row of `X`."""
        return self.most_probable(self.predict_proba(X))

    def most_probable(self, probabilities: Array) -> Array:
        """The class that each row of probabilities favours. A tie goes to the class seen first in `fit`."""
        by_appearance = np.argsort(self.class_order_)
        return self.classes_[by_appearance[self._decide(probabilities[:, by_appearance])]]

    def _decide(self, probabilities: Array) -> Array:
        return probabilities.argmax(axis=1)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the rows that have a label."""
        labels = np.asarray(y, dtype=object).ravel()
        real = self._has_label(labels)
        weights = None if sample_weight is None else np.asarray(sample_weight)[real]
        return float(np.average(labels[real] == self.predict(X)[real], weights=weights))

    def _has_label(self, labels: Array) -> Array:
        return pd.notna(labels)

    def _keep_answers(self, problem: Problem, blank: Array, answers: Array | None) -> None:
        target = problem.target
        assert target.classes is not None
        self.class_order_ = np.argsort(target.classes)
        self.classes_ = target.classes[self.class_order_]
        probabilities = (target.values[:, None] == np.arange(len(self.classes_))).astype(np.float64)
        if answers is not None:
            probabilities[blank] = answers
        self.label_distributions_ = probabilities[:, self.class_order_]
        self.transduction_ = self.most_probable(self.label_distributions_)


class ArrayEstimator(LoopEstimator, Method[GeometryT]):
    """A method that is its own estimator, on numeric arrays. It takes sparse ones if it takes text as words."""

    def encode(self, X: Any) -> Matrix:
        return self._validate(X, reset=False)

    def _encode_training(self, X: Any, target: Target) -> tuple[Method[Any], Matrix, Features]:
        method = check_parameters(self)
        matrix = self._validate(X, reset=True)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        return method, matrix, Features.numbers(names)

    def _validate(self, X: Any, reset: bool) -> Matrix:
        accept_sparse = "csr" if get_tags(self).input_tags.sparse else False
        matrix = validate_data(self, X, reset=reset, accept_sparse=accept_sparse, dtype=np.float64, order="C")
        return sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.text_encoding != "topics"
        return tags


class RegressionMethod(Regressor, ArrayEstimator[GeometryT]):
    """Subclass this, write the hooks of `Method`, and add a line to the registry."""


class ClassificationMethod(Classifier, ArrayEstimator[GeometryT]):
    """Subclass this, write the hooks of `Method`, and add a line to the registry."""
