"""What a method is measured against: its labels-only twin, and a plain supervised forest."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.base import clone

from ssl_core.features import Array, Matrix
from ssl_core.front_doors import FrontDoor
from ssl_core.targets import Target


def fit_twin(door: FrontDoor, X: pd.DataFrame, target: Target) -> Callable[[pd.DataFrame], Array]:
    """Fit a copy of `door` on the labelled rows alone, encoder included. It answers like `Model.predict`."""
    labeled = np.flatnonzero(~np.isnan(target.values))
    twin, y = clone(door), target.values[labeled]
    if target.classes is not None:
        twin, y = twin.set_params(unlabeled=None), y.astype(int)
    twin.fit(X.iloc[labeled], y)
    return twin.predict if target.classes is None else twin.predict_proba


def fit_forest(X: Matrix, target: Target, seed: int) -> Callable[[Matrix], Array]:
    """Fit a random forest on the labelled rows. It answers like `Model.predict`."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    labeled = np.flatnonzero(~np.isnan(target.values))
    if target.classes is None:
        return (
            RandomForestRegressor(max_features=0.33, random_state=seed).fit(X[labeled], target.values[labeled]).predict
        )
    return RandomForestClassifier(random_state=seed).fit(X[labeled], target.values[labeled]).predict_proba
