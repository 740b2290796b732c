"""Encode a column of text as word counts, TF-IDF, or a few topics."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from unicodedata import normalize

import numpy as np
import pandas as pd
from scipy import sparse
lazy from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
lazy from sklearn.utils.extmath import randomized_svd

from ssl_core.io.cells import as_cells
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import FeatureKind, TextEncoding
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced

MOST_WORDS = 50_000
MOST_TOPICS = 24
TOPIC_ROWS = 10_000

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0002ffff"
"""Scripts that put no spaces between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese."""
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # vowel signs, which \w leaves out
_PIECE = re.compile(rf"([{UNSPACED}]+)|((?:[^\W_{UNSPACED}]|[{_MARKS}])+)")
_ASCII_WORDS = bytes(ord(chr(byte).lower()) if chr(byte).isalnum() else 32 for byte in range(128)).ljust(256)


@stored("text_code")
@dataclass(frozen=True)
class TextCode:
    """The vocabulary; each word's inverse document frequency, unless counts are wanted; and the topics, if any."""

    words: tuple[str, ...]
    idf: Array | None
    topics: Array | None

    @classmethod
    def fit(cls, column: pd.Series, encoding: TextEncoding) -> tuple[Self, Matrix]:
        """The code, and the column encoded with it: splitting the text is the costly part, so it is done once."""
        texts = _texts(column)
        if not any(map(split_words, texts)):
            return cls((), None, None), sparse.csr_array((len(texts), 0))
        counter = CountVectorizer(analyzer=split_words, dtype=np.float64)
        counts = sparse.csr_array(counter.fit_transform(texts))
        frequency = np.bincount(counts.indices)
        # A word in one row links it to no other. A few rows have little else, though.
        n_shared = np.count_nonzero(frequency > 1) if len(column) > 50 else 0
        kept = np.sort(np.argsort(-frequency, kind="stable")[: min(n_shared or len(frequency), MOST_WORDS)])
        vocabulary, counts = tuple(counter.get_feature_names_out()[kept]), counts[:, kept]
        if encoding == "counts":
            return cls(vocabulary, None, None), counts
        idf = TfidfTransformer().fit(counts).idf_
        weights = _tfidf(counts, idf)
        if encoding == "tfidf":
            return cls(vocabulary, idf, None), weights
        topics = _topics(weights)
        return cls(vocabulary, idf, topics), weights @ topics

    @property
    def kind(self) -> FeatureKind:
        return "word" if self.topics is None else "topic"

    def names(self, source: str) -> list[str]:
        if self.topics is None:
            return [f"{source}: {word}" for word in self.words]
        leading = np.argsort(-self.topics, axis=0)[:3].T
        return [f"{source}: topic {i} ({', '.join(self.words[w] for w in top)})" for i, top in enumerate(leading, 1)]

    def encode(self, column: pd.Series) -> Matrix:
        if not self.words:
            return sparse.csr_array((len(column), 0))
        counts = sparse.csr_array(self._counter.transform(_texts(column)))
        weights = counts if self.idf is None else _tfidf(counts, self.idf)
        return weights if self.topics is None else weights @ self.topics

    @cached_property
    def _counter(self) -> CountVectorizer:
        return CountVectorizer(analyzer=split_words, vocabulary=self.words, dtype=np.float64)


def split_words(text: str) -> list[str]:
    """The words of any script. Unspaced scripts give their characters, and each pair of them."""
    if text.isascii():  # several times faster than a pattern
        return text.encode().translate(_ASCII_WORDS).decode().split()
    words: list[str] = []
    for run, word in _PIECE.findall(normalize("NFKC", text).casefold()):
        words += [word] if word else [*run, *map(str.__add__, run, run[1:], strict=False)]
    return words


def _texts(column: pd.Series) -> list[str]:
    return as_cells(column).fill_null("").to_pylist()


def _tfidf(counts: sparse.csr_array, idf: Array) -> sparse.csr_array:
    """Sublinear, and of unit length. Overwrites `counts`."""
    weighting = TfidfTransformer(sublinear_tf=True)
    weighting.idf_ = idf
    return sparse.csr_array(weighting.transform(counts, copy=False))


def _topics(weights: sparse.csr_array) -> Array:
    """Words by topics: the leading singular vectors."""
    sample = weights[evenly_spaced(weights.shape[0], TOPIC_ROWS)]
    n_topics = max(1, min(MOST_TOPICS, sample.shape[0] // 2, sample.shape[1]))
    _, strengths, topics = randomized_svd(sample, n_topics, n_iter=4, random_state=0)
    return np.ascontiguousarray(topics[strengths >= 1e-8 * strengths[0]].T)
