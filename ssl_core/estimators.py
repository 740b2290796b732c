"""The two estimators that take a table as it comes, encode it, and run a named method."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, get_tags

from ssl_core.base import Classifier, LoopEstimator, Problem, Regressor
from ssl_core.errors import InputError, in_python_terms
from ssl_core.evaluation.decisions import Decision
from ssl_core.evaluation.screening import find_slips, settle_columns
from ssl_core.io.frames import as_pandas, is_frame
from ssl_core.loop import Geometry, Method
from ssl_core.models.adapter import check_positions
from ssl_core.parameters import build_method
from ssl_core.preprocessing.categories import distinct_values, level_key
from ssl_core.preprocessing.columns import LeftOut
from ssl_core.preprocessing.encoding import Encoder, fit_encoder
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.missing_codes import missing_codes
from ssl_core.preprocessing.targets import Target, class_target
from ssl_core.registry import Task
from ssl_core.registry import method as estimator_with_tag
from ssl_core.settings import Metric
from ssl_core.utils.arrays import Array, Matrix, at_most

MOST_NAMING_COLUMNS, MOST_RESPELLED_LEVELS, MOST_TUNING_ROWS = 50, 10_000, 20_000
NESTED = "params__"


class TableEstimator(LoopEstimator):
    """What the two have in common."""

    task: ClassVar[Task]
    method: str | BaseEstimator
    params: Mapping[str, Any] | None
    random_state: int | None
    column_types: Mapping[str, str] | None
    encoder: str | None
    metric: Metric | None
    encoder_: Encoder
    decision_: Decision

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, each of `params` is also there as ``params__NAME``."""
        nested = self.params if deep and isinstance(self.params, Mapping) else {}
        return super().get_params(deep) | {f"{NESTED}{name}": value for name, value in nested.items()}

    def set_params(self, **params: Any) -> Self:
        """``params__C=1`` sets one of the method's settings, and keeps the others."""
        nested = {name.removeprefix(NESTED): params.pop(name) for name in list(params) if name.startswith(NESTED)}
        super().set_params(**params)
        if nested:
            self.params = {**(self.params or {}), **nested}
        return self

    @in_python_terms()
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        return super().fit(X, y, sample_weight, groups)

    def encode(self, X: Any) -> Matrix:
        return self.encoder_.transform(X)

    @in_python_terms()
    def _answer(self, X: Any) -> Array:
        return super()._answer(X)

    def _encode_training(self, X: Any, target: Target) -> tuple[Method[Any], Matrix, Features]:
        method = build_method(self.task, self.method, self.params, self.random_state)
        X, labeled = as_pandas(X) if is_frame(X) else X, ~np.isnan(target.values)
        encode = partial(
            fit_encoder,
            X,
            labeled=labeled,
            text=method.text_encoding,
            dense=not get_tags(method).input_tags.sparse,
            column_types=self.column_types,
            y=target.values
            if target.classes is None
            else target.classes[np.where(labeled, target.values, 0).astype(int)],
            encoder=self.encoder,
        )
        self.encoder_, matrix = encode()
        self.__dict__.pop("feature_names_in_", None)  # of an earlier fit
        if isinstance(X, pd.DataFrame):
            if settled := dict(settle_columns(X, self.encoder_, self.levels_of(X), matrix, target)):
                self.encoder_, matrix = encode(settled=settled)
            if all(isinstance(name, str) for name in X.columns):
                self.feature_names_in_ = X.columns.to_numpy(dtype=object)
        self.n_features_in_ = self.encoder_.n_columns
        check_positions(method, [column.name for column in self.encoder_.columns], self.encoder_.features)
        return method, matrix, self.encoder_.features

    def levels_of(self, X: Any) -> dict[str, Array]:
        """A blank cell names no group, so each has a level of its own."""
        if not is_frame(X):
            return {}
        frame, columns, levels = as_pandas(X), self.encoder_.columns, {}
        naming = [i for i, column in enumerate(columns) if column.kind in ("category", "identifier")]
        for i in [i for i in naming if columns[i].left_out != LeftOut.EARLIER_ANSWER][:MOST_NAMING_COLUMNS]:
            codes, values = distinct_values(frame.iloc[:, i])
            if len(values) <= min(len(frame), MOST_RESPELLED_LEVELS):
                keys = np.array([level_key(value) or None for value in values], dtype=object)
                codes = pd.factorize(keys)[0][codes]
            else:
                codes = np.where(codes == len(values) - 1, -1, codes)
            if 1 < codes.max() + 1 < np.sum(codes >= 0):
                levels[columns[i].name] = np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)
        return levels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


