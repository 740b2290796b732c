"""`auto` for either task: each iteration validates new members, weighs them all, and pseudo-labels rows."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np
from sklearn.base import is_classifier

from ssl_core.ensemble.committee import NO_GAIN, Committee
from ssl_core.ensemble.familiarity import Familiarity
from ssl_core.ensemble.learner import Member, Source
from ssl_core.ensemble.links import Rescaling, Softmax
from ssl_core.ensemble.representations import Sample
from ssl_core.ensemble.stacking import Prior
from ssl_core.ensemble.text import prior_for
from ssl_core.ensemble.validation import CommitteeGeometry, Validation, sample_rows
from ssl_core.evaluation.folds import Fold
from ssl_core.loop import NO_UNLABELED_ROWS, Deferred, HeldOut, Method, Model, State, derive_seed
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.pipeline import Affine
from ssl_core.utils.arrays import Array, Matrix, at_most
from ssl_core.utils.parallel import thread_map

MOST_CANDIDATES, TEACHERS_SHRINKAGE = 2000, 0.25
N_FOLDS, FOLDS_OF_MANY_LABELS, MANY_LABELS = 10, 5, 500
ALL_TRIED = "every use of the unlabelled rows was tried"
NOTHING_TO_VALIDATE = "no label could be held out to judge the unlabelled rows by"
ROWS_APART = "most unlabelled rows lie far from the labelled ones"
CONSTANT_TARGET = "all labels are equal"


class CommitteeMethod(Method[CommitteeGeometry]):
    """A subclass names the members, says which join in each iteration, and turns their scores into pseudo-labels.

    The state's arrays hold the folds as `train` and `held_out`, the `candidates` for pseudo-labels, the committee's
    `scores` for those, its `weights`, and each member's held-out answers and what it tuned.
    """

    validates = True
    prior: ClassVar[Prior]
    random_state: int | None

    @abstractmethod
    def _members(self, geometry: CommitteeGeometry, state: State, final: bool = False) -> list[Member]:
        """Every member that may have joined by the end of the next iteration, or by now if `final`."""

    @abstractmethod
    def _pseudo_label(self, validation: Validation, scores: Array) -> State:
        """The next iteration, from the committee's (n_folds, n_candidates, ...) scores."""

    def _split(self, geometry: CommitteeGeometry, y: Array, seed: int) -> list[Fold]:
        n_folds = N_FOLDS if np.isfinite(y).sum() <= MANY_LABELS else FOLDS_OF_MANY_LABELS
        return geometry.folds.split(geometry.X, y, stratify=is_classifier(self), n_folds=n_folds, seed=seed)

    def _geometry(self, X: Matrix, features: Features, members: tuple[Member, ...]) -> CommitteeGeometry:
        rows = sample_rows(X)
        return CommitteeGeometry(X, features, Sample(X[rows], features, derive_seed(self.random_state)), rows, members)

    def start(self, geometry: CommitteeGeometry, y: Array) -> State:
        state, seed = State.initial(y), derive_seed(self.random_state)
        folds = self._split(geometry, y, seed)
        train, held_out = np.zeros((2, len(folds), state.given.sum()), bool)
        for number, fold in enumerate(folds):
            train[number, fold.train] = held_out[number, fold.held_out] = True
        arrays = {"seed": np.array(seed), "train": train, "held_out": held_out}
        candidates = at_most(np.flatnonzero(~state.given), MOST_CANDIDATES)
        if len(candidates) and not _is_constant(state):  # validation says nothing of rows unlike any labelled one
            familiarity = Familiarity.fit(self._validation(geometry, replace(state, arrays=arrays)).data)
            rows = geometry.X[candidates]
            candidates = candidates[(familiarity.of(rows) == 1) & familiarity.covers(rows)]
        return replace(state, arrays=arrays | {"candidates": candidates})

    def step(self, geometry: CommitteeGeometry, state: State) -> tuple[State, Model]:
        if _is_constant(state) or not len(state.arrays["train"]):
            after = state.advance(stop_reason=CONSTANT_TARGET if _is_constant(state) else NOTHING_TO_VALIDATE)
        else:
            after = self._add_members(geometry, state)
        return after, Deferred(lambda: self.finish(geometry, after))

    def finish(self, geometry: CommitteeGeometry, state: State) -> Model:
        if _is_constant(state):
            return Affine(np.zeros(geometry.X.shape[1]), float(state.labels[state.given][0]))
        validation, members = self._validation(geometry, state), self._members(geometry, state, final=True)
        link: Rescaling | Softmax
        if tried := validation.tried(members):
            members, weights = tried, state.arrays["weights"]
            link = validation.links(validation.blend(members, weights))[-1]
        else:
            members = [member for member in members if member.source is Source.LABELS and validation.applies(member)]
            weights = np.array([[member.prior for member in members]]) / sum(member.prior for member in members)
            link = validation.links(np.empty((0, *validation.data.y.shape[1:])))[-1]
        if isinstance(link, Softmax):
            link = replace(link, familiarity=Familiarity.fit(validation.data))
        seated = [member for member, weight in zip(members, weights[-1], strict=True) if weight]
        models = thread_map(lambda member: validation.fit(member, final=True)[0].mean(), seated)
        return Committee(
            {member.name: weight for member, weight in zip(members, weights[-1].tolist(), strict=True)},
            {member.name: member.source.value for member in members},
            {member.name: model for member, model in zip(seated, models, strict=True)},
            link,
            NO_GAIN if any(member.source is not Source.LABELS for member in members) else _why_labels_only(state),
            geometry.views,
        )

    def held_out(self, geometry: CommitteeGeometry, state: State) -> HeldOut | None:
        """Each fold's answers are weighted and calibrated without its labels, too."""
        if _is_constant(state):
            return None
        validation = self._validation(geometry, state)
        if not (members := validation.tried(self._members(geometry, state, final=True))):
            return None
        data, scores = validation.data, validation.scores(members)
        folds = [Fold(np.flatnonzero(a), np.flatnonzero(b)) for a, b in zip(data.train, data.held_out, strict=True)]
        joint, alone = (validation.answers(validation.blend(members, each)) for each in validation.weigh(members))
        seated = np.flatnonzero(state.arrays["weights"][-1])
        return HeldOut(folds, joint, alone, {members[i].name: validation.answers(scores[i]) for i in seated})

    def _validation(self, geometry: CommitteeGeometry, state: State) -> Validation:
        return Validation(geometry, state, is_classifier(self), prior_for(geometry.features, self.prior))

    def _add_members(self, geometry: CommitteeGeometry, state: State) -> State:
        before, candidates = self._validation(geometry, state), state.arrays["candidates"]
        members = [m for m in self._members(geometry, state) if len(candidates) or m.source is Source.LABELS]
        veterans = [member for member in before.tried(members) if member.source is not Source.PSEUDO_LABELS]
        untried = [member for member in members if member not in veterans]
        results = thread_map(lambda member: before.fit(member) if before.applies(member) else None, untried)
        fits = {member.name: result[0] for member, result in zip(untried, results, strict=True) if result}
        arrays = dict(state.arrays) | {key: array for result in results if result for key, array in result[1].items()}

        after = replace(before, state=replace(state, arrays=arrays))
        members = after.tried(members)
        # Only pseudo-labels that a student will learn from need to be kept apart by fold.
        folds = slice(None) if is_classifier(self) else slice(-1, None)
        arrays["weights"] = after.weigh(members)[0]
        if not len(candidates):
            return state.advance(arrays=arrays, stop_reason=NO_UNLABELED_ROWS if state.given.all() else ROWS_APART)

        def weighted_scores(index: int) -> Array:
            scores = before.bound(fits[members[index].name].by_fold(geometry.X[candidates], folds))
            return (weights[:, index] * scores.T).T

        weights, is_new = arrays["weights"][:-1][folds], np.array([member.name in fits for member in members])
        if is_classifier(self) and not state.iteration:  # teachers may be chosen boldly, since their student is judged
            bold = replace(after.prior, shrinkage=after.prior.shrinkage * TEACHERS_SHRINKAGE, least_evidence=0.0)
            weights = replace(after, prior=bold).weigh(members)[0, :-1]
        parts = thread_map(weighted_scores, np.flatnonzero(is_new & weights.any(axis=0)).tolist())
        if "scores" in arrays:
            parts.append((weights[:, ~is_new].sum(axis=1) * arrays["scores"].T).T)
        scores = np.sum(parts, axis=0)
        if any(members[index].source is not Source.PSEUDO_LABELS for index in np.flatnonzero(is_new)):
            arrays["scores"] = scores.astype(np.float32)
        sources = np.array([member.source for member in members])
        metrics = {
            "unlabeled_weight": float(arrays["weights"][-1, sources != Source.LABELS].sum()),
            "pseudo_label_weight": float(arrays["weights"][-1, sources == Source.PSEUDO_LABELS].sum()),
        }
        return self._pseudo_label(replace(after, state=replace(after.state, metrics=metrics)), scores)


def _is_constant(state: State) -> bool:
    return not np.ptp(state.labels[state.given])


def _why_labels_only(state: State) -> str:
    return "there were no unlabelled rows" if state.given.all() else state.stop_reason or NO_GAIN
