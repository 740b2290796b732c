"""Format 1: the two committees, scalings and kernels."""

from typing import Any

import numpy as np

from ssl_core.persistence.format1.learners import regression_networks
lazy from ssl_core.ensemble.committee import Committee
lazy from ssl_core.ensemble.learner import Source, mean_of
lazy from ssl_core.ensemble.links import Rescaling, Softmax
lazy from ssl_core.models.gaussian_process import Posterior
lazy from ssl_core.models.graph.spectrum import GraphFeatures
lazy from ssl_core.models.kernels import Kernel
lazy from ssl_core.preprocessing.decomposition import PartialResiduals
lazy from ssl_core.preprocessing.pipeline import Affine, Pipeline
lazy from ssl_core.preprocessing.scaling import Scaling


def _steps(view: Any) -> tuple[Any, ...]:
    return view if isinstance(view, tuple) else (view,)


def _posterior(kernel: Any, vector: Any, anchors: Any, heights: Any, plane: Any, intercept: float) -> Posterior:
    """The hyperparameters were stored as one vector, in units of their priors."""
    own, root = vector[4:].reshape(-1, kernel["n_features"]), np.sqrt(kernel["n_features"])
    importance = np.exp(kernel["relevance_spread"] * own[0]) / root
    trend = Affine(plane * importance * np.exp(1.5 * vector[3] - 1 + own[1]), intercept)
    bumps = Kernel(anchors, kernel["order"] ** 0.5, kernel["order"])
    return Posterior(np.exp(vector[2] - 0.5) * importance, 0.4 / root * own[2:].T, bumps, heights, trend)


def _regression_committee(seats: Any, models: Any) -> Committee:
    sources = {"labels only": Source.LABELS, "all rows": Source.ALL_ROWS, "pseudo-labels": Source.PSEUDO_LABELS}
    named = {f"{seat['name']} ({seat['source']})": seat for seat in seats}
    weights = {name: seat["weight"] for name, seat in named.items()}
    seated = dict(zip([name for name in weights if weights[name]], models, strict=True))
    return Committee(weights, {n: sources[seat["source"]].value for n, seat in named.items()}, seated, Rescaling(0, 1))


def _class_committee(names: Any, trust: Any, seated: Any, familiarity: Any, views: Any, n_unlabeled: int) -> Committee:
    sources = np.where(trust["supervised"], Source.LABELS, Source.ALL_ROWS).tolist()
    if names[-1].startswith("student"):
        sources[-1] = Source.PSEUDO_LABELS.value
    weights = dict(zip(names, trust["weights"].tolist(), strict=True))
    link = Softmax(trust["sharpness"], np.zeros(1), None, familiarity)
    return Committee(weights, dict(zip(names, sources, strict=True)), seated, link, views=views)


TYPES: dict[str, Any] = {
    "classification.auto.AutoClassifier": "classification.auto",
    "classification.committee.familiarity.Familiarity": "familiarity",
    "classification.committee.learners.LeastSquares": lambda coef, intercept: Affine(coef, intercept),
    "classification.committee.learners.Similarities": lambda landmarks, rate: Kernel(landmarks, rate, 3),
    "classification.committee.member.Member": lambda steps, heads: Pipeline(steps, *heads),
    "classification.committee.mixtures.Memberships": "memberships",
    "classification.committee.model.Committee": _class_committee,
    "classification.committee.spaces.Affine": "affine",
    "classification.committee.spaces.Columns": "columns",
    "classification.committee.spaces.Dense": "dense",
    "classification.committee.spaces.Directions": "unit_length",
    "classification.committee.spaces.Ranks": "ranks",
    "classification.committee.spectral.GraphFeatures": "graph_features",
    "classification.committee.weights.Trust": dict,
    "classification.landmarks.KernelModel": lambda landmarks, linear: Pipeline((landmarks,), linear),
    "classification.landmarks.Landmarks": lambda points, gamma, whitener: Kernel(points, gamma**0.5),
    "classification.s3vm.S3VM": "classification.s3vm",
    "projection.ProjectedModel": lambda projection, model: Pipeline((projection,), model),
    "projection.Projection": "projection",
    "regression.auto.AutoRegressor": "regression.auto",
    "regression.committee.kernel.Kernel": dict,
    "regression.committee.lesson.LinkedModel": "interpolated",
    "regression.committee.manifold.Manifold": lambda nodes: (
        nodes.projection,
        GraphFeatures(nodes.affinity, nodes.values),
    ),
    "regression.committee.model.Committee": _regression_committee,
    "regression.committee.model.Seat": dict,
    "regression.committee.network.Networks": lambda view, sizes, weights: Pipeline(
        _steps(view), regression_networks(sizes, weights)
    ),
    "regression.committee.process.Posterior": _posterior,
    "regression.committee.process.ProcessModel": lambda view, posteriors: Pipeline(_steps(view), mean_of(posteriors)),
    "regression.committee.views.Surprises": lambda scaling, **fields: (scaling, PartialResiduals(**fields)),
    "regression.svr.KernelExpansion": lambda low, width, landmarks, coefficients, intercept: Pipeline(
        (Scaling(low, width), Kernel(landmarks)), Affine(coefficients, intercept)
    ),
    "regression.svr.SVRRegressor": "regression.svr",
    "scaling.ScaledModel": lambda scaling, model: Pipeline((scaling,), model),
    "scaling.Scaling": "scaling",
    "tails.CompressedScaling": "compressed_scaling",
}