@estimator_with_tag("regressor")
class FewLabelRegressor(Regressor, TableEstimator):
    """Fill in a measurement that only some rows have.

    A label such as ``"<1.0"`` is learnt from as a limit, a code such as -999 counts as blank, and a label that would
    wreck the fit is kept out of it. Answers stay within the range that the target evidently has.

    Parameters
    ----------
    method : str or estimator, default="auto"
        ``auto``, ``mssra``, ``coreg`` or ``graph``; on labels only, ``m5``, ``svr`` or ``forest``; or your own.
    params : dict, default=None
        The method's settings. An estimator among them may be named by its import path.
    random_state : int or None, default=0
        The seed of all randomness.
    column_types : dict, default=None
        ``number``, ``category``, ``date``, ``text``, ``vector`` or ``identifier``, for columns that were typed wrongly.
    encoder : str, default=None
        A sentence-transformers model for the text columns, by hub name or folder.
    metric : {"rmse", "mae"}, default=None
        What a run's verdict compares.

    Attributes
    ----------
    encoder_ : Encoder
        Says how each column was typed, and why.
    decision_ : Decision
        Holds the target's range.

    References
    ----------
    Linnenbrink, Milà, Ludwig and Meyer (2024), on the nearest-neighbour distance matching that chooses the folds.

    Examples
    --------
    >>> table = pd.DataFrame({"dose": [1, 2, 3, 4, 5], "response": [10, 20, None, 40, 50]})
    >>> FewLabelRegressor("svr").fit(table[["dose"]], table["response"]).transduction_.round()
    array([10., 20., 30., 40., 50.])
    """

    task: ClassVar[Task] = "regression"
    method: str | BaseEstimator = "auto"
    params: Mapping[str, Any] | None = None
    random_state: int | None = 0
    column_types: Mapping[str, str] | None = None
    encoder: str | None = None
    metric: Metric | None = None

    def read_target(self, y: Any) -> Target:
        target = super().read_target(y)
        measured = target.values if target.censoring is None else np.where(target.censoring, np.nan, target.values)
        return target.hide(np.isin(measured, missing_codes(measured)))

    def predict(self, X: Any) -> Array:
        """A value for each row of `X`."""
        answers = super().predict(X)
        return self.decision_.decide(answers)

    def _screen(self, labels: Target, geometry: Geometry) -> Target:
        sound = labels.hide(find_slips(geometry.X, geometry.features, labels.values))
        self.decision_ = Decision.of(sound, self.metric, None, extrapolates=geometry.folds.times is not None)
        return super()._screen(sound, geometry)

    def _keep_answers(self, problem: Problem, blank: Array, answers: Array | None) -> None:
        super()._keep_answers(problem, blank, None if answers is None else self.decision_.decide(answers))


