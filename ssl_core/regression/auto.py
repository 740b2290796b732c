"""`auto`: a committee that is weighted on real labels, and takes from unlabelled rows only what those support."""

from dataclasses import dataclass, replace

import numpy as np

from ssl_core.base import RegressionMethod
from ssl_core.features import Array, Features
from ssl_core.loop import NO_UNLABELED_ROWS, Geometry, Model, State, derive_seed
from ssl_core.parallel import thread_map
from ssl_core.regression.committee.boosting import Boosting
from ssl_core.regression.committee.lesson import Lesson, Member, Syllabus
from ssl_core.regression.committee.model import Committee, Seat
from ssl_core.regression.committee.network import Network
from ssl_core.regression.committee.process import Process
from ssl_core.regression.committee.stacking import newcomer_share, weigh_members
from ssl_core.regression.committee.views import Views
from ssl_core.regression.committee.warping import Warped
from ssl_core.regression.linear import LinearModel
from ssl_core.regression.supervised import Deferred

MEMBERS: dict[str, Member] = {
    "process": Process(3, "bent"),
    "process on mixtures": Process(5, "scaled", n_mixtures=3),
    "process on a warped target": Warped(Process(1, "bent")),
    "process on components": Process(3, "components"),
    "network": Network(),
    "boosting": Boosting(),
}
LABELS_ONLY, ALL_ROWS, PSEUDO_LABELS = SOURCES = ("labels only", "all rows", "pseudo-labels")
"""What each iteration's members learn from."""

MOST_VIEW_ROWS = 10_000
MOST_PSEUDO_LABELS = 2000
PLENTY_OF_LABELS = 5000
ALL_TRIED = "every use of the unlabelled rows was tried"
ENOUGH_LABELS = "with so many labels, unlabelled rows add nothing"
CONSTANT_TARGET = "all labels are equal"


@dataclass(frozen=True)
class AutoGeometry(Geometry):
    """The rows in a random `order`, and the `views` that they all give."""

    order: Array
    views: Views


