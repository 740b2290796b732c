"""The default classifier: a committee that takes from the unlabelled rows what validation supports."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from ssl_core.base import ClassificationMethod
from ssl_core.classification.balance import top_two_gap
from ssl_core.classification.committee.member import Lesson, Member, Steps, read
from ssl_core.classification.committee.model import Committee
from ssl_core.classification.committee.roster import (
    Roster,
    supervised_members,
    two_view_members,
    unsupervised_members,
)
from ssl_core.classification.committee.student import fit_student
from ssl_core.classification.committee.weights import Trust, weigh
from ssl_core.classification.linear import one_hot, softmax
from ssl_core.classification.views import ViewIndices, Views, choose_views, text_columns
from ssl_core.evaluation.folds import dealt_folds, inseparable_units
from ssl_core.features import Array, Features, Matrix
from ssl_core.loop import MAX_ITER_REACHED, NO_UNLABELED_ROWS, Geometry, Model, State, derive_seed
from ssl_core.parallel import thread_map
from ssl_core.tables.cells import evenly_spaced

POOL_ROWS = 10_000
MOST_PSEUDO_LABELS, MOST_HELD_OUT = 2000, 3000
N_FOLDS, FEWEST_FOLDS = 10, 3
ACCEPTED_SHARE = 0.9
STUDENT = "student of the pseudo-labels"


@dataclass(frozen=True)
class CommitteeGeometry(Geometry):
    """The members that learn from unlabelled rows, and the `components` in which the student reads a row."""

    roster: Roster
    components: Steps
    views: Views | None


class AutoClassifier(ClassificationMethod[CommitteeGeometry]):
    """Weigh supervised, graph, cluster and co-EM members by cross-validation on the real labels.

    In each iteration the committee pseudo-labels more rows, and a student of them joins it. Each fold has
    pseudo-labels and a student of its own, so the student too is weighed on labels that it never saw. Unless the
    members that use unlabelled rows lower the held-out error, they all get the weight zero.

    Parameters
    ----------
    views : two lists of feature indices, for the co-EM members. Text brings those members in without it.
    max_iter : the number of iterations.
    random_state : the seed of the folds, the trees and the clusters.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, truth = make_moons(600, noise=0.05, random_state=0)
    >>> y = np.where(np.arange(600) < 12, truth, np.nan)
    >>> AutoClassifier().fit(X, y).score(X, truth)
    1.0
    """

    text_encoding = "tfidf"

    def __init__(
        self, views: ViewIndices | None = None, max_iter: PositiveInt = 2, random_state: int | None = 0
    ) -> None:
        self.views = views
        self.max_iter = max_iter
        self.random_state = random_state

    def prepare(self, X: Matrix, features: Features) -> CommitteeGeometry:
        pool, seed, views = evenly_spaced(X.shape[0], POOL_ROWS), derive_seed(self.random_state), None
        roster, components = unsupervised_members(X[pool], features, seed)
        if self.views is not None or "word" in features.kinds:
            split = "independent" if len(text_columns(features)) == 2 else "random"
            views = choose_views(X, features, self.views, split, seed)
            roster |= two_view_members(X, features, views, pool)
        return CommitteeGeometry(X, features, roster, components.steps, views)

    def start(self, geometry: CommitteeGeometry, y: Array) -> State:
        """Cross-validate the members, and keep what each fold's committee says about the candidates."""
        state = State.initial(y)
        folds = self._folds(geometry, state)
        state = replace(state, arrays={"folds": folds})
        lesson, (roster, supervised) = self._lesson(geometry, state, by_fold=True), _roster(geometry, state)
        members = thread_map(lambda recipe: recipe(lesson), roster.values())
        held_out = np.stack(thread_map(lambda member: _held_out(member, lesson.X, folds), members))
        state = replace(state, arrays={"folds": folds, "held_out": held_out, "supervised": supervised})
        if state.given.all():
            return state
        weights, candidates = _trust(state).fold_weights, geometry.X[_candidates(state)]
        seated = np.flatnonzero(weights.any(axis=0))
        taught = sum(thread_map(lambda i: weights[:, i, None, None] * members[i].by_head(candidates), seated))
        pseudo = np.full(taught.shape[:2], np.nan)
        return replace(state, arrays={**state.arrays, "teachers": taught, "opinions": taught, "pseudo": pseudo})

    def step(self, geometry: CommitteeGeometry, state: State) -> tuple[State, Model]:
        if state.given.all():
            return state.advance(stop_reason=NO_UNLABELED_ROWS), self.finish(geometry, state)
        arrays, candidates, given = state.arrays, _candidates(state), np.flatnonzero(state.given)
        share = ACCEPTED_SHARE * (state.iteration + 1) / self.max_iter
        pseudo = np.stack([_extend(*fold, share) for fold in zip(arrays["pseudo"], arrays["opinions"], strict=True)])
        student = _student(geometry, state, self._lesson(geometry, state, by_fold=True).subsets, pseudo)

        n_members = len(arrays["supervised"]) - (state.iteration > 0)
        held_out = np.concatenate(
            [arrays["held_out"][:n_members], [_held_out(student, geometry.X[given], arrays["folds"])]]
        )
        supervised = np.append(arrays["supervised"][:n_members], False)
        arrays = {**arrays, "held_out": held_out, "supervised": supervised, "pseudo": pseudo}
        trust = _trust(replace(state, arrays=arrays))
        lean = trust.fold_weights[:, -1, None, None]
        arrays["opinions"] = (1 - lean) * arrays["teachers"] + lean * student.by_head(geometry.X[candidates])

        opinion = state.arrays["opinions"].mean(axis=0)
        labels = _extend(state.labels[candidates], opinion, share)
        new = ~np.isnan(labels) & ~state.labeled[candidates]
        state = state.accept(
            candidates[new],
            labels[new],
            softmax(trust.sharpness * opinion[new]).max(axis=1),
            arrays=arrays,
            metrics={
                "unlabeled_weight": float(trust.weights[~supervised].sum()),
                "pseudo_label_weight": float(trust.weights[-1]),
            },
        )
        if state.labeled.all():
            state = replace(state, stop_reason=NO_UNLABELED_ROWS)
        elif state.iteration >= self.max_iter:
            state = replace(state, stop_reason=MAX_ITER_REACHED)
        return state, self.finish(geometry, state)

    def finish(self, geometry: CommitteeGeometry, state: State) -> Model:
        lesson, trust = self._lesson(geometry, state, by_fold=False), _trust(state)
        roster = _roster(geometry, state)[0]
        if len(trust.weights) > len(roster):
            pseudo = state.labels[_candidates(state)][None]
            roster[STUDENT] = lambda lesson: _student(geometry, state, lesson.subsets, pseudo)
        names = [name for name, weight in zip(roster, trust.weights, strict=True) if weight]
        seated = dict(zip(names, thread_map(lambda name: roster[name](lesson), names), strict=True))
        n_held_out = state.arrays["held_out"].shape[1]
        return Committee(tuple(roster), state.arrays["supervised"], trust, seated, n_held_out, geometry.views)

    def _folds(self, geometry: CommitteeGeometry, state: State) -> Array:
        """Each given row's fold, or -1 if it is never held out. Co-EM is costly, and needs classes in proportion."""
        labels = state.labels[state.given].astype(np.intp)
        n_folds = N_FOLDS if geometry.views is None else np.clip(np.bincount(labels).min(), FEWEST_FOLDS, N_FOLDS // 2)
        units = inseparable_units(geometry.X[np.flatnonzero(state.given)], None)
        dealt = dealt_folds(units, labels, n_folds, np.random.default_rng(derive_seed(self.random_state, 0)))
        folds = np.full(len(labels), -1)
        for number, fold in enumerate(fold for fold in dealt if len(fold.held_out)):
            folds[fold.held_out] = number
        judged = np.isin(units, units[evenly_spaced(len(units), MOST_HELD_OUT)])
        return np.where(judged, folds, -1)

    def _lesson(self, geometry: CommitteeGeometry, state: State, by_fold: bool) -> Lesson:
        rows, folds = np.flatnonzero(state.given), state.arrays["folds"]
        subsets = folds != np.arange(_n_folds(folds))[:, None] if by_fold else np.ones((1, len(rows)), bool)
        targets = one_hot(state.labels[rows], state.n_classes)
        return Lesson(rows, geometry.X[rows], targets, subsets, derive_seed(self.random_state, 1))


def _roster(geometry: CommitteeGeometry, state: State) -> tuple[Roster, Array]:
    """Every member but the student, and a mask of the supervised ones."""
    supervised = supervised_members(geometry.X[np.flatnonzero(state.given)], geometry.features)
    roster = supervised | ({} if state.given.all() else geometry.roster)
    return roster, np.arange(len(roster)) < len(supervised)


def _n_folds(folds: Array) -> int:
    return max(int(folds.max()) + 1, 1)


def _held_out(member: Member, X: Matrix, folds: Array) -> Array:
    """The shares of each row that has a fold, from the head that did not see it."""
    rows = np.flatnonzero(folds >= 0)
    return member.by_head(X[rows if len(rows) else [0]])[folds[rows], np.arange(len(rows))]


def _trust(state: State) -> Trust:
    folds = state.arrays["folds"]
    targets = one_hot(state.labels[state.given][folds >= 0], state.n_classes)
    return weigh(state.arrays["held_out"], targets, folds[folds >= 0], _n_folds(folds), state.arrays["supervised"])


def _candidates(state: State) -> Array:
    """The rows that may be pseudo-labelled: all of U, or a sample from all over it."""
    unlabeled = np.flatnonzero(~state.given)
    return unlabeled[evenly_spaced(len(unlabeled), MOST_PSEUDO_LABELS)]


def _extend(labels: Array, shares: Array, share: float) -> Array:
    """`labels`, and those of the surest `share` of the rows that favour each class. No row is relabelled."""
    favoured = shares.argmax(axis=1)
    leads = pd.Series(top_two_gap(shares)).groupby(favoured)
    surest = leads.rank(method="first", ascending=False) <= np.ceil(share * leads.transform("size"))
    return np.where(np.isnan(labels) & surest, favoured, labels)


def _student(geometry: CommitteeGeometry, state: State, subsets: Array, pseudo: Array) -> Member:
    """For each subset of the real labels, a student of those and of its row of the candidates' `pseudo` labels."""
    kept = evenly_spaced(subsets.shape[1], MOST_PSEUDO_LABELS)
    given = np.flatnonzero(state.given)[kept]
    points = read(geometry.components, geometry.X[np.concatenate([given, _candidates(state)])])
    labelings = np.hstack([np.where(subsets[:, kept], state.labels[given], np.nan), pseudo])
    return fit_student(geometry.components, points, labelings, state.n_classes)
