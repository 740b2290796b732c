"""What a method is measured against: its labels-only twin, and a plain supervised forest."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from ssl_core.errors import InputError
from ssl_core.estimators import TableEstimator
from ssl_core.loop import Geometry
from ssl_core.models.trees.forests import grow_forest
from ssl_core.preprocessing.columns import is_plain_number
from ssl_core.preprocessing.targets import Target
from ssl_core.utils.arrays import Array, Matrix, dense
from ssl_core.utils.parallel import map_rows

MOST_FOREST_CELLS = 20_000_000
MOST_FOREST_WORDS = 2000
MOST_LEAVES = 5000


def fit_twin(
    estimator: TableEstimator, X: pd.DataFrame, target: Target, geometry: Geometry
) -> Callable[[pd.DataFrame], Array]:
    """Fit a copy of `estimator` on the labelled rows alone, encoder included. It answers like `Model.predict`.

    It reads each column as `estimator` does, and has the folds and the weights of `geometry`: a twin that was weakened
    by the lack of either would flatter the method. `X` is blank where `estimator` has hidden its cells.
    """
    labeled = np.flatnonzero(~np.isnan(target.values))
    kinds = {column.name: column.kind if column.used else "identifier" for column in estimator.encoder_.columns}
    twin, y = clone(estimator).set_params(column_types=kinds), target.values[labeled]
    if target.classes is not None:
        twin, y = twin.set_params(unlabeled=None, positive=None), y.astype(int)
    weights = None if geometry.sample_weight is None else geometry.sample_weight[labeled]
    try:
        problem = twin.make_problem(_parsed(estimator, X.iloc[labeled]), y, weights, geometry.folds.take(labeled))
    except InputError:  # no feature varies among these rows, so the labels' average is all there is to learn
        return lambda rows: blind_guess(target, len(rows))
    twin.finalize(problem, problem.solve())
    answer = twin.predict if target.classes is None else twin.predict_proba
    return lambda rows: answer(_parsed(estimator, rows))


def fit_forest(X: Matrix, target: Target, seed: int) -> Callable[[Matrix], Array]:
    """Fit a random forest of 100 trees on the labelled rows. It answers like `Model.predict`."""
    labeled = np.flatnonzero(~np.isnan(target.values))
    X = X[labeled]
    used = np.arange(X.shape[1])
    if sparse.issparse(X):  # trees need dense rows, so they get the commonest words
        counts = X.count_nonzero(axis=0)
        most = min(np.count_nonzero(counts), MOST_FOREST_WORDS, MOST_FOREST_CELLS // len(labeled))
        used = np.sort(np.argsort(-counts, kind="stable")[: max(most, 1)])

    forest = grow_forest(
        np.ascontiguousarray(dense(X[:, used])),
        _outputs(target, labeled),
        max_features=int(np.ceil(len(used) / 3 if target.classes is None else np.sqrt(len(used)))),
        min_leaf=len(labeled) // MOST_LEAVES,
        seed=seed,
    )
    return lambda rows: map_rows(lambda block: forest.predict(np.ascontiguousarray(dense(block[:, used]))), rows)


def blind_guess(target: Target, n_rows: int) -> Array:
    """The mean label, or the classes' shares, for each of `n_rows`."""
    average = _outputs(target, np.flatnonzero(~np.isnan(target.values))).mean(axis=0)
    return np.full((n_rows, *average.shape), average)


def _outputs(target: Target, rows: Array) -> Array:
    """Values, or one-hot classes."""
    values = target.values[rows]
    return values if target.classes is None else np.eye(len(target.classes))[values.astype(int)]


def _parsed(estimator: TableEstimator, X: pd.DataFrame) -> pd.DataFrame:
    """`X` with the numbers and dates that came as text read in the spelling that `estimator` found for them."""
    X = X.copy(deep=False)
    for position, (column, dtype) in enumerate(zip(estimator.encoder_.columns, X.dtypes, strict=True)):
        if column.used and column.is_measured and not is_plain_number(dtype):
            values = column.measure(X.iloc[:, position])
            X.isetitem(position, values if column.kind == "number" else (values * 86_400e3).round().astype("M8[ms]"))
    return X
