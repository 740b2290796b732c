"""Naive Bayes from soft labels: multinomial on words, Gaussian on everything else."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from ssl_core.classification.balance import balancing_offsets
from ssl_core.classification.em import ClassPosterior
from ssl_core.classification.views import look_like_words
from ssl_core.loop import Geometry
from ssl_core.models.linear import softmax
from ssl_core.models.mixture import Mixture
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import Scaling, fit_scaling
from ssl_core.utils.arrays import Array, Matrix

BLUR = 0.1
"""The variance of the noise that every scaled number is taken to carry. It keeps a class from becoming a spike."""
TEXT_LENGTH = 3.0
"""What a text weighs. At 1 it is such faint evidence that soft labels fade to even odds."""


@stored("reader")
@dataclass(frozen=True)
class Reader:
    """Parts a row into the counts of its words, and its other features, scaled.

    Counts are damped and texts are brought to one length (Rennie, Shih, Teevan and Karger 2003). Otherwise a few
    long documents that repeat their words decide what a class looks like, and EM follows them.

    Attributes
    ----------
    texts : the indices of each text column's words.
    others : the indices of the other features.
    """

    texts: tuple[Array, ...]
    others: Array
    scaling: Scaling

    def read(self, X: Matrix) -> tuple[Matrix, Matrix]:
        texts = [TEXT_LENGTH * normalize(sparse.csr_array(X[:, words]).maximum(0).log1p()) for words in self.texts]
        words = sparse.hstack(texts, format="csr") if texts else np.zeros((X.shape[0], 0))
        return words, self.scaling.apply(X[:, self.others])


@dataclass(frozen=True)
class BayesGeometry(Geometry):
    """The rows once more, as `reader` reads them."""

    reader: Reader
    words: Matrix
    numbers: Matrix

    @classmethod
    def of(cls, X: Matrix, features: Features) -> Self:
        text_of = np.where(features.of_kind("word"), pd.factorize(np.array(features.sources))[0], -1)
        numbers = np.flatnonzero(features.of_kind("number"))
        if look_like_words(X[:, numbers]):
            text_of[numbers] = len(text_of)
        others, scaling = np.flatnonzero(text_of < 0), Scaling(np.zeros(0), np.ones(0))
        if len(others):
            scaling = fit_scaling(X[:, others], Features.numbers([""] * len(others)))
        texts = tuple(np.flatnonzero(text_of == text) for text in np.unique(text_of[text_of >= 0]))
        reader = Reader(texts, others, scaling)
        return cls(X, features, reader, *reader.read(X))


@stored("naive_bayes")
@dataclass(frozen=True)
class NaiveBayes(Mixture):
    """Each array has a column a class.

    Attributes
    ----------
    log_priors : (n_classes,)
    log_frequencies : (n_words, n_classes)
    pseudo_counts : (n_classes,) what was added to the count of every word.
    means, variances : (n_numbers, n_classes), of the scaled numbers.
    """

    reader: Reader
    log_priors: Array
    log_frequencies: Array
    pseudo_counts: Array
    means: Array
    variances: Array

    def log_joint(self, X: Matrix) -> Array:
        return self.score(*self.reader.read(X))

    def score(self, words: Matrix, numbers: Matrix) -> Array:
        """`log_joint` of rows that are already read."""
        precisions = 1 / self.variances
        constant = ((self.means**2 + BLUR) * precisions + np.log(2 * np.pi * self.variances)).sum(axis=0)
        gaussian = numbers @ (self.means * precisions) - ((numbers * numbers) @ precisions + constant) / 2
        return self.log_priors + words @ self.log_frequencies + gaussian

    def log_penalty(self) -> float:
        return float(self.log_frequencies.sum(axis=0) @ self.pseudo_counts)


def fit_naive_bayes(geometry: BayesGeometry, memberships: Array, priors: Array, alpha: float) -> NaiveBayes:
    """The M step. Each row of `memberships` (n_rows, n_classes) sums to that row's weight.

    A class is smoothed in proportion to its prior, by `alpha` on average, so that a rare one is not smoothed away.
    """
    sizes, pseudo_counts = memberships.sum(axis=0), TEXT_LENGTH * alpha * len(priors) * priors
    counts = geometry.words.T @ memberships + pseudo_counts
    means = geometry.numbers.T @ memberships / sizes
    squares = (geometry.numbers * geometry.numbers).T @ memberships / sizes
    variances = np.maximum(squares - means**2, 0) + BLUR
    log_frequencies = np.log(counts / counts.sum(axis=0))
    return NaiveBayes(geometry.reader, np.log(sizes / sizes.sum()), log_frequencies, pseudo_counts, means, variances)


def fit_posterior(
    geometry: BayesGeometry, memberships: Array, priors: Array, alpha: float, balance: bool
) -> tuple[ClassPosterior, Array]:
    """Naive Bayes, held to the `priors` if `balance`, and its probabilities for the geometry's rows."""
    bayes = fit_naive_bayes(geometry, memberships, priors, alpha)
    log_joint = bayes.score(geometry.words, geometry.numbers)
    offsets = balancing_offsets(log_joint, priors) if balance else np.zeros(len(priors))
    return ClassPosterior(bayes, offsets), softmax(log_joint + offsets)
