"""Expectation maximisation on Gaussian classes."""

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from ssl_core.classification.em import EMMethod, Mixture
from ssl_core.classification.gaussians import Covariance, Shrinkage, fit_gaussians
from ssl_core.features import Array, Features, Matrix
from ssl_core.graph.neighbors import nearest, refine_centres
from ssl_core.loop import State
from ssl_core.projection import ProjectedGeometry, Projection, fit_components
from ssl_core.tails import fit_compressed_scaling

MOST_FEATURES = 50
U_TO_L = 10.0
EXTRA = 1.0


class GaussianEMClassifier(EMMethod[ProjectedGeometry]):
    def __init__(
        self,
        covariance: Covariance = "tied",
        n_components: PositiveInt = 1,
        unlabeled_weight: NonNegativeFloat | None = None,
        shrinkage: PositiveFloat = 0.1,
        balance: bool = False,
        max_iter: PositiveInt = 20,
        tol: NonNegativeFloat = 2e-3,
    ) -> None:
        self.covariance = covariance
        self.n_components = n_components
        self.unlabeled_weight = unlabeled_weight
        self.shrinkage = shrinkage
        self.balance = balance
        self.max_iter = max_iter
        self.tol = tol

    def prepare(self, X: Matrix, features: Features) -> ProjectedGeometry:
        if X.shape[1] > MOST_FEATURES:
            return ProjectedGeometry.of(X, features, fit_components(X, features, MOST_FEATURES))
        return ProjectedGeometry.of(X, features, Projection(fit_compressed_scaling(X, features)))

    def first_memberships(self, geometry: ProjectedGeometry, state: State) -> Array:
        memberships = np.zeros((len(state.labels), state.n_classes * self.n_components))
        for code in range(state.n_classes):
            rows = np.flatnonzero(state.labels == code)
            points = geometry.points[rows]
            centres = refine_centres(points, points[: self.n_components], max_steps=10)
            memberships[rows, code * self.n_components + nearest(points, centres, 1)[0].ravel()] = 1
        return memberships

    def weight_of_unlabeled(self, geometry: ProjectedGeometry, state: State) -> float:
        if self.unlabeled_weight is not None:
            return self.unlabeled_weight
        return min(1.0, U_TO_L * state.given.sum() / max((~state.given).sum(), 1))

    def maximize(self, geometry: ProjectedGeometry, state: State, memberships: Array) -> Mixture:
        total = self._row_weights(geometry, state).sum()
        rows = (
            self.shrinkage * total / (1 if self.covariance == "tied" else memberships.shape[1])
            + EXTRA * geometry.points.shape[1]
        )
        shrinkage = Shrinkage(rows, float(geometry.points.var(axis=0).mean()) or 1.0)
        return fit_gaussians(geometry.projection, geometry.points, memberships, self.covariance, shrinkage)
