"""Fit members on one table's labels, and keep their held-out answers in the loop's state."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ssl_core.classification.views import Views
from ssl_core.ensemble.dataset import Dataset, find_replicates
from ssl_core.ensemble.learner import Fits, Member, Source, Tuned
from ssl_core.ensemble.links import Rescaling, Softmax, calibrate
from ssl_core.ensemble.representations import NotApplicableError, Sample
from ssl_core.ensemble.stacking import Prior, Stack
from ssl_core.loop import Geometry, State, derive_seed
from ssl_core.models.linear import one_hot
from ssl_core.preprocessing.pipeline import transform
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced

MOST_SAMPLE_ROWS, MOST_SAMPLE_CELLS = 6000, 10_000_000
HELD_OUT = "held out"


@dataclass(frozen=True)
class CommitteeGeometry(Geometry):
    """With a `sample` of all the rows, which are those at `sample_rows`, and the `members` to try."""

    sample: Sample
    sample_rows: Array
    members: tuple[Member, ...]
    views: Views | None = None


def sample_rows(X: Matrix) -> Array:
    """The rows that representations are learnt from."""
    most = MOST_SAMPLE_CELLS // X.shape[1] if isinstance(X, np.ndarray) else MOST_SAMPLE_ROWS
    return evenly_spaced(X.shape[0], min(max(most, 1000), MOST_SAMPLE_ROWS))


@dataclass(frozen=True)
class Validation:
    """A reading of one state, whose arrays hold the folds, and each member's results under ``NAME: KEY``."""

    geometry: CommitteeGeometry
    state: State
    has_classes: bool
    prior: Prior

    @cached_property
    def rescaling(self) -> Rescaling:
        return Rescaling.fit(self.state.labels[self.state.given])

    @cached_property
    def data(self) -> Dataset:
        geometry, state, rows = self.geometry, self.state, np.flatnonzero(self.state.given)
        X, labels, groups = geometry.X[rows], state.labels[rows], geometry.folds.take(rows).groups
        if groups is not None:
            codes = pd.factorize(groups)[0]
            groups = np.where((codes < 0) | (pd.Series(groups) == -1), len(rows) + np.arange(len(rows)), codes)
        if self.has_classes:
            y, replicates = one_hot(labels, state.n_classes), np.arange(len(rows))
        else:
            y, replicates = (labels - self.rescaling.centre) / self.rescaling.scale, find_replicates(X, labels, groups)
        weights = geometry.weights(state)[rows] / np.bincount(replicates)[replicates]
        folds, seed = (state.arrays["train"], state.arrays["held_out"]), derive_seed(int(state.arrays["seed"]), 1)
        zero = 0.0 if self.has_classes else -self.rescaling.centre / self.rescaling.scale
        return Dataset(X, y, weights, *folds, groups, replicates, geometry.features, seed, zero)

    @cached_property
    def labeled_sample(self) -> Sample:
        return Sample(self.data.X[sample_rows(self.data.X)], self.geometry.features, self.data.seed)

    def applies(self, member: Member) -> bool:
        try:
            self._sample(member)[member.representation]
        except NotApplicableError:
            return False
        return True

    def fit(self, member: Member, final: bool = False) -> tuple[Fits, dict[str, Array]]:
        """The member's fits, and the arrays to keep of them."""
        steps, data = self._sample(member)[member.representation].steps, self.data.whole() if final else self.data
        data = replace(data, X=transform(steps, data.X))
        if member.source is Source.PSEUDO_LABELS:
            data = replace(data, unlabeled=transform(steps, self.geometry.X[self.state.arrays["candidates"]]))
        elif member.source is Source.ALL_ROWS:
            points = self.geometry.sample[member.representation].points
            if points.shape[0] == len(self.geometry.sample_rows):
                data = replace(data, unlabeled=points[np.flatnonzero(~self.state.given[self.geometry.sample_rows])])
        fits = member.learner.fit(data, self._tuned(member) if final else {})
        kept = {} if final else {**fits.tuned, HELD_OUT: self.bound(fits.held_out(data.X, data.held_out))}
        return fits.after(steps), {f"{member.name}: {key}": array for key, array in kept.items()}

    def bound(self, scores: Array) -> Array:
        return scores if self.has_classes else self.rescaling.bound(scores)

    def tried(self, members: Sequence[Member]) -> list[Member]:
        return [member for member in members if f"{member.name}: {HELD_OUT}" in self.state.arrays]

    def scores(self, members: Sequence[Member]) -> Array:
        """(n_members, n_answers, ...) in the order of the folds."""
        return np.array([self.state.arrays[f"{member.name}: {HELD_OUT}"] for member in members])

    def weigh(self, members: Sequence[Member]) -> Array:
        """(2, n, n_members) the weights, and the labels-only ones: without each fold and, last, with all."""
        stack = Stack.of(self.scores(members), self.data, self.prior)
        labels_only = np.array([member.source is Source.LABELS for member in members])
        priors, masks = np.array([member.prior for member in members]), [*self.data.held_out, None]
        return np.array([stack.weigh(priors, labels_only, mask) for mask in masks]).swapaxes(0, 1)

    def blend(self, members: Sequence[Member], weights: Array) -> Array:
        """The committee's held-out scores, under the weights of each fold."""
        link = Softmax if self.has_classes else self.rescaling
        return link.mix(self.scores(members), weights[self.data.held_out.nonzero()[0]].T)

    def links(self, scores: Array) -> Sequence[Rescaling | Softmax]:
        """The link for these held-out scores: without each fold and, last, with all."""
        return calibrate(scores, self.data) if self.has_classes else [self.rescaling] * (len(self.data.train) + 1)

    def answers(self, scores: Array) -> Array:
        """Held-out scores as answers, each through a link that did not see its label."""
        by_fold = np.split(scores, np.cumsum(self.data.held_out.sum(axis=1))[:-1])
        return np.concatenate([link.answer(part) for link, part in zip(self.links(scores), by_fold, strict=False)])

    def _sample(self, member: Member) -> Sample:
        return self.labeled_sample if member.source is Source.LABELS else self.geometry.sample

    def _tuned(self, member: Member) -> Tuned:
        prefix = f"{member.name}: "
        own = {key.removeprefix(prefix): array for key, array in self.state.arrays.items() if key.startswith(prefix)}
        return {key: array for key, array in own.items() if key != HELD_OUT}
