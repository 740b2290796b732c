"""The default classifier: a committee that takes from the unlabelled rows what validation supports."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import PositiveInt
from sklearn.base import BaseEstimator

from ssl_core.base import ClassificationMethod
from ssl_core.classification.balance import top_two_gap
from ssl_core.classification.views import ViewIndices
from ssl_core.ensemble.estimators import own_members
from ssl_core.ensemble.learner import Member, Source
from ssl_core.ensemble.linear import Student
from ssl_core.ensemble.members import CLASSIFIERS
from ssl_core.ensemble.method import CommitteeMethod
from ssl_core.ensemble.representations import components
from ssl_core.ensemble.stacking import Prior
from ssl_core.ensemble.text import find_views, is_affordable, is_only_text, two_view_members, with_text_members
from ssl_core.ensemble.validation import CommitteeGeometry, Validation
from ssl_core.evaluation.folds import Fold
from ssl_core.loop import MAX_ITER_REACHED, State, derive_seed
from ssl_core.parameters import Seed
from ssl_core.preprocessing.features import Features
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix

N_REPEATS, MOST_LABELS_FOR_REPEATS, CO_EM_FOLDS = 3, 200, (3, 5)
MOST_LABELS_FOR_A_STUDENT = 2000
ACCEPTED_SHARE = 0.9
STUDENT = "kernel on inferred labels"


@method("classification.auto")
class AutoClassifier(CommitteeMethod, ClassificationMethod[CommitteeGeometry]):
    """Supervised, graph, cluster and co-EM members, weighted by cross-validation on the real labels.

    After each iteration the committee pseudo-labels more rows, and in the next a student of them joins it. Each fold
    has pseudo-labels and a student of its own, so the student too is weighed on labels that it never saw. Unless the
    members that use unlabelled rows lower the held-out error, they all get the weight zero.
    ``model_.weights`` maps each member's name to its weight.

    Parameters
    ----------
    views : two lists of int, default=None
        Feature indices for the co-EM members. Text brings those members in without it.
    max_iter : int, default=3
        The number of iterations. Over 2,000 real labels outnumber the pseudo-labels, and get one.
    random_state : int or None, default=0
        The seed of the folds, the trees and the clusters.
    members : list of estimator or None, default=None
        Further members: scikit-learn estimators, or methods on `ssl_core.base`. Each gets the weight that it earns.

    References
    ----------
    .. [1] D. Wolpert, "Stacked generalization", Neural Networks 5, 1992.

    Examples
    --------
    >>> import numpy as np
    >>> from ssl_core import AutoClassifier
    >>> from sklearn.datasets import make_moons
    >>> X, truth = make_moons(600, noise=0.05, random_state=0)
    >>> y = np.where(np.arange(600) < 20, truth, np.nan)
    >>> AutoClassifier().fit(X, y).score(X, truth)
    1.0
    """

    views: ViewIndices | None = None
    max_iter: PositiveInt = 3
    random_state: Seed = 0
    members: Sequence[BaseEstimator] | None = None

    text_encoding = "all"
    prior = Prior(shrinkage=22.0, typical=np.mean, least_evidence=1.5)

    def prepare(self, X: Matrix, features: Features) -> CommitteeGeometry:
        geometry = self._geometry(X, features, with_text_members(CLASSIFIERS, features, has_classes=True))
        if (views := find_views(geometry.sample, self.views)) is None:
            return geometry
        return replace(geometry, members=(*geometry.members, *two_view_members(views)), views=views)

    def _split(self, geometry: CommitteeGeometry, y: Array, seed: int) -> list[Fold]:
        """Hits and misses say little, so the folds are drawn several times where that is cheap."""
        sizes = np.bincount(y[~np.isnan(y)].astype(np.intp))
        if geometry.views is not None:  # co-EM is costly, and takes the proportions of U from those of the fold
            n_folds = int(np.clip(sizes.min(), *CO_EM_FOLDS))
            return geometry.folds.split(geometry.X, y, stratify=True, n_folds=n_folds, seed=seed)
        if "word" in geometry.features.kinds:  # self-training is costly too
            return super()._split(geometry, y, seed)
        folds: dict[bytes, Fold] = {}
        for repeat in range(N_REPEATS if sizes.sum() <= MOST_LABELS_FOR_REPEATS else 1):
            folds |= {fold.held_out.tobytes(): fold for fold in super()._split(geometry, y, derive_seed(seed, repeat))}
        return list(folds.values())

    def _members(self, geometry: CommitteeGeometry, state: State, final: bool = False) -> list[Member]:
        members = [member for member in geometry.members if is_affordable(member, state.n_classes)]
        members += own_members(self.members, geometry, state, classifies=True)
        if "pseudo_labels" not in state.arrays:
            return members
        labels = state.labels[None, state.arrays["candidates"]] if final else state.arrays["pseudo_labels"]
        return [*members, Member(STUDENT, components, Student(labels), Source.PSEUDO_LABELS, prior=2.0)]

    def _pseudo_label(self, validation: Validation, scores: Array) -> State:
        state, rows = validation.state, validation.state.arrays["candidates"]
        wanted = state.given.sum() <= MOST_LABELS_FOR_A_STUDENT and not is_only_text(validation.geometry.features)
        n_iter = self.max_iter if wanted else 1  # text has a student among its members
        share, arrays = ACCEPTED_SHARE * (state.iteration + 1) / n_iter, dict(state.arrays)
        so_far = arrays.get("pseudo_labels", np.full(scores.shape[:2], np.nan, np.float32))
        arrays["pseudo_labels"] = np.array([_extend(*fold, share) for fold in zip(so_far, scores, strict=True)])
        labels = _extend(state.labels[rows], scores.mean(axis=0), share)
        new = ~np.isnan(labels) & ~state.labeled[rows]
        confidence = scores.mean(axis=0)[new].max(axis=1).clip(0, 1)
        stop_reason = MAX_ITER_REACHED if state.iteration + 1 >= n_iter else None
        fields = {"arrays": arrays, "metrics": state.metrics, "stop_reason": stop_reason}
        return state.accept(rows[new], labels[new], confidence, **fields)


def _extend(labels: Array, shares: Array, share: float) -> Array:
    """`labels`, and those of the surest `share` of the rows that favour each class. No row is relabelled."""
    favoured, extended = shares.argmax(axis=1), labels.copy()
    order, sizes = np.lexsort((-top_two_gap(shares), favoured)), np.bincount(favoured)
    place = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[favoured[order]]
    surest = order[(place < share * sizes[favoured[order]]) & np.isnan(labels[order])]
    extended[surest] = favoured[surest]
    return extended
