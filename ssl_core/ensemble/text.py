"""The members for text, and for any table that has two views."""

from dataclasses import dataclass, replace

import numpy as np

from ssl_core.classification.co_em_nb import CoEMNaiveBayes
from ssl_core.classification.co_em_svm import CoEMSVM
from ssl_core.classification.two_views import TwoViewMethod
from ssl_core.classification.views import Split, ViewIndices, Views, choose_views, is_text, text_columns
from ssl_core.ensemble.dataset import Dataset
from ssl_core.ensemble.estimators import fit_folds
from ssl_core.ensemble.learner import Fits, Member, Source, Tuned
from ssl_core.ensemble.linear import Logistic
from ssl_core.ensemble.representations import Embedding, Sample, fullest_columns, numbers, scaled, unchanged, wide_rows
from ssl_core.ensemble.stacking import Prior
from ssl_core.ensemble.text_learners import NearestCentroid, SelfTraining, TextRidge
from ssl_core.ensemble.text_space import TextSpace
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.pipeline import BLOCK_ROWS, Columns, Steps, transform
from ssl_core.utils.arrays import Array, Matrix, stack_rows
from ssl_core.utils.parallel import map_rows

MOST_SVM_CLASSES = 5


def with_text_members(general: tuple[Member, ...], features: Features, has_classes: bool) -> tuple[Member, ...]:
    """The `general` members, with those for text if there is any. They stay out if there is nothing else."""
    if not features.of_kind("word", "embedding").any():
        return general
    members = [Member("ridge on the text", _text, TextRidge())]
    if has_classes:
        members += [
            Member("nearest mean text", _text, NearestCentroid()),
            Member("self-training on the text", _even_text_space, SelfTraining(), Source.ALL_ROWS),
        ]
    elif is_only_text(features):
        members += [Member("ridge on similar texts", _text_space, TextRidge(), Source.ALL_ROWS, prior=5.0)]
    else:
        members += [Member("ridge on similar texts", _text_space_and_others, TextRidge(), Source.ALL_ROWS)]
    return (*(() if is_only_text(features) else map(_spared_the_terms, general, strict=True)), *members)


def _spared_the_terms(member: Member) -> Member:
    """Trees and logistic regression would pay for every term once for each class."""
    if member.representation is fullest_columns:
        return replace(member, representation=numbers)
    if member.representation is wide_rows and isinstance(member.learner, Logistic):
        return replace(member, learner=TextRidge())
    return member


def prior_for(features: Features, usual: Prior) -> Prior:
    """On text alone, one member learns from unlabelled rows, and it mostly helps. So less of its gain is luck."""
    return replace(usual, least_evidence=min(usual.least_evidence, 1.0)) if is_only_text(features) else usual


def is_only_text(features: Features) -> bool:
    return bool(features.of_kind("word", "embedding", "topic").all())


def _text(sample: Sample) -> Embedding:
    return unchanged(sample).then(Columns(np.flatnonzero(sample.features.of_kind("word", "embedding"))))


def _text_space(sample: Sample, even: bool = False) -> Embedding:
    space = TextSpace.fit(sample.X, sample.features, even)
    return Embedding((space,), map_rows(space.apply, sample.X, BLOCK_ROWS))


def _even_text_space(sample: Sample) -> Embedding:
    return _text_space(sample, even=True)


def _text_space_and_others(sample: Sample) -> Embedding:
    """A weighted mean of members cannot add the text's effect to that of the other columns. One member can."""
    others, text = sample[scaled], _text_space(sample)
    return Embedding((SideBySide((others.steps, text.steps)),), np.hstack([others.points, text.points]))


@stored("side_by_side")
@dataclass(frozen=True)
class SideBySide:
    """The dense results of several chains of steps."""

    chains: tuple[Steps, ...]

    def apply(self, X: Matrix) -> Array:
        return np.hstack([transform(steps, X) for steps in self.chains])


def find_views(sample: Sample, given: ViewIndices | None) -> Views | None:
    """Two columns of text are two views even if none are given. So are the halves of a bare matrix of words."""
    n_texts = len(text_columns(sample.features))
    if given is None and n_texts != 2 and (n_texts or not (sample.is_wide and is_text(sample.X, sample.features))):
        return None
    split: Split = "independent" if n_texts == 2 else "random"
    return choose_views(sample.X, sample.features, given, split, sample.seed)


def two_view_members(views: Views) -> list[Member]:
    """Two views are for tables with a dozen labels, which cannot show how much better co-EM usually is."""
    return [
        Member("co-EM naive Bayes", unchanged, CoEM(CoEMNaiveBayes(), views), Source.ALL_ROWS, prior=3.0),
        Member("co-EM SVM", unchanged, CoEM(CoEMSVM(), views), Source.ALL_ROWS, prior=15.0),
    ]


@dataclass(frozen=True)
class CoEM:
    """A two-view method as a learner. A fold's held-out rows are unlabelled rows to it."""

    method: TwoViewMethod
    views: Views

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        assert data.unlabeled is not None
        X = stack_rows(data.X, data.unlabeled)
        derived = data.features.of_kind("embedding", "topic")  # these methods are made for the words themselves
        columns = tuple(view if derived[view].all() else view[~derived[view]] for view in self.views.columns)
        geometry = self.method.prepare_views(X, data.features, replace(self.views, columns=columns))
        return fit_folds(self.method, geometry, data)


def is_affordable(member: Member, n_classes: int) -> bool:
    """Co-EM fits an SVM for each class, in each of its rounds."""
    is_svm = isinstance(member.learner, CoEM) and isinstance(member.learner.method, CoEMSVM)
    return not is_svm or n_classes <= MOST_SVM_CLASSES
