"""The semi-supervised support vector machine (Joachims 1999; Sindhwani and Keerthi 2006)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from ssl_core.base import ClassificationMethod
from ssl_core.classification.balance import assign_balanced, class_priors
from ssl_core.classification.landmarks import Landmarks, fit_landmarks
from ssl_core.classification.linear import LinearModel, fit_svm, one_hot
from ssl_core.features import Array, Features, Matrix
from ssl_core.loop import MAX_ITER_REACHED, NO_UNLABELED_ROWS, Model, State, derive_seed
from ssl_core.projection import ProjectedGeometry, ProjectedModel, fit_denoising
from ssl_core.scaling import column_variances

MOST_UNLABELED_ROWS = 6000
MOST_FEATURES_FOR_RBF = 1000
MAX_SWITCHING_ROUNDS = 4
GROWTH = 3.0
SHARPNESS = 2.0
TOLERANCE = 1e-3
U_TO_L = 10.0


@dataclass(frozen=True)
class MarginGeometry(ProjectedGeometry):
    landmarks: Landmarks | None
    sample: Array
    sample_features: Matrix
    cost_unit: float

    def features_of(self, rows: Array) -> Matrix:
        return self.landmarks.features(self.points[rows]) if self.landmarks else self.points[rows]


class S3VM(ClassificationMethod[MarginGeometry]):
    text_encoding = "tfidf"

    def __init__(
        self,
        kernel: Literal["auto", "linear", "rbf"] = "auto",
        C: PositiveFloat = 1.0,
        unlabeled_weight: PositiveFloat | None = None,
        gamma: PositiveFloat | None = None,
        max_iter: PositiveInt = 6,
        random_state: int | None = 0,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.unlabeled_weight = unlabeled_weight
        self.gamma = gamma
        self.max_iter = max_iter
        self.random_state = random_state

    def prepare(self, X: Matrix, features: Features) -> MarginGeometry:
        rng = np.random.default_rng(derive_seed(self.random_state))
        projection = fit_denoising(X, features)
        points = projection.apply(X)
        sample = np.sort(rng.permutation(X.shape[0])[:MOST_UNLABELED_ROWS])
        is_text = features.of_kind("word").any() or X.shape[1] > MOST_FEATURES_FOR_RBF
        if self.kernel == "linear" or (self.kernel == "auto" and is_text):
            return MarginGeometry(
                X, features, projection, points, None, sample, points[sample], 1 / (column_variances(points).sum() or 1)
            )
        landmarks = fit_landmarks(points, self.gamma, rng)
        return MarginGeometry(
            X, features, projection, points, landmarks, sample, landmarks.features(points[sample]), 1.0
        )

    def step(self, geometry: MarginGeometry, state: State) -> tuple[State, Model]:
        from scipy import sparse

        given, n_classes = np.flatnonzero(state.given), state.n_classes
        truth, priors = state.labels[given], class_priors(state.labels[given], n_classes)
        labeled, unlabeled = geometry.features_of(given), geometry.sample_features[~state.given[geometry.sample]]
        cost, n_unlabeled = self.C * geometry.cost_unit, unlabeled.shape[0]
        machine = self._machine(state) if state.iteration else fit_svm(labeled, truth, n_classes, cost)
        if n_unlabeled:
            weight = self.unlabeled_weight or min(1.0, U_TO_L * len(given) / n_unlabeled)
            weight *= GROWTH ** (state.iteration + 1 - self.max_iter)
            rows = (
                sparse.vstack([labeled, unlabeled], format="csr")
                if sparse.issparse(labeled)
                else np.vstack([labeled, unlabeled])
            )
            costs = cost * np.repeat([1, weight], [len(given), n_unlabeled])
            labels = None
            for _ in range(MAX_SWITCHING_ROUNDS):
                m = machine.margins(unlabeled)
                previous, labels = (
                    labels,
                    assign_balanced(np.maximum(1 + m, 0) ** 2 - np.maximum(1 - m, 0) ** 2, priors),
                )
                if np.array_equal(previous, labels):
                    break
                machine = fit_svm(rows, np.concatenate([truth, labels]), n_classes, costs, machine, TOLERANCE)
        stop_reason = None
        if not n_unlabeled:
            stop_reason = NO_UNLABELED_ROWS
        elif state.iteration + 1 >= self.max_iter:
            stop_reason = MAX_ITER_REACHED
        state = state.advance(arrays={"coef": machine.coef, "intercept": machine.intercept}, stop_reason=stop_reason)
        return state, self.finish(geometry, state)

    def finish(self, geometry: MarginGeometry, state: State) -> Model:
        linear = LinearModel(SHARPNESS * state.arrays["coef"], SHARPNESS * state.arrays["intercept"])
        return ProjectedModel(geometry.projection, geometry.landmarks.model(linear) if geometry.landmarks else linear)

    def _machine(self, state: State) -> LinearModel:
        return LinearModel(state.arrays["coef"], state.arrays["intercept"])
