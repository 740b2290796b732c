"""The default classifier: a committee that takes from the unlabelled rows what validation supports."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from pydantic import PositiveInt

from ssl_core.base import ClassificationMethod
from ssl_core.classification.balance import top_two_gap
from ssl_core.classification.committee.adaptive import fit_student
from ssl_core.classification.committee.familiarity import Familiarity
from ssl_core.classification.committee.member import Lesson, Member, Steps
from ssl_core.classification.committee.model import Committee
from ssl_core.classification.committee.roster import (
    FAR_GRAPH,
    Roster,
    is_wide,
    supervised_members,
    two_view_members,
    unsupervised_members,
)
from ssl_core.classification.committee.validation import assign_folds, held_out_shares, training_subsets
from ssl_core.classification.committee.weights import Trust, doubt_of_graph, weigh
from ssl_core.classification.views import Split, ViewIndices, Views, choose_views, is_text, text_columns
from ssl_core.loop import MAX_ITER_REACHED, NO_UNLABELED_ROWS, NONE_ACCEPTED, Geometry, Model, State, derive_seed
from ssl_core.models.linear import one_hot, softmax
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced
from ssl_core.utils.parallel import thread_map

POOL_ROWS, MOST_PSEUDO_LABELS = 10_000, 2000
N_FOLDS, CO_EM_FOLDS = 10, (3, 5)
ACCEPTED_SHARE = 0.9
STUDENT = "student of the pseudo-labels"


@dataclass(frozen=True)
class CommitteeGeometry(Geometry):
    """The members that learn from unlabelled rows, and the `components` in which the student reads a row."""

    roster: Roster
    components: Steps
    views: Views | None


@stored("classification.auto")
class AutoClassifier(ClassificationMethod[CommitteeGeometry]):
    """Weigh supervised, graph, cluster and co-EM members by cross-validation on the real labels.

    In each iteration the committee pseudo-labels more rows, and a student of them joins it. Each fold has
    pseudo-labels and a student of its own, so the student too is weighed on labels that it never saw. Unless the
    members that use unlabelled rows lower the held-out error, they all get the weight zero.

    Parameters
    ----------
    views : two lists of feature indices, for the co-EM members. Text brings those members in without it.
    max_iter : the number of iterations. Over 2,000 real labels outnumber the pseudo-labels, and get one.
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
        self, views: ViewIndices | None = None, max_iter: PositiveInt = 3, random_state: int | None = 0
    ) -> None:
        self.views = views
        self.max_iter = max_iter
        self.random_state = random_state

    def prepare(self, X: Matrix, features: Features) -> CommitteeGeometry:
        pool, seed, views = evenly_spaced(X.shape[0], POOL_ROWS), derive_seed(self.random_state), None
        roster, components = unsupervised_members(X[pool], features, seed)
        if self.views is not None or (is_wide(features) and is_text(X, features)):
            split: Split = "independent" if len(text_columns(features)) == 2 else "random"
            views = choose_views(X, features, self.views, split, seed)
            roster |= two_view_members(X, features, views, pool)
        return CommitteeGeometry(X, features, roster, components.steps, views)

    def start(self, geometry: CommitteeGeometry, y: Array) -> State:
        """Cross-validate the members, and keep what each fold's committee says about the candidates."""
        state = State.initial(y)
        state = replace(state, arrays={"candidates": _candidates(geometry, state)})
        lesson, roster = self._lesson(geometry, state), self._roster(geometry, state)
        labels = y[lesson.rows].astype(np.intp)
        # Co-EM is costly, and takes the proportions of U from those of the fold.
        n_folds = N_FOLDS if geometry.views is None else int(np.clip(np.bincount(labels).min(), *CO_EM_FOLDS))
        folds = assign_folds(lesson.X, labels, n_folds, lesson.seed)
        lesson = replace(lesson, subsets=training_subsets(folds))
        members = thread_map(lambda recipe: recipe(lesson), roster.values())
        arrays = {
            "folds": folds,
            "held_out": np.stack(thread_map(lambda member: held_out_shares(member, lesson.X, folds), members)),
            "supervised": np.array([name not in geometry.roster for name in roster]),
            "doubts": np.ones(len(roster)),
            **state.arrays,
        }
        if len(arrays["candidates"]):
            rows = geometry.X[arrays["candidates"]]
            for i in np.flatnonzero([name == FAR_GRAPH for name in roster]):
                arrays["doubts"][i] = doubt_of_graph(members[i].by_head(rows).mean(axis=0), len(labels))
            weights = _trust(state, arrays).fold_weights[..., None, None]
            seated = np.unique(weights.nonzero()[1])
            teachers = np.sum(thread_map(lambda i: weights[:, i] * members[i].by_head(rows), seated), axis=0)
            arrays |= {"teachers": teachers, "opinions": teachers, "pseudo": np.full(teachers.shape[:2], np.nan)}
        return replace(state, arrays=arrays)

    def step(self, geometry: CommitteeGeometry, state: State) -> tuple[State, Model]:
        candidates = state.arrays["candidates"]
        if not len(candidates):
            state = state.advance(stop_reason=NO_UNLABELED_ROWS if state.given.all() else NONE_ACCEPTED)
            return state, self.finish(geometry, state)
        n_iter = self.max_iter if state.given.sum() <= MOST_PSEUDO_LABELS else 1
        share = ACCEPTED_SHARE * (state.iteration + 1) / n_iter
        opinion = state.arrays["opinions"].mean(axis=0)
        labels = _extend(state.labels[candidates], opinion, share)
        new = ~np.isnan(labels) & ~state.labeled[candidates]
        arrays, trust = _rehearse(geometry, state, share)
        confidence = softmax(trust.sharpness * opinion[new]).max(axis=1)
        metrics = {
            "unlabeled_weight": float(trust.weights[~trust.supervised].sum()),
            "pseudo_label_weight": float(trust.weights[-1]),
        }
        state = state.accept(candidates[new], labels[new], confidence, arrays=arrays, metrics=metrics)
        if state.labeled.all() or state.iteration >= n_iter:
            state = replace(state, stop_reason=NO_UNLABELED_ROWS if state.labeled.all() else MAX_ITER_REACHED)
        return state, self.finish(geometry, state)

    def finish(self, geometry: CommitteeGeometry, state: State) -> Model:
        lesson, roster = self._lesson(geometry, state), self._roster(geometry, state)
        if "student" in state.arrays:
            pseudo = state.labels[state.arrays["candidates"]][None]
            roster[STUDENT] = lambda lesson: _student(geometry, state, lesson.subsets, pseudo)
        trust = _trust(state, state.arrays)
        names = [name for name, weight in zip(roster, trust.weights, strict=True) if weight]
        seated = dict(zip(names, thread_map(lambda name: roster[name](lesson), names), strict=True))
        familiarity = Familiarity.fit(lesson.X, geometry.features, state.labels[lesson.rows])
        return Committee(tuple(roster), trust, seated, familiarity, geometry.views, int((~state.given).sum()))

    def _roster(self, geometry: CommitteeGeometry, state: State) -> Roster:
        """Every member but the student."""
        supervised = supervised_members(geometry.X[np.flatnonzero(state.given)], geometry.features)
        return supervised | geometry.roster if len(state.arrays["candidates"]) else supervised

    def _lesson(self, geometry: CommitteeGeometry, state: State) -> Lesson:
        rows = np.flatnonzero(state.given)
        targets, whole = one_hot(state.labels[rows], state.n_classes), np.ones((1, len(rows)), bool)
        return Lesson(rows, geometry.X[rows], targets, whole, derive_seed(self.random_state, 1))


