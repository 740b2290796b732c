"""Co-EM on naive Bayes (Nigam and Ghani 2000)."""

from dataclasses import replace

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from ssl_core.classification.balance import balancing_offsets, class_priors
from ssl_core.classification.naive_bayes import BayesGeometry, fit_posterior
from ssl_core.classification.two_views import TwoViewMethod, TwoViewModel, ViewGeometry, mean_log, view_metrics
from ssl_core.classification.views import Split, ViewIndices
from ssl_core.loop import Model, State, reason_to_stop
from ssl_core.models.linear import one_hot, softmax
from ssl_core.parameters import Seed
from ssl_core.preprocessing.features import Features
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix


@method("classification.co_em_nb")
class CoEMNaiveBayes(TwoViewMethod):
    """Each view's naive Bayes learns from L, and from all of U as the other view soft-labels it.

    Parameters
    ----------
    views : list of two lists of int or None, default=None
        Two lists of feature indices. By default two text columns, or else halves of the features.
    split : {"independent", "random"}, default="independent"
        How to halve the features: so that the halves are as ``independent`` as possible, or at ``random``.
    alpha : float, default=0.1
        The smoothing of word frequencies, as a share of the length of a text.
    unlabeled_weight : float, default=1.0
        What an unlabelled row counts for. A labelled row counts for 1.
    balance : bool, default=True
        Hold U's classes to the proportions of L. Without it, one class may swallow the others.
    max_iter : int, default=10
        The most iterations, in each of which both views learn once.
    tol : float, default=1e-3
        Stop once no more than this share of U's probability moves in an iteration.
    random_state : int or None, default=0
        The seed of a random split.

    References
    ----------
    .. [1] K. Nigam and R. Ghani, "Analyzing the effectiveness and applicability of co-training", CIKM 2000.

    Examples
    --------
    >>> from ssl_core import CoEMNaiveBayes
    >>> X = [[0, 1], [1, 0], [2, 3], [3, 2], [10, 11], [11, 10], [12, 13], [13, 12]]
    >>> y = ["low", None, None, None, None, None, None, "high"]
    >>> CoEMNaiveBayes(views=[[0], [1]]).fit(X, y).transduction_.tolist()
    ['low', 'low', 'low', 'low', 'high', 'high', 'high', 'high']
    """

    text_encoding = "counts"

    views: ViewIndices | None = None
    split: Split = "independent"
    alpha: PositiveFloat = 0.1
    unlabeled_weight: NonNegativeFloat = 1.0
    balance: bool = True
    max_iter: PositiveInt = 10
    tol: NonNegativeFloat = 1e-3
    random_state: Seed = 0

    def prepare_view(self, X: Matrix, features: Features) -> BayesGeometry:
        return BayesGeometry.of(X, features)

    def start(self, geometry: ViewGeometry, y: Array) -> State:
        """The first soft labels come from both views, fitted on L, so that it matters little which is the weaker."""
        state = State.initial(y)
        nothing = np.zeros((len(y), state.n_classes))
        evidence = 2 * mean_log([self._learn(geometry, part, state, nothing)[1] for part in geometry.parts])
        first = softmax(evidence + self._offsets(evidence, geometry, state))
        return replace(state, arrays={"posteriors": np.stack([first, first])})

    def step(self, geometry: ViewGeometry, state: State) -> tuple[State, Model]:
        unlabeled, before = ~state.given, state.arrays["posteriors"]
        first_model, first = self._learn(geometry, geometry.parts[0], state, before[1])
        second_model, second = self._learn(geometry, geometry.parts[1], state, first)
        posteriors = np.stack([first, second])
        model = self._combine(geometry, state, (first_model, second_model), posteriors)
        joint = softmax(mean_log(posteriors) + model.offsets)[unlabeled]
        moved = np.abs(second - before[1])[unlabeled].sum() / max(2 * unlabeled.sum(), 1)
        stop = reason_to_stop(state, self.max_iter, exhausted=not unlabeled.any(), converged=moved <= self.tol)
        metrics = view_metrics(posteriors, state.given, self.unlabeled_weight)
        return state.soft_classify(joint, arrays={"posteriors": posteriors}, metrics=metrics, stop_reason=stop), model

    def finish(self, geometry: ViewGeometry, state: State) -> Model:
        others = zip(geometry.parts, state.arrays["posteriors"][::-1], strict=True)
        models, posteriors = zip(
            *(self._learn(geometry, part, state, soft_labels) for part, soft_labels in others), strict=True
        )
        return self._combine(geometry, state, models, np.stack(posteriors))

    def _learn(
        self, geometry: ViewGeometry, part: BayesGeometry, state: State, soft_labels: Array
    ) -> tuple[Model, Array]:
        """One view's model, from the other's probabilities, and its own for every row."""
        real = one_hot(state.labels, state.n_classes) * geometry.weights(state)[:, None]
        memberships = np.where(state.given[:, None], real, self.unlabeled_weight * soft_labels)
        priors = class_priors(geometry, state)
        balance = self.balance and geometry.can_balance(state)
        model, probabilities = fit_posterior(part, memberships, priors, self.alpha, balance)
        return replace(model, uses_pseudo_labels=self.unlabeled_weight > 0), probabilities

    def _combine(
        self, geometry: ViewGeometry, state: State, models: tuple[Model, ...], posteriors: Array
    ) -> TwoViewModel:
        return TwoViewModel(geometry.views, models, self._offsets(mean_log(posteriors), geometry, state))

    def _offsets(self, log_scores: Array, geometry: ViewGeometry, state: State) -> Array:
        if self.balance and geometry.can_balance(state):
            return balancing_offsets(log_scores, class_priors(geometry, state))
        return np.zeros(state.n_classes)
