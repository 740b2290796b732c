"""`auto`: a committee that is weighted on real labels, and takes from unlabelled rows only what those support."""

from dataclasses import dataclass, replace

import numpy as np

from ssl_core.base import RegressionMethod
from ssl_core.loop import NO_UNLABELED_ROWS, Deferred, Geometry, Model, State, derive_seed
from ssl_core.models.equations import LinearModel
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.regression.committee.lesson import Lesson, Syllabus
from ssl_core.regression.committee.manifold import Manifold
from ssl_core.regression.committee.model import Committee, Seat
from ssl_core.regression.committee.network import PSEUDO_SHARE
from ssl_core.regression.committee.roster import LABELS_ONLY, PSEUDO_LABELS, ROSTER
from ssl_core.regression.committee.stacking import admit_newcomers
from ssl_core.regression.committee.views import Views, linear_views
from ssl_core.utils.arrays import Array, at_most, evenly_spaced
from ssl_core.utils.parallel import thread_map

MOST_VIEW_ROWS, MOST_VIEW_CELLS = 10_000, 10_000_000
MOST_PSEUDO_LABELS = 2000
PLENTY_OF_LABELS = 5000
ALL_TRIED = "every use of the unlabelled rows was tried"
ENOUGH_LABELS = "with so many labels, unlabelled rows add nothing"
CONSTANT_TARGET = "all labels are equal"


@dataclass(frozen=True)
class AutoGeometry(Geometry):
    """With the `views` that labelled and unlabelled rows give together."""

    views: Views


@stored("regression.auto")
class AutoRegressor(RegressionMethod[AutoGeometry]):
    """Gaussian processes, networks, boosting and model trees, weighted by their errors on held-out real labels.

    Each iteration brings in new members, and the committee then pseudo-labels a sample of the unlabelled rows.

    1. Members learn from the labelled rows alone. With no unlabelled rows, that is the model.
    2. Others learn on the scales, the principal components and the neighbour graph of all the rows.
    3. A student learns from the pseudo-labels too.

    Newcomers get weight only if that clearly lowers the held-out error. The state's `arrays` hold each member's
    held-out `errors`, its `weights`, its `answers` for the sample, and what it tuned.

    Parameters
    ----------
    random_state : the seed of all randomness.

    Examples
    --------
    >>> X = np.linspace(0, 6, 61)[:, None]
    >>> y = np.where(np.arange(61) % 2, np.nan, np.sin(X[:, 0]))
    >>> AutoRegressor().fit(X, y).predict([[np.pi / 2]]).round(1)
    array([1.])
    """

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def prepare(self, X: Array, features: Features) -> AutoGeometry:
        sample = X[evenly_spaced(len(X), min(MOST_VIEW_ROWS, MOST_VIEW_CELLS // X.shape[1]))]
        return AutoGeometry(X, features, {**linear_views(sample, features), "manifold": Manifold.of(sample, features)})

    def start(self, geometry: AutoGeometry, y: Array) -> State:
        return State.initial(y, arrays={"seed": np.array(derive_seed(self.random_state)), "weights": np.empty(0)})

    def step(self, geometry: AutoGeometry, state: State) -> tuple[State, Model]:
        if np.ptp(state.labels[state.given]):
            after = _seat_newcomers(geometry, state)
        else:
            after = state.advance(stop_reason=CONSTANT_TARGET)
        return after, Deferred(lambda: self.finish(geometry, after))

    def finish(self, geometry: AutoGeometry, state: State) -> Model:
        if state.stop_reason == CONSTANT_TARGET:
            return LinearModel(np.zeros(geometry.X.shape[1]), float(state.labels[state.given][0]))
        syllabus = _syllabus(geometry, state)
        lessons = {source: _lesson(geometry, state, syllabus, source) for source in list(ROSTER)[: state.iteration]}
        names = [(name, source) for source in lessons for name in ROSTER[source]]
        errors = syllabus.scale * np.sqrt(np.mean(state.arrays["errors"] ** 2, axis=1))
        standings = zip(names, state.arrays["weights"].tolist(), errors.tolist(), strict=True)
        seats = tuple(Seat(*name, weight, error) for name, weight, error in standings)

        def rebuild(seat: Seat) -> Model:
            member, tuned = ROSTER[seat.source][seat.name], state.arrays[f"{seat.name}, {seat.source}"]
            return syllabus.in_target_units(member.fit(lessons[seat.source], tuned).model)

        return Committee(seats, tuple(thread_map(rebuild, [seat for seat in seats if seat.weight])))


def _seat_newcomers(geometry: AutoGeometry, state: State) -> State:
    source, syllabus, arrays = list(ROSTER)[state.iteration], _syllabus(geometry, state), dict(state.arrays)
    members, lesson = ROSTER[source], _lesson(geometry, state, syllabus, source)
    rows = at_most(np.flatnonzero(~state.given), MOST_PSEUDO_LABELS)
    if source == PSEUDO_LABELS:
        lesson = replace(lesson, unlabeled=geometry.X[rows], pseudo_labels=_weighted("answers", arrays))
    fits = thread_map(lambda member: member.fit(lesson), members.values())

    errors = [syllabus.bound(fit.held_out) - lesson.y for fit in fits]
    answers = thread_map(lambda fit: syllabus.bound(fit.by_fold(geometry.X[rows])), fits)
    arrays["errors"] = np.array([*arrays.get("errors", ()), *errors])
    arrays["answers"] = np.array([*arrays.get("answers", ()), *answers])
    arrays["weights"] = admit_newcomers(arrays["errors"].T, arrays["weights"], lesson.seed)
    arrays |= {f"{name}, {source}": fit.tuned for name, fit in zip(members, fits, strict=True)}

    share = float(arrays["weights"][-len(members) :].sum())
    rmse = float(syllabus.scale * np.sqrt(np.mean(_weighted("errors", arrays) ** 2)))
    labels = syllabus.centre + syllabus.scale * _weighted("answers", arrays).mean(axis=0)
    row_weight = share * PSEUDO_SHARE * len(lesson.y) / len(rows) if source == PSEUDO_LABELS else 0.0
    return state.accept(
        rows,
        labels,
        np.full(len(rows), row_weight),
        arrays=arrays,
        metrics={"held_out_rmse": rmse, "newcomers_weight": share},
        stop_reason=_stop_reason(state),
    )


def _weighted(name: str, arrays: dict[str, Array]) -> Array:
    """The committee's, from each member's."""
    return np.tensordot(arrays["weights"], arrays[name], axes=1)


def _syllabus(geometry: AutoGeometry, state: State) -> Syllabus:
    return Syllabus.of(geometry.X[state.given], state.labels[state.given])


def _lesson(geometry: AutoGeometry, state: State, syllabus: Syllabus, source: str) -> Lesson:
    """Every iteration has the same folds and the same seed, so that only the unlabelled rows set them apart."""
    views = linear_views(syllabus.X, geometry.features) if source == LABELS_ONLY else geometry.views
    return syllabus.lesson(views, int(state.arrays["seed"]))


def _stop_reason(before: State) -> str | None:
    if before.given.all():
        return NO_UNLABELED_ROWS
    if before.given.sum() >= PLENTY_OF_LABELS:
        return ENOUGH_LABELS
    return ALL_TRIED if before.iteration + 1 == len(ROSTER) else None