def _candidates(geometry: CommitteeGeometry, state: State) -> Array:
    """The rows that may be pseudo-labelled: a sample from all over U, less those unlike any labelled row.

    There are none if U as a whole lies apart. Validation on L then says nothing of it, and it goes unused.
    """
    given, unlabeled = np.flatnonzero(state.given), np.flatnonzero(~state.given)
    if not len(unlabeled):
        return unlabeled
    sample = unlabeled[evenly_spaced(len(unlabeled), MOST_PSEUDO_LABELS)]
    familiarity = Familiarity.fit(geometry.X[given], geometry.features, state.labels[given])
    rows = geometry.X[sample]
    return sample[(familiarity.of(rows) == 1) & familiarity.covers(rows)]


def _rehearse(geometry: CommitteeGeometry, state: State, share: float) -> tuple[dict[str, Array], Trust]:
    """Play the iteration in every fold, so that the student is judged on labels that its teachers never saw."""
    arrays, folds = dict(state.arrays), state.arrays["folds"]
    opinions = zip(arrays["pseudo"], arrays["opinions"], strict=True)
    arrays["pseudo"] = np.stack([_extend(labels, opinion, share) for labels, opinion in opinions])
    student = _student(geometry, state, training_subsets(folds), arrays["pseudo"])
    arrays["student"] = held_out_shares(student, geometry.X[np.flatnonzero(state.given)], folds)
    trust = _trust(state, arrays)
    weight = trust.fold_weights[:, -1, None, None]
    arrays["opinions"] = (1 - weight) * arrays["teachers"] + weight * student.by_head(geometry.X[arrays["candidates"]])
    return arrays, trust


def _extend(labels: Array, shares: Array, share: float) -> Array:
    """`labels`, and those of the surest `share` of the rows that favour each class. No row is relabelled."""
    favoured, lead, extended = shares.argmax(axis=1), top_two_gap(shares), labels.copy()
    for code in np.unique(favoured):
        rows = np.flatnonzero(favoured == code)
        surest = rows[np.argsort(-lead[rows], kind="stable")[: int(np.ceil(share * len(rows)))]]
        extended[surest[np.isnan(labels[surest])]] = code
    return extended


def _student(geometry: CommitteeGeometry, state: State, subsets: Array, pseudo: Array) -> Member:
    """For each subset of the real labels, a student of those and of its row of the candidates' `pseudo` labels."""
    kept = evenly_spaced(subsets.shape[1], MOST_PSEUDO_LABELS)
    given = np.flatnonzero(state.given)[kept]
    labelings = np.hstack([np.where(subsets[:, kept], state.labels[given], np.nan), pseudo])
    rows = geometry.X[np.concatenate([given, state.arrays["candidates"]])]
    return fit_student(geometry.components, rows, labelings, state.n_classes)


def _trust(state: State, arrays: Mapping[str, Array]) -> Trust:
    shares, supervised, doubts, judged = (
        arrays["held_out"],
        arrays["supervised"],
        arrays["doubts"],
        arrays["folds"] >= 0,
    )
    if "student" in arrays:
        shares = np.concatenate([shares, [arrays["student"]]])
        supervised, doubts = np.append(supervised, False), np.append(doubts, 1.0)
    targets = one_hot(state.labels[state.given][judged], state.n_classes)
    return weigh(shares, targets, arrays["folds"][judged], supervised, doubts)
