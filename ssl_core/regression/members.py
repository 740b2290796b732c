"""Fit any scikit-learn regressors side by side, so that the same seed always gives the same committee."""

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from ssl_core.loop import Description, Model, derive_seed
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.regression.supervised import SupervisedRegressor
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import map_rows

_SHARED_GENERATOR = threading.Lock()
"""All of a process's liblinear and libsvm fits draw from one random generator, so they take turns."""


@stored("user_model")
@dataclass(frozen=True)
class UserModel(Model):
    """A fitted regressor that the user supplied."""

    estimator: Any

    def predict(self, X: Array) -> Array:
        return map_rows(lambda rows: np.asarray(self.estimator.predict(rows.copy()), np.float64).reshape(len(rows)), X)


@stored("mean_model")
@dataclass(frozen=True)
class MeanModel(Model):
    """The mean of named members."""

    parts: dict[str, Model]

    def predict(self, X: Array) -> Array:
        return np.mean([part.predict(X) for part in self.parts.values()], axis=0)

    def members(self) -> Mapping[str, Model]:
        return self.parts

    def describe(self, features: Features) -> Description:
        return {
            f"{title} ({name})": content
            for name, part in self.parts.items()
            for title, content in part.describe(features).items()
        }


def fit_member(regressor: BaseEstimator, X: Array, y: Array, seed: int) -> Model:
    """Fit a copy of `regressor`. Each `random_state` in it that the user left at None comes from `seed`."""
    member = clone(regressor)
    settings = member.get_params()
    for index, (key, value) in enumerate(sorted(settings.items())):
        name = key.rpartition("__")[2]
        if name == "random_state" and value is None:
            member.set_params(**{key: derive_seed(seed, index) if "__" in key else seed})
        elif name == "n_jobs" and value is not None:
            member.set_params(**{key: 1})  # a threaded ensemble sums in any order
    if isinstance(member, SupervisedRegressor):
        return member.learn(X, y)
    uses_svm = any(type(part).__module__.startswith("sklearn.svm") for part in [member, *settings.values()])
    with _SHARED_GENERATOR if uses_svm else nullcontext():
        member.fit(X.copy(), y.copy())  # some regressors overwrite their input, which the others are reading
    return UserModel(member)


def member_names(regressors: Sequence[BaseEstimator]) -> list[str]:
    """Such as ``forest``, ``ridge_1`` and ``ridge_2``."""
    names = [type(regressor).__name__.removesuffix("Regressor").lower() for regressor in regressors]
    totals = Counter(names)
    return [f"{name}_{names[: i + 1].count(name)}" if totals[name] > 1 else name for i, name in enumerate(names)]
