"""The members for text, and for any table that has two views."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ssl_core.classification.co_em_nb import CoEMNaiveBayes
from ssl_core.classification.co_em_svm import CoEMSVM
from ssl_core.classification.two_views import TwoViewMethod
from ssl_core.classification.views import Split, ViewIndices, Views, choose_views, is_text, text_columns
from ssl_core.ensemble.dataset import Dataset
from ssl_core.ensemble.learner import Fits, Member, Source, Tuned
from ssl_core.ensemble.representations import Sample, unchanged
from ssl_core.loop import Model, solve
from ssl_core.preprocessing.pipeline import Affine, Pipeline
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import thread_map


def find_views(sample: Sample, given: ViewIndices | None) -> Views | None:
    """Text has two views even if none are given."""
    if given is None and not (sample.is_wide and is_text(sample.X, sample.features)):
        return None
    split: Split = "independent" if len(text_columns(sample.features)) == 2 else "random"
    return choose_views(sample.X, sample.features, given, split, sample.seed)


def two_view_members(views: Views) -> list[Member]:
    return [
        Member("co-EM naive Bayes", unchanged, CoEM(CoEMNaiveBayes(), views), Source.ALL_ROWS),
        Member("co-EM SVM", unchanged, CoEM(CoEMSVM(), views), Source.ALL_ROWS),
    ]


@dataclass(frozen=True)
class CoEM:
    """A two-view method as a learner. A fold's held-out rows are unlabelled rows to it."""

    method: TwoViewMethod
    views: Views

    def fit(self, data: Dataset, tuned: Tuned) -> Fits:
        X = (sparse.vstack if sparse.issparse(data.X) else np.vstack)([data.X, data.unlabeled])
        geometry = self.method.prepare_views(X, data.features, self.views)

        def fit_fold(train: Array) -> Model:
            y = np.full(X.shape[0], np.nan)
            seen, y[np.flatnonzero(train)] = np.unique(data.y[train].argmax(axis=1), return_inverse=True)
            model, columns = solve(self.method, geometry, y)[1], np.eye(data.y.shape[1])[seen]
            return model if len(seen) == data.y.shape[1] else Pipeline((_Answers(model),), Affine(columns, 0.0))

        return Fits(thread_map(fit_fold, data.train))


@dataclass(frozen=True)
class _Answers:
    """A fold that lacks a class has its answers spread over the columns of all the classes."""

    model: Model

    def apply(self, X: Matrix) -> Array:
        return self.model.predict(X)
