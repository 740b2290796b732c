"""The two estimators that take a table as it comes, encode it, and run a named method."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils import Tags, get_tags

from ssl_core.base import Classifier, LoopEstimator, Regressor
from ssl_core.errors import InputError
from ssl_core.loop import Method
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.encoding import Encoder, fit_encoder
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.targets import Target, class_target
from ssl_core.registry import Task
from ssl_core.utils.arrays import Matrix
from ssl_core.utils.parameters import build_method


class TableEstimator(LoopEstimator):
    """What the two have in common.

    Attributes
    ----------
    encoder_ : the fitted encoder, which says how each column was typed and why.
    """

    task: ClassVar[Task]
    method: str
    params: Mapping[str, Any] | None
    random_state: int | None
    column_types: Mapping[str, str] | None
    encoder_: Encoder

    def encode(self, X: Any) -> Matrix:
        return self.encoder_.transform(X)

    def _encode_training(self, X: Any, target: Target) -> tuple[Method[Any], Matrix, Features]:
        method = build_method(self.task, self.method, self.params, self.random_state)
        self.encoder_, matrix = fit_encoder(
            X,
            labeled=~np.isnan(target.values),
            text=method.text_encoding,
            dense=not get_tags(method).input_tags.sparse,
            column_types=self.column_types,
        )
        self.n_features_in_ = self.encoder_.n_columns
        if isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = X.columns.to_numpy(dtype=object)
        return method, matrix, self.encoder_.features

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


@stored("regressor")
class FewLabelRegressor(Regressor, TableEstimator):
    """Fill in a measurement that only some rows have.

    Parameters
    ----------
    method : ``auto``, ``mssra``, ``coreg`` or ``graph``; or, on labels only, ``m5``, ``svr`` or ``forest``.
    params : the method's settings. An estimator among them may be named by its import path.
    random_state : the seed of all randomness.
    column_types : ``number``, ``category``, ``date``, ``text`` or ``identifier``, for columns that were typed wrongly.

    Examples
    --------
    >>> table = pd.DataFrame({"dose": [1, 2, 3, 4, 5], "response": [10, 20, None, 40, 50]})
    >>> FewLabelRegressor("svr").fit(table[["dose"]], table["response"]).transduction_.round()
    array([10., 20., 30., 40., 50.])
    """

    task = "regression"

    def __init__(
        self,
        method: str = "auto",
        params: Mapping[str, Any] | None = None,
        random_state: int | None = 0,
        column_types: Mapping[str, str] | None = None,
    ) -> None:
        self.method = method
        self.params = params
        self.random_state = random_state
        self.column_types = column_types


@stored("classifier")
class FewLabelClassifier(Classifier, TableEstimator):
    """Fill in a class that only some rows have.

    Parameters
    ----------
    method : ``auto``, or another name in `ssl_core.registry`.
    params : the method's settings. An estimator among them may be named by its import path.
    random_state : the seed of all randomness.
    column_types : ``number``, ``category``, ``date``, ``text`` or ``identifier``, for columns that were typed wrongly.
    views : two lists of column names or patterns such as ``title_*``, for the methods that learn from two views.
    unlabeled : a value of `y` that marks unlabelled rows, as NaN and None always do. It has to be given only
        where integer classes hold -1 and 0 and nothing is blank: -1 for scikit-learn's marker, or None.
    """

    task = "classification"

    def __init__(
        self,
        method: str = "auto",
        params: Mapping[str, Any] | None = None,
        random_state: int | None = 0,
        column_types: Mapping[str, str] | None = None,
        views: Sequence[Sequence[str | int]] | None = None,
        unlabeled: Any = "auto",
    ) -> None:
        self.method = method
        self.params = params
        self.random_state = random_state
        self.column_types = column_types
        self.views = views
        self.unlabeled = unlabeled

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
        method, matrix, features = super()._encode_training(X, target)
        if self.views is not None:
            if not hasattr(method, "views"):
                raise InputError(f"{self.method!r} does not use views. Leave them out, or choose a two-view method.")
            method.views = [self.encoder_.select(view) for view in self.views]
        return method, matrix, features
