"""Entropy regularisation (Grandvalet and Bengio 2004)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from ssl_core.classification.network import Loss
from ssl_core.classification.network_method import NetworkMethod
from ssl_core.features import Array, Features, Matrix
from ssl_core.projection import ProjectedGeometry, fit_denoising


class EntropyClassifier(NetworkMethod[ProjectedGeometry]):
    def __init__(
        self,
        unlabeled_weight: NonNegativeFloat = 0.5,
        hidden: Sequence[PositiveInt] = (64,),
        max_iter: PositiveInt = 5,
        random_state: int | None = 0,
    ) -> None:
        self.unlabeled_weight = unlabeled_weight
        self.hidden = hidden
        self.max_iter = max_iter
        self.random_state = random_state

    def prepare(self, X: Matrix, features: Features) -> ProjectedGeometry:
        return ProjectedGeometry.of(X, features, fit_denoising(X, features))

    def weigh(self, loss: Loss, ramp: float) -> Loss:
        return replace(loss, entropy=ramp * self.unlabeled_weight)

    def draw_unlabeled(
        self, geometry: ProjectedGeometry, unlabeled: Array, shape: tuple[int, int], rng: np.random.Generator
    ) -> Array:
        return rng.choice(unlabeled, shape)
