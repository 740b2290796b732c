"""Label propagation: classes spread along the edges between similar rows."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from ssl_core.base import ClassificationMethod
from ssl_core.classification.balance import limited_offsets, shrunk_priors
from ssl_core.loop import NO_UNLABELED_ROWS, NOTHING_TO_ITERATE, Model, State
from ssl_core.models.graph import solvers
from ssl_core.models.graph.model import GraphGeometry, NodeValues
from ssl_core.models.graph.neighbors import nearest
from ssl_core.models.graph.weights import Edges, Graph, smoothness
from ssl_core.models.linear import one_hot, softmax
from ssl_core.preprocessing.features import Features
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix

SHARPNESS = 2.0
LARGEST_OFFSET = 1.0
FAINT = 1e-3
"""A node that gets this share of the usual amount of label is half way to knowing nothing."""


@method("classification.graph")
class GraphClassifier(ClassificationMethod[GraphGeometry]):
    """Join each row to its nearest neighbours, and find the classes that vary least along those edges.

    Parameters
    ----------
    solver : {"harmonic", "spreading", "poisson"}, default="harmonic"
        ``harmonic`` holds the labels fixed, ``spreading`` can overrule a wrong one, and ``poisson`` is made for one or
        two labels a class.
    edges : {"knn", "epsilon"}, default="knn"
        ``knn`` joins a row to its `n_neighbors` nearest, and ``epsilon`` to those within `radius`.
    n_neighbors : int, default=10
        The edges that a row draws. With ``epsilon`` it draws at most ten times as many.
    radius : float or None, default=None
        ε, in scaled units. By default nine rows in ten have `n_neighbors` rows within it.
    gamma : float or None, default=None
        γ of the weights exp(−γ·distance²), in scaled units. By default it follows the local density.
    alpha : float, default=0.99
        For ``spreading``, the share of a row's answer that comes from its neighbours.
    balance : bool, default=True
        Normalise the class masses, which moves doubtful rows towards the proportions of L.

    References
    ----------
    .. [1] X. Zhu, Z. Ghahramani and J. Lafferty, "Semi-supervised learning using Gaussian fields and harmonic
       functions", ICML 2003.
    .. [2] D. Zhou and others, "Learning with local and global consistency", NIPS 2003.
    .. [3] J. Calder and others, "Poisson learning", ICML 2020.

    Examples
    --------
    >>> from ssl_core import GraphClassifier
    >>> X = [[0], [1], [2], [3], [10], [11], [12], [13]]
    >>> y = ["low", None, None, None, None, None, None, "high"]
    >>> GraphClassifier(n_neighbors=2).fit(X, y).transduction_.tolist()
    ['low', 'low', 'low', 'low', 'high', 'high', 'high', 'high']
    """

    text_encoding = "tfidf"

    solver: Literal["harmonic", "spreading", "poisson"] = "harmonic"
    edges: Edges = "knn"
    n_neighbors: PositiveInt = 10
    radius: PositiveFloat | None = None
    gamma: PositiveFloat | None = None
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.99
    balance: bool = True

    def prepare(self, X: Matrix, features: Features) -> GraphGeometry:
        return GraphGeometry.of(X, features, self.n_neighbors, self.gamma, self.edges, self.radius)

    def step(self, geometry: GraphGeometry, state: State) -> tuple[State, Model]:
        graph = geometry.graph
        totals = graph.gather(one_hot(state.labels, state.n_classes) * geometry.weights(state)[:, None])
        unlabeled = graph.node_of[~state.given]
        mass = self._spread(graph, totals, graph.gather(state.given))
        values = class_probabilities(graph, mass, totals, unlabeled if self.balance else None)
        metrics = {"smoothness": smoothness(graph.weights, values)}
        stop = NOTHING_TO_ITERATE if len(unlabeled) else NO_UNLABELED_ROWS
        state = state.soft_classify(values[unlabeled], arrays={"values": values}, metrics=metrics, stop_reason=stop)
        return state, self.finish(geometry, state)

    def finish(self, geometry: GraphGeometry, state: State) -> Model:
        unknown = np.full(state.n_classes, 1 / state.n_classes)
        return NodeValues(geometry.projection, geometry.graph.affinity, state.arrays["values"], unknown)

    def transduce(self, geometry: GraphGeometry, state: State, model: Model, rows: Array) -> Array:
        return state.arrays["values"][geometry.graph.node_of[rows]]

    def _spread(self, graph: Graph, totals: Array, counts: Array) -> Array:
        """How much of each class reaches each node. A label sends out as much as it weighs."""
        if self.solver == "spreading":
            return solvers.spreading(graph, totals, self.alpha)
        if self.solver == "harmonic":
            return solvers.harmonic(graph, totals, counts)
        potentials = solvers.poisson(graph, totals, totals.sum(axis=1))
        strength = np.linalg.norm(potentials, axis=1, keepdims=True)
        return strength * softmax(2 * potentials / np.maximum(strength, 1e-300))


def class_probabilities(graph: Graph, mass: Array, totals: Array, balanced_nodes: Array | None) -> Array:
    """Probabilities from how much of each class reached each node, balanced over `balanced_nodes` if given.

    A node that next to nothing reached stays near even odds, and leans to the class of the nearest labelled node.
    """
    mass = np.maximum(mass, 0)
    reached = mass.sum(axis=1, keepdims=True)
    known = reached / (reached + FAINT * reached.mean() + 1e-300)
    labeled, stranded = np.flatnonzero(totals.any(axis=1)), np.flatnonzero(known < FAINT)
    if len(stranded):
        points = graph.affinity.index.points
        mass[stranded] = totals[labeled[nearest(points[stranded], points[labeled], 1)[0].ravel()]]
        known[stranded] = FAINT
    # Averaging over many paths leaves the shares nearer to even than the evidence is.
    scores = SHARPNESS * np.log(mass / mass.sum(axis=1, keepdims=True) + 1e-9)
    if balanced_nodes is not None:
        voters = balanced_nodes[known[balanced_nodes, 0] > 0.5]
        scores += limited_offsets(scores[voters], shrunk_priors(totals.sum(axis=0)), LARGEST_OFFSET)
    return known * softmax(scores) + (1 - known) / mass.shape[1]
