"""Fit any scikit-learn estimator as a model of the loop, so that the same seed always gives the same model."""

import threading
import warnings
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import get_tags

from ssl_core.errors import InputError
from ssl_core.loop import Model, derive_seed
from ssl_core.models.linear import one_hot, softmax
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import map_rows

_ONE_SOLVER_AT_A_TIME = threading.RLock()
"""liblinear and libsvm draw from one generator for the whole process, which also has one list of warning filters."""


@stored("user_model")
@dataclass(frozen=True)
class UserModel(Model):
    """A fitted regressor or, with `n_classes`, a classifier. Margins stand in for missing probabilities."""

    estimator: Any
    n_classes: int | None = None

    def predict(self, X: Matrix) -> Array:
        return map_rows(lambda rows: self._answer(_own_copy(rows)), X)

    def _answer(self, X: Any) -> Array:
        if self.n_classes is None:
            return np.asarray(self.estimator.predict(X), np.float64).reshape(X.shape[0])
        if hasattr(self.estimator, "predict_proba"):
            known = self.estimator.predict_proba(X)
        elif hasattr(self.estimator, "decision_function"):
            margins = self.estimator.decision_function(X)
            known = softmax(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins * 2)
        else:
            return one_hot(self.estimator.predict(X), self.n_classes)
        return known @ one_hot(self.estimator.classes_, self.n_classes)


def fit_estimator(estimator: BaseEstimator, X: Matrix, y: Array, n_classes: int | None, seed: int) -> UserModel:
    """Fit a copy of `estimator` to values or, with `n_classes`, to class codes."""
    check_estimator_type(estimator, n_classes is not None)
    if sparse.issparse(X) and not get_tags(estimator).input_tags.sparse:
        raise InputError(f"{type(estimator).__name__} cannot take sparse rows, such as text. Choose one that can.")
    copy = seeded(estimator, seed)
    with ExitStack() as stack:
        if any(hasattr(part, "max_iter") and _is_from(part, "sklearn") for part in _parts(copy)):
            stack.enter_context(_ONE_SOLVER_AT_A_TIME)
            stack.enter_context(warnings.catch_warnings(action="ignore", category=ConvergenceWarning))
        copy.fit(_own_copy(X), y.astype(np.float64 if n_classes is None else np.intp))
    return UserModel(copy, n_classes)


def check_estimator_type(estimator: BaseEstimator, classifies: bool) -> None:
    kind, example = ("classifier", "LogisticRegression") if classifies else ("regressor", "Ridge")
    if get_tags(estimator).estimator_type != kind:
        raise InputError(f"{type(estimator).__name__} is not a {kind}. Use one such as sklearn.linear_model.{example}.")


def seeded[T: BaseEstimator](estimator: T, seed: int) -> T:
    """A copy in which each `random_state` that was left at None comes from `seed`."""
    copy = clone(estimator)
    for index, (key, value) in enumerate(sorted(copy.get_params().items())):
        name = key.rpartition("__")[2]
        if name == "random_state" and value is None:
            copy.set_params(**{key: derive_seed(seed, index) if "__" in key else seed})
        elif name == "n_jobs" and value is not None:
            copy.set_params(**{key: 1})  # a threaded ensemble sums in any order
    return copy


def _parts(estimator: BaseEstimator) -> list[BaseEstimator]:
    """The estimator, and all those inside it."""
    return [estimator, *(part for part in estimator.get_params().values() if isinstance(part, BaseEstimator))]


def _is_from(estimator: BaseEstimator, package: str) -> bool:
    return any(cls.__module__.startswith(f"{package}.") for cls in type(estimator).__mro__ if "fit" in vars(cls))


def _own_copy(X: Matrix) -> Matrix:
    """Some estimators overwrite their input, which others are reading. Several refuse 64-bit indices."""
    if not sparse.issparse(X):
        return X.copy()
    return sparse.csr_array((X.data, *sparse.safely_cast_index_arrays(X)), shape=X.shape, copy=True)