class AutoRegressor(RegressionMethod[AutoGeometry]):
    """Gaussian processes, a neural network and boosted trees, weighted by their errors on held-out real labels.

    Each iteration brings in new members, and the committee then pseudo-labels a sample of the unlabelled rows.

    1. The members learn from the labelled rows alone. With no unlabelled rows, that is the model.
    2. They learn again, on scales, ranks and principal components that come from all the rows.
    3. A student learns from the pseudo-labels too.

    Newcomers get the share of the answer that held-out real labels support, which may be none.

    Parameters
    ----------
    random_state : the seed of all randomness.
    """

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def prepare(self, X: Array, features: Features) -> AutoGeometry:
        order = np.random.default_rng(self.random_state).permutation(len(X))
        return AutoGeometry(X, features, order, Views.of(X[np.sort(order[:MOST_VIEW_ROWS])], features))

    def start(self, geometry: AutoGeometry, y: Array) -> State:
        nobody = np.empty(0)
        return State.initial(
            y, arrays={"seed": np.array(derive_seed(self.random_state)), "weights": nobody, "errors": nobody}
        )

    def step(self, geometry: AutoGeometry, state: State) -> tuple[State, Model]:
        if np.ptp(state.labels[state.given]):
            after = self._seat_newcomers(geometry, state)
        else:
            after = state.advance(stop_reason=CONSTANT_TARGET)
        return after, Deferred(lambda: self.finish(geometry, after))

    def finish(self, geometry: AutoGeometry, state: State) -> Model:
        if state.stop_reason == CONSTANT_TARGET:
            return LinearModel(np.zeros(geometry.X.shape[1]), float(state.labels[state.given][0]))
        syllabus, arrays = _syllabus(geometry, state), state.arrays
        sources = SOURCES[: state.iteration]
        lessons = {source: _lesson(geometry, state, syllabus, source) for source in sources}
        names = [(name, source) for source in sources for name in _members(source)]
        standings = zip(names, arrays["weights"].tolist(), arrays["errors"].tolist(), strict=True)
        seats = tuple(Seat(*name, weight, error) for name, weight, error in standings)

        def rebuild(seat: Seat) -> Model:
            member, tuned = _members(seat.learnt_from)[seat.name], arrays[f"{seat.name}, {seat.learnt_from}"]
            return syllabus.in_target_units(member.fit(lessons[seat.learnt_from], tuned).model)

        return Committee(seats, tuple(thread_map(rebuild, [seat for seat in seats if seat.weight])), _account(seats))

    def _seat_newcomers(self, geometry: AutoGeometry, state: State) -> State:
        source, syllabus, arrays = SOURCES[state.iteration], _syllabus(geometry, state), dict(state.arrays)
        lesson, members = _lesson(geometry, state, syllabus, source), _members(source)
        rows = np.sort(geometry.order[~state.given[geometry.order]][:MOST_PSEUDO_LABELS])
        if source == PSEUDO_LABELS:
            lesson = replace(lesson, unlabeled=geometry.X[rows], pseudo_labels=arrays["pseudo_labels"])
        fits = thread_map(lambda member: member.fit(lesson), members.values())

        errors = np.column_stack([syllabus.bound(fit.held_out) - lesson.y for fit in fits])
        weights = weigh_members(errors, lesson.seed)
        share = newcomer_share(arrays["held_out_errors"], errors @ weights, lesson.seed) if state.iteration else 1.0
        weights *= share
        by_fold = [
            weight * syllabus.bound(fit.by_fold(geometry.X[rows])) for weight, fit in zip(weights, fits, strict=True)
        ]
        arrays["pseudo_labels"] = (1 - share) * arrays.get("pseudo_labels", 0) + sum(by_fold)
        arrays["held_out_errors"] = (1 - share) * arrays.get("held_out_errors", 0) + errors @ weights
        arrays["weights"] = np.append((1 - share) * arrays["weights"], weights)
        arrays["errors"] = np.append(arrays["errors"], syllabus.scale * np.sqrt(np.mean(errors**2, axis=0)))
        arrays |= {f"{name}, {source}": fit.tuned for name, fit in zip(members, fits, strict=True)}

        metrics = {
            "held_out_rmse": float(syllabus.scale * np.sqrt(np.mean(arrays["held_out_errors"] ** 2))),
            "newcomers_share": share,
        }
        labels = syllabus.centre + syllabus.scale * arrays["pseudo_labels"].mean(axis=0)
        scores = np.full(len(rows), share if source == PSEUDO_LABELS else 0.0)
        return state.accept(rows, labels, scores, arrays=arrays, metrics=metrics, stop_reason=_stop_reason(state))


def _members(source: str) -> dict[str, Member]:
    return {"student": Network(pseudo_weight=0.1)} if source == PSEUDO_LABELS else MEMBERS


def _syllabus(geometry: AutoGeometry, state: State) -> Syllabus:
    return Syllabus.of(geometry.X[state.given], state.labels[state.given])


def _lesson(geometry: AutoGeometry, state: State, syllabus: Syllabus, source: str) -> Lesson:
    """Every iteration has the same folds and the same seed, so that only the unlabelled rows set them apart."""
    views = Views.of(syllabus.X, geometry.features) if source == LABELS_ONLY else geometry.views
    return syllabus.lesson(views, int(state.arrays["seed"]))


def _stop_reason(before: State) -> str | None:
    if before.given.all():
        return NO_UNLABELED_ROWS
    if before.given.sum() >= PLENTY_OF_LABELS:
        return ENOUGH_LABELS
    return ALL_TRIED if before.iteration + 1 == len(SOURCES) else None


def _account(seats: tuple[Seat, ...]) -> str:
    """What the committee took from the unlabelled rows, in words."""
    shares = {source: sum(seat.weight for seat in seats if seat.learnt_from == source) for source in SOURCES}
    if all(seat.learnt_from == LABELS_ONLY for seat in seats):
        return "It stayed with labels only: there were no unlabelled rows, or so many labels that they add nothing."
    if not shares[ALL_ROWS] + shares[PSEUDO_LABELS]:
        return "It stayed with labels only: nothing from the unlabelled rows lowered the error on held-out real labels."
    return (
        f"Held-out real labels supported taking {shares[ALL_ROWS]:.0%} of each answer from members that learnt their "
        f"scales, ranks and components from all rows, and {shares[PSEUDO_LABELS]:.0%} from a student of pseudo-labels."
    )
