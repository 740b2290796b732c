"""Co-training (Blum and Mitchell 1998)."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveInt
from sklearn.base import BaseEstimator

from ssl_core.classification.balance import class_priors, quotas, top_two_gap
from ssl_core.classification.naive_bayes import BayesGeometry, fit_posterior
from ssl_core.classification.two_views import TwoViewMethod, TwoViewModel, ViewGeometry, mean_log, view_metrics
from ssl_core.classification.views import Split, ViewIndices
from ssl_core.errors import InputError
from ssl_core.loop import NO_UNLABELED_ROWS, Model, State, derive_seed, reason_to_stop
from ssl_core.models.adapter import fit_estimator
from ssl_core.models.linear import one_hot
from ssl_core.parameters import Seed
from ssl_core.preprocessing.features import Features
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix

SMOOTHING = 0.1


@method("classification.co_training")
class CoTrainingClassifier(TwoViewMethod):
    """Each view's classifier adds the rows that it is surest of, in each class, to one shared L.

    L grows by the same factor in every iteration: by a few rows while the classifiers are weak, and by many later.

    Parameters
    ----------
    estimator : estimator or list of two or None, default=None
        A scikit-learn classifier for both views, or a list of one for each. By default naive Bayes.
    views : list of two lists of int or None, default=None
        Two lists of feature indices. By default two text columns, or else halves of the features.
    split : {"independent", "random"}, default="independent"
        How to halve the features: so that the halves are as ``independent`` as possible, or at ``random``.
    proportions : {"prior", "equal"}, default="prior"
        Add the classes in the proportions of L, the ``prior``, or in ``equal`` numbers.
    share : float, default=0.7
        How much of U has joined L after `max_iter` iterations.
    max_iter : int, default=10
        The most iterations.
    random_state : int or None, default=0
        The seed of a random split, and of classifiers that have none.

    References
    ----------
    .. [1] A. Blum and T. Mitchell, "Combining labeled and unlabeled data with co-training", COLT 1998.

    Examples
    --------
    >>> from ssl_core import CoTrainingClassifier
    >>> X = [[0, 1], [1, 0], [2, 3], [3, 2], [10, 11], [11, 10], [12, 13], [13, 12]]
    >>> y = ["low", None, None, None, None, None, None, "high"]
    >>> CoTrainingClassifier(views=[[0], [1]]).fit(X, y).transduction_.tolist()
    ['low', 'low', 'low', 'low', 'high', 'high', 'high', 'high']
    """

    text_encoding = "counts"

    estimator: BaseEstimator | Sequence[BaseEstimator] | None = None
    views: ViewIndices | None = None
    split: Split = "independent"
    proportions: Literal["prior", "equal"] = "prior"
    share: Annotated[float, Field(gt=0, le=1)] = 0.7
    max_iter: PositiveInt = 10
    random_state: Seed = 0

    def prepare_view(self, X: Matrix, features: Features) -> BayesGeometry:
        return BayesGeometry.of(X, features)

    def step(self, geometry: ViewGeometry, state: State) -> tuple[State, Model]:
        model, probabilities = self._fit(geometry, state)
        if state.labeled.all():
            return state.advance(stop_reason=NO_UNLABELED_ROWS), model
        labels, confidence = np.full((2, len(state.labels)), np.nan)
        waiting, batch = ~state.labeled, self._batch(geometry, state)
        for view in probabilities:
            favoured, lead = view.argmax(axis=1), top_two_gap(mean_log([view]))
            for code, count in enumerate(batch):
                candidates = np.flatnonzero(waiting & (favoured == code))
                chosen = candidates[np.argsort(-lead[candidates], kind="stable")[:count]]
                labels[chosen], confidence[chosen], waiting[chosen] = code, view[chosen, code], False
        accepted = ~np.isnan(labels)
        stop = reason_to_stop(state, self.max_iter, exhausted=not waiting.any(), stalled=not accepted.any())
        metrics = view_metrics(probabilities, state.given, unlabeled_weight=1 - waiting[~state.given].mean())
        return state.accept(accepted, labels[accepted], confidence[accepted], metrics=metrics, stop_reason=stop), model

    def finish(self, geometry: ViewGeometry, state: State) -> Model:
        return self._fit(geometry, state)[0]

    def _batch(self, geometry: ViewGeometry, state: State) -> Array:
        """How many rows of each class one view adds in this iteration."""
        n_given = state.given.sum()
        growth = (1 + self.share * (~state.given).sum() / n_given) ** ((state.iteration + 1) / self.max_iter)
        n_rows = max(int(np.ceil((n_given * growth - state.labeled.sum()) / 2)), state.n_classes)
        if self.proportions == "equal":
            return np.full(state.n_classes, n_rows // state.n_classes)
        return np.maximum(quotas(class_priors(geometry, state), n_rows), 1)

    def _fit(self, geometry: ViewGeometry, state: State) -> tuple[Model, list[Array]]:
        """The model on the present L, and each view's probabilities for every row."""
        models, probabilities = zip(*(self._fit_view(geometry, state, view) for view in range(2)), strict=True)
        return TwoViewModel(geometry.views, models, np.zeros(state.n_classes)), list(probabilities)

    def _fit_view(self, geometry: ViewGeometry, state: State, view: int) -> tuple[Model, Array]:
        part, estimator, weights = geometry.parts[view], self._estimators()[view], geometry.weights(state)
        if estimator is not None:
            rows, seed = np.flatnonzero(state.labeled), derive_seed(self.random_state, state.iteration, view)
            X, y = part.X[rows], state.labels[rows]
            model = fit_estimator(estimator, X, y, state.n_classes, seed, weights[rows], part.features)
            return model, model.predict(part.X)
        memberships = one_hot(state.labels, state.n_classes) * weights[:, None]
        return fit_posterior(part, memberships, class_priors(geometry, state), SMOOTHING, geometry.can_balance(state))

    def _estimators(self) -> Sequence[BaseEstimator | None]:
        if not isinstance(self.estimator, list | tuple):
            return [self.estimator] * 2
        if len(self.estimator) != 2:
            raise InputError(f"Give one classifier, or one for each of the two views, not {len(self.estimator)}.")
        return self.estimator
