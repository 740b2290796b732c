"""The random forest of MSSRA's committee."""

from pydantic import PositiveInt

from ssl_core.models.trees.forests import Forest, grow_forest
from ssl_core.parameters import Seed
from ssl_core.registry import method
from ssl_core.regression.supervised import SupervisedRegressor
from ssl_core.utils.arrays import Array

MIN_SPREAD = 0.001**0.5
"""As in Weka, a node with under a thousandth of the root's variance is pure."""


@method("regression.forest")
class ForestRegressor(SupervisedRegressor):
    """A random forest of unpruned trees on bootstrap samples (Breiman 2001), on labels only.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_features : int or None, default=None
        How many of the m features each split draws. By default floor(log₂ m) + 1.
    random_state : int or None, default=0
        The seed of the samples and the draws. The number of cores does not change the forest.

    References
    ----------
    .. [1] L. Breiman, "Random forests", Machine Learning 45, 2001.

    Examples
    --------
    >>> from ssl_core import ForestRegressor
    >>> X = [[dose] for dose in range(40)]
    >>> ForestRegressor().fit(X, [10] * 20 + [30] * 20).predict([[3], [35]])
    array([10., 30.])
    """

    n_estimators: PositiveInt = 100
    max_features: PositiveInt | None = None
    random_state: Seed = 0

    def learn(self, X: Array, y: Array, weights: Array | None = None) -> Forest:
        limits = {"max_features": self.max_features or X.shape[1].bit_length(), "min_spread": MIN_SPREAD}
        return grow_forest(X, y, n_trees=self.n_estimators, row_weights=weights, seed=self.random_state, **limits)