@estimator_with_tag("classifier")
class FewLabelClassifier(Classifier, TableEstimator):
    """Fill in a class that only some rows have.

    Where a class is rare, rows are given it from the probability at which its expected F1 is largest.

    Parameters
    ----------
    method : str or estimator, default="auto"
        ``auto``, another name in `ssl_core.registry`, or your own.
    params : dict, default=None
        The method's settings. An estimator among them may be named by its import path.
    random_state : int or None, default=0
        The seed of all randomness.
    column_types : dict, default=None
        ``number``, ``category``, ``date``, ``text``, ``vector`` or ``identifier``, for columns that were typed wrongly.
    views : two lists of str, default=None
        Column names or patterns such as ``title_*``, for the methods that learn from two views.
    unlabeled : scalar or None, default="auto"
        A value of `y` that marks unlabelled rows, as NaN and None always do. It has to be given only where integer
        classes hold -1 and 0 and nothing is blank: -1 for scikit-learn's marker, or None.
    encoder : str, default=None
        A sentence-transformers model for the text columns, by hub name or folder.
    metric : {"accuracy", "balanced_accuracy", "f1", "macro_f1"}, default=None
        What `predict` aims at. By default it is accuracy, unless a class is rare.
    positive : scalar, default=None
        The class that matters.

    Attributes
    ----------
    encoder_ : Encoder
        Says how each column was typed, and why.
    decision_ : Decision
        Holds the metric, and the classes' weights.

    References
    ----------
    Linnenbrink, Milà, Ludwig and Meyer (2024), on the nearest-neighbour distance matching that chooses the folds.

    Examples
    --------
    >>> table = pd.DataFrame({"weight": [9, 10, 11, 90, 100, 110], "bird": ["wren", None, "wren", "jay", None, "jay"]})
    >>> FewLabelClassifier("gaussian_em").fit(table[["weight"]], table["bird"]).transduction_.tolist()
    ['wren', 'wren', 'wren', 'jay', 'jay', 'jay']
    """

    task: ClassVar[Task] = "classification"
    method: str | BaseEstimator = "auto"
    params: Mapping[str, Any] | None = None
    random_state: int | None = 0
    column_types: Mapping[str, str] | None = None
    views: Sequence[Sequence[str | int]] | None = None
    unlabeled: Any = "auto"
    encoder: str | None = None
    metric: Metric | None = None
    positive: Any = None

    def read_target(self, y: Any) -> Target:
        target = class_target(y)
        assert target.classes is not None
        classes = target.classes.tolist()
        if self.unlabeled == "auto":
            if -1 in classes and 0 in classes and not np.isnan(target.values).any():
                raise InputError(
                    "The classes hold -1 and 0, and no label is blank. Set unlabeled=-1 if -1 marks the "
                    "unlabelled rows, as in scikit-learn, or unlabeled=None if it is a real class."
                )
        elif self.unlabeled in classes:
            labels = np.asarray(y, dtype=object).ravel()
            return class_target(np.where(self._has_label(labels), labels, np.nan))
        return target

    def _has_label(self, labels: np.ndarray) -> np.ndarray:
        real = pd.notna(labels)
        if self.unlabeled != "auto":
            real[real] = labels[real] != self.unlabeled
        return real

    def _encode_training(self, X: Any, target: Target) -> tuple[Method[Any], Matrix, Features]:
        self.decision_ = Decision.of(target, self.metric, self.positive)
        method, matrix, features = super()._encode_training(X, target)
        if self.views is not None:
            if not hasattr(method, "views"):
                raise InputError(f"{self.method!r} does not use views. Leave them out, or choose a two-view method.")
            method.views = [self.encoder_.select(view) for view in self.views]
        return method, matrix, features

    def _keep_answers(self, problem: Problem, blank: Array, answers: Array | None) -> None:
        if self.decision_.metric != "accuracy":
            codes = np.delete(problem.target.values, blank).astype(int)
            shares = np.bincount(codes) / len(codes)
            # A model's answers for its own labelled rows are too sure to set a threshold by.
            sample = None if answers is None or len(answers) * shares.min() < 1 else at_most(answers, MOST_TUNING_ROWS)
            self.decision_ = self.decision_.tuned(sample, shares)
        super()._keep_answers(problem, blank, answers)

    def _decide(self, probabilities: Array) -> Array:
        return self.decision_.decide(probabilities)
