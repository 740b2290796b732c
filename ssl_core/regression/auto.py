"""The default regressor: a committee that is weighted on real labels."""

from collections.abc import Sequence

import numpy as np
from sklearn.base import BaseEstimator

from ssl_core.base import RegressionMethod
from ssl_core.ensemble.estimators import own_members
from ssl_core.ensemble.learner import Member, Source
from ssl_core.ensemble.members import REGRESSORS
from ssl_core.ensemble.method import ALL_TRIED, CommitteeMethod
from ssl_core.ensemble.stacking import Prior
from ssl_core.ensemble.text import with_text_members
from ssl_core.ensemble.validation import CommitteeGeometry, Validation
from ssl_core.loop import State
from ssl_core.parameters import Seed
from ssl_core.preprocessing.features import Features
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix

PLENTY_OF_LABELS = 5000
ENOUGH_LABELS = "with so many labels, unlabelled rows add nothing"


@method("regression.auto")
class AutoRegressor(CommitteeMethod, RegressionMethod[CommitteeGeometry]):
    """Gaussian processes, networks and trees, weighted by their errors on held-out real labels.

    In the first iteration, members learn from the labelled rows alone. In the second, others learn on the principal
    components and the neighbour graph of all the rows, and get weight only if that clearly lowers the held-out error.
    After each, the committee labels a sample of the unlabelled rows. No member learns from those labels.
    ``model_.weights`` maps each member's name to its weight.

    Parameters
    ----------
    random_state : int or None, default=0
        The seed of the folds and of the members.
    members : list of estimator or None, default=None
        Further members: scikit-learn estimators, or methods on `ssl_core.base`. Each gets the weight that it earns.

    References
    ----------
    .. [1] L. Breiman, "Stacked regressions", Machine Learning 24, 1996.

    Examples
    --------
    >>> import numpy as np
    >>> from ssl_core import AutoRegressor
    >>> X = np.linspace(0, 6, 61)[:, None]
    >>> y = np.where(np.arange(61) % 2, np.nan, np.sin(X[:, 0]))
    >>> AutoRegressor().fit(X, y).predict([[np.pi / 2]]).round(1)
    array([1.])
    """

    random_state: Seed = 0
    members: Sequence[BaseEstimator] | None = None

    text_encoding = "all"
    prior = Prior(shrinkage=30.0, typical=np.min, least_evidence=4.0)

    def prepare(self, X: Matrix, features: Features) -> CommitteeGeometry:
        return self._geometry(X, features, with_text_members(REGRESSORS, features, has_classes=False))

    def _members(self, geometry: CommitteeGeometry, state: State, final: bool = False) -> list[Member]:
        members = [*geometry.members, *own_members(self.members, geometry, state, classifies=False)]
        return [member for member in members if state.iteration or member.source is Source.LABELS]

    def _pseudo_label(self, validation: Validation, scores: Array) -> State:
        state, rows = validation.state, validation.state.arrays["candidates"]
        stop_reason = ALL_TRIED if state.iteration else ENOUGH_LABELS if state.given.sum() >= PLENTY_OF_LABELS else None
        labels = validation.rescaling.answer(scores.mean(axis=0))
        return state.accept(rows, labels, np.zeros(len(rows)), metrics=state.metrics, stop_reason=stop_reason)
