"""The semi-supervised support vector machine (Joachims 1999; Sindhwani and Keerthi 2006)."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from ssl_core.base import ClassificationMethod
from ssl_core.classification.balance import assign_balanced, class_priors, class_totals, plausible_shares, shrunk_priors
from ssl_core.loop import NO_UNLABELED_ROWS, Geometry, Model, State, derive_seed, reason_to_stop
from ssl_core.models.kernels import Kernel
from ssl_core.models.linear import LinearModel, fit_svm, softmax
from ssl_core.parameters import Seed
from ssl_core.preprocessing.decomposition import fit_denoising
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.pipeline import Pipeline, Steps, transform
from ssl_core.preprocessing.scaling import column_variances
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix, stack_rows
from ssl_core.utils.parallel import map_rows

MOST_ROWS, MOST_LANDMARKS, WIDTH = 6000, 300, 2.0
MOST_FEATURES_FOR_RBF = 1000
LINEAR_VARIANCE = 10.0
UNLABELED_TO_LABELED = 5.0
GROWTH = 3.0
FEWEST_ROUNDS, MOST_ROUNDS = 3, 20
SWITCHING_BUDGET = 60_000
"""Rounds × rows × classes that an iteration can afford."""
SETTLED_SHARE = 0.002
TOLERANCE = 1e-2
LOG_ODDS_PER_MARGIN = 2.0
LARGEST_OFFSET = 0.1


@dataclass(frozen=True)
class MarginGeometry(Geometry):
    """The space in which the margin is measured.

    Attributes
    ----------
    steps : scale a row and, with the RBF kernel, give its values at the landmarks.
    whitener : turns those values into features, or is None for the linear kernel.
    sample : the rows whose labels are searched for, which are all rows unless the table is large.
    points : those rows in that space.
    spread : what costs are divided by, which makes the linear kernel's C free of units.
    """

    steps: Steps
    whitener: Array | None
    sample: Array
    points: Matrix
    spread: float

    def embed(self, rows: Array) -> Matrix:
        points = transform(self.steps, self.X[rows])
        return points if self.whitener is None else points @ self.whitener


@method("classification.s3vm")
class S3VM(ClassificationMethod[MarginGeometry]):
    """Look for the labelling of U that gives the widest margin, so that boundaries run where rows are few.

    Each iteration triples the cost of an unlabelled row. It then switches labels under the class balance and fits
    the machine again, in turns, neither of which can raise the objective.

    Parameters
    ----------
    kernel : {"auto", "linear", "rbf"}, default="auto"
        ``auto`` is ``linear`` for text or more than 1,000 features, and else ``rbf``.
    C : float, default=2.0
        The cost of a labelled row's squared hinge loss. The linear kernel is scaled to a total variance of 10.
    unlabeled_weight : float or None, default=None
        An unlabelled row's final cost, as a share of `C`. By default U weighs at most five times L.
    gamma : float or None, default=None
        γ of the kernel exp(−γ·distance²), in scaled units. By default it follows the mean distance.
    max_iter : int, default=5
        The number of iterations.
    random_state : int or None, default=0
        The seed of the kernel's landmarks and, in a large table, of the rows that are searched.

    References
    ----------
    .. [1] T. Joachims, "Transductive inference for text classification using support vector machines", ICML 1999.
    .. [2] V. Sindhwani and S. Keerthi, "Large scale semi-supervised linear SVMs", SIGIR 2006.

    Examples
    --------
    >>> from ssl_core import S3VM
    >>> X = [[0], [1], [2], [3], [4], [8], [9], [10], [11], [12]]
    >>> y = ["low", None, None, None, None, None, None, None, None, "high"]
    >>> S3VM(kernel="linear").fit(X, y).predict([[5], [7]]).tolist()
    ['low', 'high']
    """

    text_encoding = "tfidf"

    kernel: Literal["auto", "linear", "rbf"] = "auto"
    C: PositiveFloat = 2.0
    unlabeled_weight: PositiveFloat | None = None
    gamma: PositiveFloat | None = None
    max_iter: PositiveInt = 5
    random_state: Seed = 0

    def prepare(self, X: Matrix, features: Features) -> MarginGeometry:
        rng = np.random.default_rng(derive_seed(self.random_state))
        projection = fit_denoising(X, features)
        sample = np.sort(rng.permutation(X.shape[0])[:MOST_ROWS])
        points = projection.apply(X[sample])
        is_wide = features.of_kind("word").any() or X.shape[1] > MOST_FEATURES_FOR_RBF
        if self.kernel == "linear" or (self.kernel == "auto" and is_wide):
            spread = column_variances(points).sum() / LINEAR_VARIANCE or 1.0
            return MarginGeometry(X, features, (projection,), None, sample, points, spread)
        landmarks = points[rng.permutation(len(sample))[:MOST_LANDMARKS]]
        gamma = self.gamma or WIDTH / max(2 * column_variances(landmarks).sum(), 1e-12)
        kernel = Kernel(landmarks, gamma**0.5)
        whitener = kernel.nystroem(landmarks[:1])[1]
        weakness, axes = np.linalg.eigh(whitener.T @ whitener)  # along the kernel's own axes the solver is quicker
        whitener = whitener @ axes[:, weakness < 1e6 * weakness[0]]
        embedded = map_rows(lambda rows: kernel.apply(rows) @ whitener, points, 512)
        return MarginGeometry(X, features, (projection, kernel), whitener, sample, embedded, 1.0)

    def step(self, geometry: MarginGeometry, state: State) -> tuple[State, Model]:
        is_open = ~state.given[geometry.sample]
        if is_open.any():
            state = self._switch_labels(geometry, state, is_open)
        else:
            state = state.advance(
                arrays={"weights": self._machine(geometry, state).weights}, stop_reason=NO_UNLABELED_ROWS
            )
        return state, self.finish(geometry, state)

    def finish(self, geometry: MarginGeometry, state: State) -> Model:
        machine = self._machine(geometry, state).times(LOG_ODDS_PER_MARGIN)
        if geometry.whitener is not None:
            machine = replace(machine, coef=geometry.whitener @ machine.coef)
        return Pipeline(geometry.steps, machine)

    def _machine(self, geometry: MarginGeometry, state: State) -> LinearModel:
        """The state's own, or else one that is fitted to its labels."""
        if "weights" in state.arrays:
            return LinearModel.of(state.arrays["weights"])
        labels, weights = state.labels[state.labeled], geometry.weights(state)
        if not state.given.all():  # a first machine that leant to the largest class would hand it all of U
            weights[state.given] /= state.n_classes * class_priors(geometry, state)[labels.astype(np.intp)]
        costs = self.C / geometry.spread * weights[state.labeled]
        return fit_svm(geometry.embed(state.labeled), labels, state.n_classes, costs)

    def _switch_labels(self, geometry: MarginGeometry, state: State, is_open: Array) -> State:
        truth, n_open = state.labels[state.given], int(is_open.sum())
        parts = geometry.embed(state.given), geometry.points[is_open]
        points = stack_rows(*parts)
        weight = self.unlabeled_weight or min(1.0, UNLABELED_TO_LABELED * len(truth) / n_open)
        weight *= GROWTH ** (state.iteration + 1 - self.max_iter)
        costs = self.C / geometry.spread * np.append(geometry.weights(state)[state.given], np.full(n_open, weight))

        machine = self._machine(geometry, state)
        margins, labels = machine.margins(parts[1]), np.full(n_open, -1)
        shares = plausible_shares(margins, shrunk_priors(class_totals(geometry, state)), _largest_offset(margins))
        for _ in range(np.clip(SWITCHING_BUDGET // margins.size, FEWEST_ROUNDS, MOST_ROUNDS)):
            savings = np.maximum(1 + margins, 0) ** 2 - np.maximum(1 - margins, 0) ** 2
            proposed = assign_balanced(savings, shares)
            if np.mean(proposed != labels) <= SETTLED_SHARE:
                break
            labels = proposed
            machine = fit_svm(points, np.append(truth, labels), state.n_classes, costs, machine, TOLERANCE)
            margins = machine.margins(parts[1])
        return state.accept(
            geometry.sample[is_open],
            labels,
            softmax(LOG_ODDS_PER_MARGIN * margins)[np.arange(n_open), labels],
            soft=True,
            arrays={"weights": machine.weights},
            metrics={"unlabeled_weight": weight, "share_in_margin": float(np.mean(margins.max(axis=1) < 1))},
            stop_reason=reason_to_stop(state, self.max_iter),
        )


def _largest_offset(margins: Array) -> float:
    """How far the balance may move a boundary. Where U's margins lie bunched, as in text, its place means little."""
    half_range = np.ptp(np.quantile(margins, [0.01, 0.99], axis=0), axis=0).mean() / 2
    return LARGEST_OFFSET / float(np.clip(half_range, 0.1, 1)) ** 2
