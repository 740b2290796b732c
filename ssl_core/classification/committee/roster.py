"""Who sits on the committee for a given table."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ssl_core.classification.co_em_nb import CoEMNaiveBayes
from ssl_core.classification.co_em_svm import CoEMSVM
from ssl_core.classification.committee.adaptive import relevance_kernel
from ssl_core.classification.committee.learners import extra_trees, kernel_ridge, logistic, ridge
from ssl_core.classification.committee.member import Lesson, Member, Recipe
from ssl_core.classification.committee.spaces import Columns, Dense, Directions, Ranks, Space
from ssl_core.classification.committee.spectral import fit_graph_features
from ssl_core.classification.two_views import subset
from ssl_core.classification.views import Views, fit_view_scaling
from ssl_core.loop import Geometry, Method, Model, solve
from ssl_core.models.mixture import Memberships
from ssl_core.preprocessing.decomposition import fit_components, fit_denoising
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import fit_scaling
from ssl_core.preprocessing.tails import fit_compressed_scaling
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced
from ssl_core.utils.parallel import thread_map

type Roster = dict[str, Recipe]

MOST_NARROW_FEATURES = 1000
WIDE_COMPONENTS, ANGLE_COMPONENTS, MIXTURE_COMPONENTS = 24, 32, 20
MOST_SCALING_ROWS = 10_000
KERNEL_RATE = 1.5
NEAR_RIDGE, FAR_RIDGE = 0.3, 0.05
FAR_GRAPH = "graph of long reach"


def is_wide(features: Features) -> bool:
    """Whether the rows are too wide to be made dense."""
    return "word" in features.kinds or len(features.kinds) > MOST_NARROW_FEATURES


def supervised_members(X: Matrix, features: Features) -> Roster:
    """The members that see the labelled rows `X` and nothing else. They are the labels-only twin."""
    X = X[evenly_spaced(X.shape[0], MOST_SCALING_ROWS)]
    roster: Roster = {"extra trees": extra_trees}
    if narrow := _narrow(X, features):
        space, numbers = narrow
        ranked = space.then(Ranks.fit(space.points, numbers)).unit()
        scaled = space.then(fit_scaling(space.points, numbers)).unit()
        roster["kernel"] = partial(kernel_ridge, scaled.steps, KERNEL_RATE)
        roster["kernel on relevant features"] = partial(relevance_kernel, scaled.steps)
        roster["linear on ranks"] = partial(logistic, ranked.steps)
    if is_wide(features):
        steps = (fit_view_scaling(X, features),)
        roster["kernel"] = partial(kernel_ridge, steps, KERNEL_RATE)
        roster["linear"] = partial(logistic, steps)
    return roster


def unsupervised_members(pool: Matrix, features: Features, seed: int) -> tuple[Roster, Space]:
    """The members whose features are learned from a `pool` of all rows, and the pool's leading components."""
    if is_wide(features):
        main = Space((), pool).then(fit_components(pool, features, WIDE_COMPONENTS))
        main = (main.then(Directions()) if "word" in features.kinds else main).unit()
        builders = [partial(_graph, main, "graph"), partial(_mixtures, main, seed)]
        roster: Roster = {"kernel on components": partial(kernel_ridge, main.steps, KERNEL_RATE)}
    else:
        space = Space((), pool).then(Dense())
        main = space.then(fit_denoising(space.points, features)).components()
        local = main.local()
        angles = space.then(Ranks.fit(space.points, features)).components(ANGLE_COMPONENTS).then(Directions())
        builders = [
            partial(_graph, local, "graph", FAR_GRAPH),
            partial(_graph, angles, "graph of angles"),
            partial(_mixtures, space.then(fit_compressed_scaling(space.points, features)), seed),
        ]
        roster = {"kernel on a local metric": partial(kernel_ridge, local.local().steps, KERNEL_RATE)}
    for built in thread_map(lambda build: build(), builders):
        roster |= built
    return roster, main


def two_view_members(X: Matrix, features: Features, views: Views, pool: Array) -> Roster:
    """Both kinds of co-EM, each on L and the rows of the `pool`."""
    methods = {"co-EM naive Bayes": CoEMNaiveBayes(), "co-EM SVM": CoEMSVM()}
    return {name: _Borrowed(method, method.prepare_views(X, features, views), pool) for name, method in methods.items()}


@dataclass(frozen=True)
class _Borrowed:
    """Another method as a member. It sees the labelled rows and those of the `pool`."""

    method: Method[Any]
    geometry: Geometry
    pool: Array

    def __call__(self, lesson: Lesson) -> Member:
        rows = np.union1d(self.pool, lesson.rows)
        geometry, places = _take(self.geometry, rows), np.searchsorted(rows, lesson.rows)

        def fit(subset: Array) -> Model:
            y = np.full(len(rows), np.nan)
            y[places[subset]] = lesson.targets[subset].argmax(axis=1)
            return solve(self.method, geometry, y)[1]

        return Member((), tuple(thread_map(fit, lesson.subsets)))


def _take(value: Any, rows: Array) -> Any:
    """Cut every matrix of a geometry, and of its views, to these rows."""
    if isinstance(value, Geometry):
        return replace(value, **{name: _take(field, rows) for name, field in vars(value).items()})
    if isinstance(value, tuple):
        return tuple(_take(part, rows) for part in value)
    return value[rows] if hasattr(value, "shape") and value.shape[0] > len(rows) else value


def _narrow(X: Matrix, features: Features) -> tuple[Space, Features] | None:
    """The features that are not words, as a dense space, unless there are none or too many."""
    columns = np.flatnonzero(~features.of_kind("word"))
    if not 0 < len(columns) <= MOST_NARROW_FEATURES:
        return None
    steps = (Columns(columns), Dense()) if is_wide(features) else (Dense(),)
    return Space((), X).then(*steps), subset(features, columns)


def _graph(space: Space, *names: str) -> Roster:
    """A member of short reach and, given a second name, one of long reach."""
    reaches = zip(names, fit_graph_features(space.points), (NEAR_RIDGE, FAR_RIDGE), strict=False)
    return {name: partial(ridge, (*space.steps, features), penalty) for name, features, penalty in reaches}


def _mixtures(space: Space, seed: int) -> Roster:
    space = space.components(MIXTURE_COMPONENTS)
    space = space.then(Memberships.fit(space.points, seed)).unit()
    return {"Gaussian mixtures": partial(ridge, space.steps, NEAR_RIDGE)}
