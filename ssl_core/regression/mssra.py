"""MSSRA: self-training that trusts the rows on which several regressors agree."""

from collections.abc import Sequence

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from sklearn.base import BaseEstimator

from ssl_core.base import RegressionMethod
from ssl_core.errors import InputError
from ssl_core.loop import NO_UNLABELED_ROWS, Deferred, Geometry, Model, State, derive_seed, reason_to_stop
from ssl_core.models.adapter import check_estimator_type
from ssl_core.parameters import Seed
from ssl_core.preprocessing.features import Features
from ssl_core.registry import method
from ssl_core.regression.forest import ForestRegressor
from ssl_core.regression.m5 import M5Regressor
from ssl_core.regression.members import MeanModel, fit_member, member_names
from ssl_core.regression.selection import narrowest_rows
from ssl_core.regression.svr import SVRRegressor
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import thread_map


@method("regression.mssra")
class MSSRARegressor(RegressionMethod[Geometry]):
    """The multi-scheme semi-supervised regression algorithm (Fazakis, Karlos, Kotsiantis and Sgarbas 2019).

    Each iteration fits the base regressors on L, and moves to L the unlabelled rows whose predictions span the
    least range, each with the mean prediction as its label. The final regressor is fitted on the last L.

    Parameters
    ----------
    regressors : list of estimator or None, default=None
        Two or more scikit-learn regressors. By default a random forest, a linear SVR and M5.
    final_regressor : estimator or None, default=None
        Any scikit-learn regressor. By default the mean of `regressors`.
    T : float, default=0.1
        Each iteration accepts max(1, floor(T·n)) rows, where n is the number of given labels.
    max_iter : int, default=10
        The most iterations to run.
    random_state : int or None, default=0
        Seeds every regressor whose own `random_state` is None, anew in each iteration.

    References
    ----------
    .. [1] N. Fazakis, S. Karlos, S. Kotsiantis and K. Sgarbas, "A multi-scheme semi-supervised regression approach",
       Pattern Recognition Letters 125, 2019.

    Examples
    --------
    >>> import numpy as np
    >>> from ssl_core import MSSRARegressor
    >>> X = np.arange(40.0)[:, None]
    >>> y = np.where(np.arange(40) % 2, np.nan, 2 * X[:, 0])
    >>> model = MSSRARegressor(max_iter=3).fit(X, y)
    >>> np.bincount(model.labeled_iter_ + 1)  # left over, given, and accepted in each iteration
    array([14, 20,  2,  2,  2])
    """

    regressors: Sequence[BaseEstimator] | None = None
    final_regressor: BaseEstimator | None = None
    T: PositiveFloat = 0.1
    max_iter: PositiveInt = 10
    random_state: Seed = 0

    def prepare(self, X: Array, features: Features) -> Geometry:
        regressors = self._regressors()
        if len(regressors) < 2:
            raise InputError(f"MSSRA compares at least two regressors, and got {len(regressors)}. Add another.")
        for regressor in regressors if self.final_regressor is None else [*regressors, self.final_regressor]:
            check_estimator_type(regressor, classifies=False)
        return Geometry(X, features)

    def step(self, geometry: Geometry, state: State) -> tuple[State, Model]:
        pool = np.flatnonzero(~state.labeled)
        after = self._enlarge(geometry, state, pool) if len(pool) else state.advance(stop_reason=NO_UNLABELED_ROWS)
        return after, Deferred(lambda: self.finish(geometry, after))

    def finish(self, geometry: Geometry, state: State) -> Model:
        if self.final_regressor is not None:
            return self._fit([self.final_regressor], geometry, state)[0]
        regressors = self._regressors()
        return MeanModel(dict(zip(member_names(regressors), self._fit(regressors, geometry, state), strict=True)))

    def _enlarge(self, geometry: Geometry, state: State, pool: Array) -> State:
        batch = max(1, int(self.T * state.given.sum() + 1e-9))  # 0.29 * 100 is 28.999...
        rows, labels, ranges = narrowest_rows(self._fit(self._regressors(), geometry, state), geometry.X, pool, batch)
        stop = reason_to_stop(state, self.max_iter, exhausted=len(rows) == len(pool))
        metrics = {"accepted_range": float(ranges[-1]), "mean_accepted_range": float(ranges.mean())}
        return state.accept(rows, labels, ranges, metrics=metrics, stop_reason=stop)

    def _regressors(self) -> Sequence[BaseEstimator]:
        if self.regressors is not None:
            return self.regressors
        # The forest goes first, so that the threads which finish the other two can then help it.
        return [ForestRegressor(random_state=None), SVRRegressor(), M5Regressor()]

    def _fit(self, regressors: Sequence[BaseEstimator], geometry: Geometry, state: State) -> list[Model]:
        X, y, weights = geometry.X[state.labeled], state.labels[state.labeled], geometry.weights(state)[state.labeled]

        def fit(member: int) -> Model:
            seed = derive_seed(self.random_state, state.iteration, member)
            return fit_member(regressors[member], X, y, seed, weights, geometry.features)

        return thread_map(fit, range(len(regressors)))
