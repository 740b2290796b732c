"""The Co-EM support vector machine (Brefeld and Scheffer 2004)."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from sklearn.utils.validation import check_is_fitted

from ssl_core.classification.balance import assign_balanced, class_priors, top_two_gap
from ssl_core.classification.two_views import TwoViewMethod, TwoViewModel, ViewGeometry, view_metrics
from ssl_core.classification.views import Split, ViewIndices, fit_view_scaling
from ssl_core.loop import NO_UNLABELED_ROWS, Model, State, reason_to_stop
from ssl_core.models.linear import LinearModel, fit_svm, one_hot, softmax
from ssl_core.parameters import Seed
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.decomposition import ProjectedGeometry, Projection
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.pipeline import Pipeline
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix

VARIANCE_FLOOR = 1e-3
"""As a share of the variance of all decision values."""
SHARPNESS = 3.0
"""Log-probability per unit of margin. It changes no predicted class."""
SOLVER_TOLERANCE = 1e-3
SHRINKAGE = 0.05
OWN_SHARE_FOR_NUMBERS = 0.45


@stored("decision_gaussians")
@dataclass(frozen=True)
class DecisionGaussians:
    """p(class | row) ∝ N(f(row); μ, σ²)·p(class), where f is a machine's decision function.

    Attributes
    ----------
    priors : (n_classes,)
    means, variances : (n_classes, n_values). Two classes have one decision value; more have one each.
    """

    priors: Array
    means: Array
    variances: Array

    @classmethod
    def fit(cls, values: Array, labels: Array, priors: Array) -> Self:
        """From the (n_rows, n_values) decision values of rows whose classes are the codes `labels`."""
        shares = one_hot(labels, len(priors))
        shares /= shares.sum(axis=0)
        means = shares.T @ values
        variances = shares.T @ (values - means[labels.astype(np.intp)]) ** 2
        return cls(priors, means, np.maximum(variances, VARIANCE_FLOOR * values.var(axis=0) + 1e-12))

    def posterior(self, values: Array) -> Array:
        """(n_rows, n_classes) probabilities."""
        precisions = 1 / self.variances
        constant = (self.means**2 * precisions + np.log(self.variances)).sum(axis=1)
        log_density = values @ (self.means * precisions).T - (values**2 @ precisions.T + constant) / 2
        return softmax(log_density + np.log(self.priors))


@stored("co_em_svm_model")
@dataclass(frozen=True)
class CoEMSVMModel(TwoViewModel):
    """The mean of two decision functions, and the Gaussian model of each."""

    gaussians: tuple[DecisionGaussians, ...]


@method("classification.co_em_svm")
class CoEMSVM(TwoViewMethod):
    """A linear machine for each view, which learns from L and from all of U as the other view labels it.

    U is labelled in the proportions of L. A row's cost is C·C_S·c, where c is the gap between its two largest
    posteriors under a Gaussian model of the decision values, and C_S doubles in each iteration.

    Parameters
    ----------
    views : list of two lists of int or None, default=None
        Two lists of feature indices. By default two text columns, or else halves of the features.
    split : {"independent", "random"}, default="independent"
        How to halve the features: so that the halves are as ``independent`` as possible, or at ``random``.
    C : float, default=1.0
        The cost of a labelled row, where rows have length 1.
    unlabeled_weight : float, default=0.1
        C_S in the last iteration.
    own_share : float or None, default=None
        How much a view's own decision function counts in labelling U for it. It keeps the other view from teaching what
        it cannot see. By default 0 for two texts, as in the paper, and otherwise 0.45.
    max_iter : int, default=10
        The number of iterations, in each of which both views learn once.
    random_state : int or None, default=0
        The seed of a random split.

    Attributes
    ----------
    gaussians_ : tuple of DecisionGaussians
        For each view, the model of its final decision values.

    References
    ----------
    .. [1] U. Brefeld and T. Scheffer, "Co-EM support vector learning", ICML 2004.

    Examples
    --------
    >>> from ssl_core import CoEMSVM
    >>> X = [[0, 1], [1, 0], [2, 3], [3, 2], [10, 11], [11, 10], [12, 13], [13, 12]]
    >>> y = ["low", None, None, None, None, None, None, "high"]
    >>> CoEMSVM(views=[[0], [1]]).fit(X, y).transduction_.tolist()
    ['low', 'low', 'low', 'low', 'high', 'high', 'high', 'high']
    """

    text_encoding = "tfidf"

    views: ViewIndices | None = None
    split: Split = "independent"
    C: PositiveFloat = 1.0
    unlabeled_weight: PositiveFloat = 0.1
    own_share: Annotated[float, Field(ge=0, le=1)] | None = None
    max_iter: PositiveInt = 10
    random_state: Seed = 0

    @property
    def gaussians_(self) -> tuple[DecisionGaussians, ...]:
        check_is_fitted(self)
        assert isinstance(self.model_, CoEMSVMModel)
        return self.model_.gaussians

    def prepare_view(self, X: Matrix, features: Features) -> ProjectedGeometry:
        return ProjectedGeometry.of(X, features, Projection(fit_view_scaling(X, features)))

    def start(self, geometry: ViewGeometry, y: Array) -> State:
        state, rows = State.initial(y), np.flatnonzero(~np.isnan(y))
        costs = self.C * geometry.weights(state)[rows]
        if state.given.all() and geometry.are_texts:  # with no U to balance, a few texts lean to the largest class
            costs /= state.n_classes * class_priors(geometry, state)[y.astype(np.intp)]
        machines = [fit_svm(part.points[rows], y[rows], state.n_classes, costs) for part in geometry.parts]
        return replace(state, arrays=_as_arrays(machines))

    def step(self, geometry: ViewGeometry, state: State) -> tuple[State, Model]:
        if state.given.all():
            return state.advance(stop_reason=NO_UNLABELED_ROWS), self.finish(geometry, state)
        machines, margins = _machines(state), _margins(geometry, state)
        weight = self.unlabeled_weight * 2.0 ** (state.iteration + 1 - self.max_iter)
        labels, own = state.labels, self._own_share(geometry)
        for view, part in enumerate(geometry.parts):
            if np.isnan(labels).any():  # both views give the first labels, so it matters little which is the weaker
                taught = (margins[0] + margins[1]) / 2
            else:
                taught = own * _evidence(margins[view], labels) + (1 - own) * _evidence(margins[1 - view], labels)
            labels, gaussians = _label(taught, geometry, state)
            weights = np.where(state.given, 1.0, weight * top_two_gap(gaussians.posterior(_values(taught))))
            costs = self.C * weights * geometry.weights(state)
            machines[view] = fit_svm(part.points, labels, state.n_classes, costs, machines[view], SOLVER_TOLERANCE)
            margins[view] = machines[view].margins(part.points)
        state = state.soft_label(
            labels[~state.given],
            weights[~state.given],
            arrays=_as_arrays(machines),
            metrics=view_metrics(margins, state.given, weight),
            stop_reason=reason_to_stop(state, self.max_iter),
        )
        return state, _model(geometry, state, margins)

    def finish(self, geometry: ViewGeometry, state: State) -> Model:
        return _model(geometry, state, _margins(geometry, state))

    def _own_share(self, geometry: ViewGeometry) -> float:
        if self.own_share is not None:
            return self.own_share
        return 0.0 if geometry.are_texts else OWN_SHARE_FOR_NUMBERS


def _label(margins: Array, geometry: ViewGeometry, state: State) -> tuple[Array, DecisionGaussians]:
    """Every row's class, with U in the proportions of L, and the Gaussians of the margins in each class."""
    labels, priors = state.labels.copy(), class_priors(geometry, state)
    labels[~state.given] = assign_balanced(margins[~state.given], priors)
    return labels, DecisionGaussians.fit(_values(margins), labels, priors)


