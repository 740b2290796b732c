"""Expectation maximisation on Gaussian classes."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from ssl_core.classification.em import EMMethod
from ssl_core.evaluation.folds import Fold
from ssl_core.loop import Model, State, solve
from ssl_core.models.graph.neighbors import refine_centres
from ssl_core.models.graph.weights import distinct_rows
from ssl_core.models.linear import one_hot
from ssl_core.models.mixture import Covariance, Mixture, Shrinkage, cluster_of, fit_gaussians
from ssl_core.preprocessing.decomposition import ProjectedGeometry, Projection, fit_components
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.pipeline import Pipeline
from ssl_core.preprocessing.scaling import column_variances
from ssl_core.preprocessing.tails import fit_compressed_scaling
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix

MOST_FEATURES = 50
UNLABELED_TO_LABELED = 3.0
SHRINKAGE_PER_FEATURE = 0.3
TRIAL_FOLDS, TRIAL_ITERATIONS, TRIAL_ROWS = 3, 4, 1000


@method("classification.gaussian_em")
class GaussianEMClassifier(EMMethod[ProjectedGeometry]):
    """Fit a Gaussian to each class, soft-label U with them, fit them again on L and U, and repeat.

    The features are scaled and, if there are more than 50, replaced by that many principal components.

    Parameters
    ----------
    covariance : {"auto", "tied", "full", "diag"}, default="auto"
        ``tied`` is one matrix for all, ``full`` one a component, and ``diag`` a variance for each feature of each.
        ``auto`` is ``tied``, unless ``full`` is clearly better at predicting labels that were left out.
    n_components : int, default=1
        The Gaussians in each class, or as many as it has distinct labelled rows.
    unlabeled_weight : float or None, default=None
        λ, what an unlabelled row counts for. By default U weighs at most three times L.
    shrinkage : float, default=0.02
        How far covariances are drawn towards a sphere, relative to the weight of their rows.
    balance : bool, default=False
        Hold U's classes to the proportions of L. The likelihood may then fall.
    max_iter : int, default=20
        The most iterations.
    tol : float, default=2e-3
        Stop once no more than this share of U's probability moves in an iteration.

    References
    ----------
    .. [1] A. Dempster, N. Laird and D. Rubin, "Maximum likelihood from incomplete data via the EM algorithm", Journal
       of the Royal Statistical Society B 39, 1977.

    Examples
    --------
    >>> from ssl_core import GaussianEMClassifier
    >>> X = [[0], [1], [2], [3], [10], [11], [12], [13]]
    >>> y = ["low", None, None, None, "high", None, None, None]
    >>> GaussianEMClassifier().fit(X, y).predict([[6], [7]]).tolist()  # the labels alone would part them at 5
    ['low', 'high']
    """

    validates = True

    covariance: Literal["auto"] | Covariance = "auto"
    n_components: PositiveInt = 1
    unlabeled_weight: NonNegativeFloat | None = None
    shrinkage: PositiveFloat = 0.02
    balance: bool = False
    max_iter: PositiveInt = 20
    tol: NonNegativeFloat = 2e-3

    def prepare(self, X: Matrix, features: Features) -> ProjectedGeometry:
        if X.shape[1] > MOST_FEATURES:
            return ProjectedGeometry.of(X, features, fit_components(X, features, MOST_FEATURES))
        return ProjectedGeometry.of(X, features, Projection(fit_compressed_scaling(X, features)))

    def start(self, geometry: ProjectedGeometry, y: Array) -> State:
        state = super().start(geometry, y)
        covariance = self._choose_covariance(geometry, state) if self.covariance == "auto" else self.covariance
        return replace(state, arrays={**state.arrays, "covariance": np.array(covariance)})

    def rows(self, geometry: ProjectedGeometry) -> Array:
        return geometry.points

    def for_new_rows(self, geometry: ProjectedGeometry, model: Model) -> Model:
        return Pipeline((geometry.projection,), model)

    def first_memberships(self, geometry: ProjectedGeometry, state: State) -> Array:
        """A class's labelled rows are dealt to its components by k-means."""
        components = state.labels * self.n_components
        for code in range(state.n_classes if self.n_components > 1 else 0):
            points = geometry.points[state.labels == code]
            seeds = points[distinct_rows(points)[1][: self.n_components]]
            components[state.labels == code] += cluster_of(points, refine_centres(points, seeds, 10))
        return one_hot(components, state.n_classes * self.n_components)

    def weight_of_unlabeled(self, geometry: ProjectedGeometry, state: State) -> float:
        if self.unlabeled_weight is not None:
            return self.unlabeled_weight
        return min(1.0, UNLABELED_TO_LABELED * state.given.sum() / max((~state.given).sum(), 1))

    def maximize(self, geometry: ProjectedGeometry, state: State, memberships: Array) -> Mixture:
        points, covariance = geometry.points, state.arrays["covariance"].item()
        weight = self._row_weights(geometry, state).sum() / (1 if covariance == "tied" else memberships.shape[1])
        rows = self.shrinkage * weight + SHRINKAGE_PER_FEATURE * points.shape[1]
        shrinkage = Shrinkage(rows, float(column_variances(points).mean()) or 1.0)
        return fit_gaussians(points, memberships, covariance, shrinkage)

    def _choose_covariance(self, geometry: ProjectedGeometry, state: State) -> Covariance:
        """Cross-validate a few iterations of each on a sample. `full` has to win by a standard error."""
        rng = np.random.default_rng(0)
        most = max(TRIAL_ROWS // state.n_classes, TRIAL_FOLDS)
        by_class = [rng.permutation(np.flatnonzero(state.labels == code))[:most] for code in range(state.n_classes)]
        if min(map(len, by_class)) < TRIAL_FOLDS:
            return "tied"
        rows = np.concatenate([*by_class, rng.permutation(np.flatnonzero(~state.given))[:TRIAL_ROWS]])
        weights, y = geometry.weights(state)[rows], state.labels[rows]
        sample = replace(geometry, X=geometry.X[rows], points=geometry.points[rows], sample_weight=weights)
        folds = geometry.folds.take(rows).split(sample.X, y, stratify=True, n_folds=TRIAL_FOLDS)  # labelled rows lead

        def errors(covariance: Covariance, fold: Fold) -> Array:
            visible = np.where(np.isin(np.arange(len(y)), fold.train), y, np.nan)
            trial = replace(self, covariance=covariance, max_iter=TRIAL_ITERATIONS)
            answers = solve(trial, sample, visible)[1].predict(sample.X[fold.held_out])
            return weights[fold.held_out] * ((answers - one_hot(y[fold.held_out], state.n_classes)) ** 2).sum(axis=1)

        folds = [fold for fold in folds if len(np.unique(y[fold.train])) == state.n_classes]
        if not folds:
            return "tied"
        gains = np.concatenate([errors("tied", fold) - errors("full", fold) for fold in folds])
        return "full" if gains.mean() > gains.std() / np.sqrt(len(gains)) + 1e-3 else "tied"
