"""Cluster all the rows, and let each cluster's labelled rows decide its class."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
from pydantic import PositiveInt
from scipy import sparse

from ssl_core.base import ClassificationMethod
from ssl_core.evaluation.folds import Fold
from ssl_core.loop import NO_UNLABELED_ROWS, NOTHING_TO_ITERATE, Model, State, derive_seed
from ssl_core.models.graph.neighbors import nearest, refine_centres
from ssl_core.models.linear import one_hot
from ssl_core.models.mixture import cluster_of
from ssl_core.parameters import Seed
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.decomposition import ProjectedGeometry, fit_components, fit_denoising
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.pipeline import Pipeline
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import thread_map

N_CLUSTERINGS, N_FOLDS = 24, 10
MOST_CLUSTERS = 256
SAMPLE_PER_CLUSTER, SMALLEST_SAMPLE = 20, 1000
LLOYD_STEPS = 10
LOANS = np.array([0.2, 0.1, 0.05, 0.025])
"""The votes of the labelled rows nearest to a cluster's centre, wherever they lie. A member's own vote is 1."""
DOUBT = 0.01


@dataclass(frozen=True)
class ClusterGeometry(ProjectedGeometry):
    """For each clustering, its (n_clusters, n_features) `centres`, and each row's cluster."""

    centres: tuple[Array, ...]
    clusters: tuple[Array, ...]


@stored("cluster_votes")
@dataclass(frozen=True)
class ClusterVotes(Model):
    """In each clustering a row takes the (n_clusters, n_classes) `votes` of its nearest centre. They add up to 1."""

    centres: tuple[Array, ...]
    votes: tuple[Array, ...]
    uses_pseudo_labels = False

    def predict(self, X: Matrix) -> Array:
        clusterings = zip(self.centres, self.votes, strict=True)
        return reduce(np.add, (votes[cluster_of(X, centres)] for centres, votes in clusterings))


@method("classification.cluster_label")
class ClusterLabelClassifier(ClassificationMethod[ClusterGeometry]):
    """Cluster L and U by k-means, and give each cluster the classes of its labelled rows.

    A cluster without any borrows from the labelled rows nearest to it.

    Parameters
    ----------
    n_clusters : int or None, default=None
        By default, clusterings of many sizes all vote, each by how well it predicts held-out labels.
    n_components : int or None, default=None
        Cluster this many principal components, and not the scaled features.
    random_state : int or None, default=0
        The seed of the first centres.

    References
    ----------
    .. [1] X. Zhu and A. Goldberg, "Introduction to Semi-Supervised Learning", 2009, chapter 3.

    Examples
    --------
    >>> from ssl_core import ClusterLabelClassifier
    >>> X = [[0], [1], [2], [3], [10], [11], [12], [13]]
    >>> y = ["low", None, None, None, None, None, None, "high"]
    >>> ClusterLabelClassifier(n_clusters=2).fit(X, y).transduction_.tolist()
    ['low', 'low', 'low', 'low', 'high', 'high', 'high', 'high']
    """

    validates = True

    n_clusters: PositiveInt | None = None
    n_components: PositiveInt | None = None
    random_state: Seed = 0

    def prepare(self, X: Matrix, features: Features) -> ClusterGeometry:
        projection = fit_components(X, features, self.n_components) if self.n_components else fit_denoising(X, features)
        points = projection.apply(X)
        most = np.clip(len(points), 2, MOST_CLUSTERS)
        sizes = [self.n_clusters] if self.n_clusters else np.geomspace(2, most, N_CLUSTERINGS).round().astype(int)
        centres = thread_map(lambda i: _k_means(points, sizes[i], derive_seed(self.random_state, i)), range(len(sizes)))
        clusters = tuple(cluster_of(points, each) for each in centres)
        return ClusterGeometry(X, features, projection, points, tuple(centres), clusters)

    def step(self, geometry: ClusterGeometry, state: State) -> tuple[State, Model]:
        given = np.flatnonzero(state.given)
        points, truth = geometry.points[given], one_hot(state.labels[given], state.n_classes)
        folds = geometry.folds.split(geometry.X, state.labels, stratify=True, n_folds=N_FOLDS)
        clusterings, counts = zip(geometry.centres, geometry.clusters, strict=True), geometry.weights(state)[given]
        ballots = [_vote(centres, clusters[given], points, truth, counts, folds) for centres, clusters in clusterings]
        errors = np.array([error for _, error in ballots])
        weights = np.exp((errors.min() - errors) / np.sqrt(errors.min() + 1))  # in units of about a standard error
        votes = {f"votes_{i}": shares * weights[i] / weights.sum() for i, (shares, _) in enumerate(ballots)}
        answers = _tally(geometry, votes, np.flatnonzero(~state.given))
        metrics = {"best_n_clusters": len(geometry.centres[errors.argmin()])}
        stop = NOTHING_TO_ITERATE if len(answers) else NO_UNLABELED_ROWS
        state = state.soft_classify(answers, arrays=votes, metrics=metrics, stop_reason=stop)
        return state, self.finish(geometry, state)

    def finish(self, geometry: ClusterGeometry, state: State) -> Model:
        votes = tuple(state.arrays[f"votes_{i}"] for i in range(len(geometry.centres)))
        return Pipeline((geometry.projection,), ClusterVotes(geometry.centres, votes))

    def transduce(self, geometry: ClusterGeometry, state: State, model: Model, rows: Array) -> Array:
        return _tally(geometry, state.arrays, rows)


def _vote(
    centres: Array, clusters: Array, points: Array, truth: Array, weights: Array, folds: list[Fold]
) -> tuple[Array, float]:
    """Each cluster's class shares from the labelled `points`, and their squared error on the folds' held-out ones."""
    lenders, distances = nearest(centres, points, len(LOANS))
    usual = np.median(distances[clusters, -1]) + 1e-12
    loans = LOANS[: lenders.shape[1]] * (usual / np.maximum(distances, usual)) ** 2  # from afar, little is lent
    voters = np.concatenate([clusters, np.repeat(np.arange(len(centres)), lenders.shape[1])])
    rows, sizes = np.append(np.arange(len(points)), lenders), np.append(np.ones(len(points)), loans)
    seen = np.ones((len(points), len(folds) + 1))  # the last column is for the final model
    for number, fold in enumerate(folds):
        seen[:, number] = np.bincount(fold.train, minlength=len(points))
    ballots = (seen * weights[:, None])[:, :, None] * truth[:, None]
    counts = sparse.coo_array((sizes, (voters, rows)), shape=(len(centres), len(points))) @ ballots.reshape(
        len(points), -1
    )
    shares = counts.reshape(len(centres), *ballots.shape[1:]) + DOUBT / truth.shape[1]
    shares /= shares.sum(axis=2, keepdims=True)
    misses = ((shares[clusters[f.held_out], i] - truth[f.held_out], weights[f.held_out]) for i, f in enumerate(folds))
    return shares[:, -1], float(sum(counted @ np.vecdot(miss, miss) for miss, counted in misses))


def _tally(geometry: ClusterGeometry, votes: Mapping[str, Array], rows: Array) -> Array:
    return reduce(np.add, (votes[f"votes_{i}"][clusters[rows]] for i, clusters in enumerate(geometry.clusters)))


def _k_means(points: Array, n_clusters: int, seed: int) -> Array:
    size = max(SMALLEST_SAMPLE, SAMPLE_PER_CLUSTER * n_clusters)
    sample = points[np.random.default_rng(seed).permutation(len(points))[:size]]
    return refine_centres(sample, sample[:n_clusters], LLOYD_STEPS)
