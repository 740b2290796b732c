"""Fit any scikit-learn estimator as a model of the loop, so that the same seed always gives the same model."""

import threading
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter
lazy from sklearn.compose import ColumnTransformer
lazy from sklearn.pipeline import Pipeline

from ssl_core.errors import LISTED_NAMES, InputError
from ssl_core.loop import Model, derive_seed
from ssl_core.models.linear import one_hot, softmax
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.utils.arrays import Array, Matrix, dense
from ssl_core.utils.parallel import map_rows

OTHER_LEVEL = "(other)"
_ONE_SOLVER_AT_A_TIME = threading.RLock()
"""liblinear and libsvm draw from one generator for the whole process, which also has one list of warning filters."""


@stored("user_model")
@dataclass(frozen=True)
class UserModel(Model):
    """A fitted regressor or, with `n_classes`, a classifier. Margins stand in for missing probabilities."""

    estimator: Any
    n_classes: int | None = None
    table: Features | None = None
    """Set if the estimator takes a DataFrame of the table's columns, which these features were made from."""

    def predict(self, X: Matrix) -> Array:
        return map_rows(lambda rows: self._answer(_input(rows, self.table)), X)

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
        return self.in_class_order(known)

    def in_class_order(self, probabilities: Array) -> Array:
        """With a column for every class. A row that no label reached, as in label propagation, gets even odds."""
        assert self.n_classes is not None
        reached = probabilities.sum(axis=1, keepdims=True) > 0
        return np.where(reached, probabilities @ one_hot(self.estimator.classes_, self.n_classes), 1 / self.n_classes)


def fit_estimator(
    estimator: BaseEstimator,
    X: Matrix,
    y: Array,
    n_classes: int | None,
    seed: int,
    weights: Array | None = None,
    features: Features | None = None,
) -> UserModel:
    """Fit a copy of `estimator` to values or, with `n_classes`, to class codes, among which NaN becomes -1.

    It gets an array or, if it fails on that and there are `features`, the table's columns by name.
    """
    check_estimator_type(estimator, n_classes is not None)
    if sparse.issparse(X) and not get_tags(estimator).input_tags.sparse:
        raise InputError(f"{type(estimator).__name__} cannot take sparse rows, such as text. Choose one that can.")
    target = y if n_classes is None else np.nan_to_num(y, nan=-1).astype(np.intp)
    keywords = {} if weights is None or (weights == 1).all() else {_weight_keyword(estimator): weights}

    def fit(table: Features | None) -> UserModel:
        copy = seeded(estimator, seed)
        with config_context(enable_metadata_routing=False), ExitStack() as stack:
            if any(hasattr(part, "max_iter") and is_from(part, "sklearn") for part in parts_of(copy)):
                stack.enter_context(_ONE_SOLVER_AT_A_TIME)
                stack.enter_context(warnings.catch_warnings(action="ignore", category=ConvergenceWarning))
                warnings.filterwarnings("ignore", "y contains no unlabeled")  # as in a labels-only twin
            copy.fit(_input(X, table), target.copy(), **keywords)
        return UserModel(copy, n_classes, table)

    try:
        return fit(None)
    except Exception as error:
        if features is None:
            raise
        try:
            return fit(features)
        except Exception as second_error:
            if any(isinstance(part, Pipeline) for part in parts_of(estimator)):
                raise _columns_error(second_error, _input(X[:1], features), features) from second_error
        raise error from None


def check_positions(method: BaseEstimator, columns: Sequence[str], features: Features) -> None:
    """Refuse a pipeline that picks the table's `columns` by position, if encoding has moved them."""
    for part in parts_of(method)[1:] if tuple(columns) != features.sources else ():
        if isinstance(part, Pipeline) and isinstance(first := part.steps[0][1], ColumnTransformer):
            for name, _, chosen in first.transformers:
                ends = [chosen.start, chosen.stop] if isinstance(chosen, slice) else np.ravel(chosen).tolist()
                if any(isinstance(end, int) for end in ends):
                    raise InputError(
                        f"The pipeline's {name!r} picks columns by position, but they move when the table is encoded. "
                        "Pick them by name. Those of an array are called x0, x1 and so on."
                    )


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


def parts_of(estimator: BaseEstimator) -> list[BaseEstimator]:
    """The estimator, and all those inside it."""
    values = (value if isinstance(value, list | tuple) else [value] for value in estimator.get_params().values())
    return [estimator, *(part for items in values for part in items if isinstance(part, BaseEstimator))]


def final_step(estimator: BaseEstimator) -> Any:
    return final_step(estimator.steps[-1][1]) if isinstance(estimator, Pipeline) else estimator


def is_from(estimator: BaseEstimator, package: str) -> bool:
    return any(cls.__module__.startswith(f"{package}.") for cls in type(estimator).__mro__ if "fit" in vars(cls))


def takes_weights(estimator: BaseEstimator) -> bool:
    return bool(has_fit_parameter(final_step(estimator), "sample_weight"))


def _weight_keyword(estimator: BaseEstimator) -> str:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_keyword(last)}"
    if not takes_weights(estimator):
        raise InputError(
            f"{type(estimator).__name__} takes no sample weights. Leave them out, or choose one that does."
        )
    return "sample_weight"


def _input(X: Matrix, table: Features | None) -> Any:
    """A copy, since some estimators overwrite their input. Several refuse 64-bit indices."""
    if table is not None:
        return _as_table(X, table)
    if not sparse.issparse(X):
        return X.copy()
    return sparse.csr_array((X.data, *sparse.safely_cast_index_arrays(X)), shape=X.shape, copy=True)


def _as_table(X: Matrix, features: Features) -> pd.DataFrame:
    """Numbers under their names, and each category as text again. Words are left out, as too many."""
    names, sources, indicators = np.array(features.names), np.array(features.sources), features.of_kind("indicator")
    numbers = ~indicators & ~features.of_kind("word")
    table = pd.DataFrame(dense(X[:, numbers]), columns=names[numbers].tolist())
    for source in dict.fromkeys(sources[indicators].tolist()):
        own = indicators & (sources == source)
        levels = np.array([OTHER_LEVEL, *(name.removeprefix(f"{source}=") for name in names[own].tolist())])
        table[source] = pd.Series(levels[(dense(X[:, own]) @ np.arange(1, len(levels))).astype(int)], dtype=object)
    return table


def _columns_error(error: Exception, table: pd.DataFrame, features: Features) -> InputError:
    listed = ", ".join(map(repr, table.columns[:LISTED_NAMES])) + ", ..." * (table.shape[1] > LISTED_NAMES)
    changed = ", ".join(repr(source) for source in dict.fromkeys(features.sources) if source not in table)
    return InputError(
        f"The pipeline failed: {str(error).rstrip('.')}. It gets the table's numbers, with blanks filled in, and its "
        f"categories: {listed}. The target, identifiers and constant columns are left out."
        + f" Text, dates and vectors ({changed}) are encoded before it, so it cannot read them itself."
        * bool(changed)
    )
