"""Several regressors, ours or the user's, and their mean."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from ssl_core.loop import Description, Model
from ssl_core.models.adapter import fit_estimator, seeded
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.regression.supervised import SupervisedRegressor
from ssl_core.utils.arrays import Array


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


def fit_member(
    regressor: BaseEstimator,
    X: Array,
    y: Array,
    seed: int,
    weights: Array | None = None,
    features: Features | None = None,
) -> Model:
    """Our own regressors skip the checks of `fit`, and their models are plain arrays."""
    if isinstance(regressor, SupervisedRegressor):
        return seeded(regressor, seed).learn(X, y, weights)
    return fit_estimator(regressor, X, y, None, seed, weights, features)


def member_names(regressors: Sequence[BaseEstimator]) -> list[str]:
    """Such as ``forest``, ``ridge_1`` and ``ridge_2``."""
    names = [
        type(regressor).__name__.removesuffix("Regressor").removesuffix("Classifier").lower()
        for regressor in regressors
    ]
    totals = Counter(names)
    return [f"{name}_{names[: i + 1].count(name)}" if totals[name] > 1 else name for i, name in enumerate(names)]
