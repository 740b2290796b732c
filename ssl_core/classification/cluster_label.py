"""Cluster all the rows, and let each cluster's labelled rows decide its class."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from ssl_core.base import ClassificationMethod
from ssl_core.classification.linear import one_hot
from ssl_core.features import Array, Features, Matrix
from ssl_core.graph.neighbors import nearest, refine_centres
from ssl_core.loop import NO_UNLABELED_ROWS, NOTHING_TO_ITERATE, Model, State, derive_seed
from ssl_core.parallel import thread_map
from ssl_core.projection import ProjectedGeometry, ProjectedModel, fit_components, fit_denoising

N_CLUSTERINGS = 24
MOST_CLUSTERS = 256
ROWS_PER_CLUSTER = 3
SAMPLE_PER_CLUSTER, SMALLEST_SAMPLE = 20, 1000
LLOYD_STEPS = 10
LENDERS = 3
LOAN = 0.2
POWER = 1.0


@dataclass(frozen=True)
class ClusterGeometry(ProjectedGeometry):
    """For each clustering, its (n_clusters, n_features) `centres`, and each row's cluster."""

    centres: tuple[Array, ...]
    clusters: tuple[Array, ...]


@dataclass(frozen=True)
class ClusterVotes(Model):
    """In each clustering a row takes the (n_clusters, n_classes) `votes` of its nearest centre. They add up to 1."""

    centres: tuple[Array, ...]
    votes: tuple[Array, ...]

    def predict(self, X: Matrix) -> Array:
        return sum(votes[_cluster_of(X, centres)] for centres, votes in zip(self.centres, self.votes, strict=True))


class ClusterLabelClassifier(ClassificationMethod[ClusterGeometry]):
    def __init__(
        self,
        n_clusters: PositiveInt | None = None,
        n_components: PositiveInt | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_components = n_components
        self.random_state = random_state

    def prepare(self, X: Matrix, features: Features) -> ClusterGeometry:
        projection = fit_components(X, features, self.n_components) if self.n_components else fit_denoising(X, features)
        points = projection.apply(X)
        most = np.clip(len(points) // ROWS_PER_CLUSTER, 2, MOST_CLUSTERS)
        sizes = [self.n_clusters] if self.n_clusters else np.geomspace(2, most, N_CLUSTERINGS).round().astype(int)
        centres = thread_map(lambda i: _k_means(points, sizes[i], derive_seed(self.random_state, i)), range(len(sizes)))
        clusters = tuple(_cluster_of(points, each) for each in centres)
        return ClusterGeometry(X, features, projection, points, tuple(centres), clusters)

    def step(self, geometry: ClusterGeometry, state: State) -> tuple[State, Model]:
        votes = self._votes(geometry, state)
        answers = _tally(geometry, votes, np.flatnonzero(~state.given))
        stop_reason = NOTHING_TO_ITERATE if len(answers) else NO_UNLABELED_ROWS
        state = state.soft_label(answers.argmax(axis=1), answers.max(axis=1), stop_reason=stop_reason)
        return state, ProjectedModel(geometry.projection, ClusterVotes(geometry.centres, votes))

    def finish(self, geometry: ClusterGeometry, state: State) -> Model:
        return ProjectedModel(geometry.projection, ClusterVotes(geometry.centres, self._votes(geometry, state)))

    def transduce(self, geometry: ClusterGeometry, state: State, model: Model, rows: Array) -> Array:
        return _tally(geometry, self._votes(geometry, state), rows)

    def _votes(self, geometry: ClusterGeometry, state: State) -> tuple[Array, ...]:
        given = np.flatnonzero(state.given)
        truth = one_hot(state.labels[given], state.n_classes)
        shares, errors = [], []
        for centres, clusters in zip(geometry.centres, geometry.clusters, strict=True):
            own = clusters[given]
            counts = np.zeros((len(centres), state.n_classes))
            np.add.at(counts, own, truth)
            lenders = nearest(centres, geometry.points[given], LENDERS + 1)[0]
            strength = LOAN * 0.5 ** np.arange(lenders.shape[1])
            counts += strength @ truth[lenders] + 0.01 / state.n_classes
            shares.append(counts / counts.sum(axis=1, keepdims=True))
            left = counts[own] - truth * (1 + (lenders[own] == np.arange(len(given))[:, None]) @ strength)[:, None]
            errors.append(((left / left.sum(axis=1, keepdims=True) - truth) ** 2).sum())
        errors = np.array(errors)
        weights = np.exp(-POWER * (errors - errors.min()) / np.sqrt(errors.min() + 1))
        return tuple(weight * each for weight, each in zip(weights / weights.sum(), shares, strict=True))


def _tally(geometry: ClusterGeometry, votes: tuple[Array, ...], rows: Array) -> Array:
    return sum(each[clusters[rows]] for each, clusters in zip(votes, geometry.clusters, strict=True))


def _cluster_of(points: Array, centres: Array) -> Array:
    return nearest(points, centres, 1)[0].ravel()


def _k_means(points: Array, n_clusters: int, seed: int) -> Array:
    size = max(SMALLEST_SAMPLE, SAMPLE_PER_CLUSTER * n_clusters)
    sample = points[np.random.default_rng(seed).permutation(len(points))[:size]]
    return refine_centres(sample, sample[:n_clusters], LLOYD_STEPS)