def _evidence(margins: Array, labels: Array) -> Array:
    """Linear discriminants of the margins, which put views, and machines of one class against the rest, on one scale.

    With two classes they keep the order of the rows.
    """
    members = one_hot(labels, margins.shape[1])
    means = members.T @ margins / members.sum(axis=0)[:, None]
    spread = margins - members @ means
    covariance = spread.T @ spread / len(spread)
    covariance += (SHRINKAGE * np.diag(covariance).mean() + 1e-12) * np.eye(len(covariance))
    slopes = np.linalg.solve(covariance, means.T)
    return margins @ slopes - (means.T * slopes).sum(axis=0) / 2


def _values(margins: Array) -> Array:
    return margins[:, 1:] if margins.shape[1] == 2 else margins


def _model(geometry: ViewGeometry, state: State, margins: list[Array]) -> CoEMSVMModel:
    models = tuple(
        Pipeline((part.projection,), machine.times(SHARPNESS))
        for part, machine in zip(geometry.parts, _machines(state), strict=True)
    )
    priors = class_priors(geometry, state)
    gaussians = tuple(DecisionGaussians.fit(_values(view), state.labels, priors) for view in margins)
    return CoEMSVMModel(geometry.views, models, np.zeros(state.n_classes), gaussians)


def _margins(geometry: ViewGeometry, state: State) -> list[Array]:
    return [machine.margins(part.points) for machine, part in zip(_machines(state), geometry.parts, strict=True)]


def _as_arrays(machines: list[LinearModel]) -> dict[str, Array]:
    return {f"weights_{view}": machine.weights for view, machine in enumerate(machines)}


def _machines(state: State) -> list[LinearModel]:
    return [LinearModel.of(state.arrays[f"weights_{view}"]) for view in (0, 1)]
