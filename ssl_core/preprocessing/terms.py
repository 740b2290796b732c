"""Split text of any script into words or character n-grams, and weigh them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Self
from unicodedata import normalize

import numpy as np
from scipy import sparse
lazy from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array

MOST_TERMS = 50_000
GRAM_LENGTHS = (3, 4)

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0002ffff"
"""Scripts that put no spaces between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese."""
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # vowel signs, which \w leaves out
_PIECE = re.compile(rf"([{UNSPACED}]+)|((?:[^\W_{UNSPACED}]|[{_MARKS}])+)")
_SIGN = re.compile(rf"[^\w\s{UNSPACED}{_MARKS}]")
_ASCII_WORDS = bytes(ord(chr(byte).lower()) if chr(byte).isalnum() else 32 for byte in range(128)).ljust(256)


class Term(StrEnum):
    """What is counted. Signs are punctuation and emoji, and grams are runs of characters between two spaces."""

    WORDS = "words"
    WORDS_AND_SIGNS = "words and signs"
    GRAMS = "grams"


@stored("vocabulary")
@dataclass(frozen=True)
class Vocabulary:
    """A row is sublinear TF-IDF of unit length, or counts if there are no inverse document frequencies in `idf`."""

    term: Term
    terms: tuple[str, ...]
    idf: Array | None

    @classmethod
    def fit(cls, texts: list[str], term: Term, weighted: bool, keep_lone: bool) -> tuple[Self, sparse.csr_array]:
        """The vocabulary, and the texts encoded with it: splitting them is the costly part, so it is done once."""
        terms, counts = _count_grams(texts) if term == Term.GRAMS else _count(texts, _SPLITTERS[term])
        frequency = np.bincount(counts.indices, minlength=len(terms))
        n_shared = 0 if keep_lone else np.count_nonzero(frequency > 1)
        kept = np.sort(np.argsort(-frequency, kind="stable")[: min(n_shared or len(terms), MOST_TERMS)])
        vocabulary, counts = cls(term, tuple(terms[kept]), None), counts[:, kept]
        if weighted and len(kept):
            vocabulary = replace(vocabulary, idf=TfidfTransformer().fit(counts).idf_)
        return vocabulary, vocabulary._weigh(counts)

    def encode(self, texts: list[str]) -> sparse.csr_array:
        if not self.terms:
            return sparse.csr_array((len(texts), 0))
        if self.term != Term.GRAMS:
            return self._weigh(sparse.csr_array(self._counter.transform(texts)))
        chunks, counts = _count(texts, _split_at_spaces)
        return self._weigh(counts @ sparse.csr_array(self._counter.transform(chunks.tolist() or [""]))[: len(chunks)])

    @cached_property
    def _counter(self) -> CountVectorizer:
        return CountVectorizer(analyzer=_SPLITTERS[self.term], vocabulary=self.terms, dtype=np.float64)

    def _weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        counts.sort_indices()
        if self.idf is None:
            return counts
        weighting = TfidfTransformer(sublinear_tf=True)
        weighting.idf_ = self.idf
        return sparse.csr_array(weighting.transform(counts, copy=False))


def _split_words(text: str) -> list[str]:
    """Unspaced scripts give their characters, and each pair of them."""
    if text.isascii():  # several times faster than a pattern
        return text.encode().translate(_ASCII_WORDS).decode().split()
    words: list[str] = []
    for run, word in _PIECE.findall(normalize("NFKC", text).casefold()):
        words += [word] if word else [*run, *map(str.__add__, run, run[1:], strict=False)]
    return words


def _split_words_and_signs(text: str) -> list[str]:
    return _split_words(text) + _SIGN.findall(normalize("NFKC", text))


def _split_at_spaces(text: str) -> list[str]:
    return normalize("NFKC", text).casefold().split()


def _split_grams(chunk: str) -> list[str]:
    padded = f" {chunk} "
    return [padded[start : start + length] for length in GRAM_LENGTHS for start in range(len(padded) - length + 1)]


_SPLITTERS = {Term.WORDS: _split_words, Term.WORDS_AND_SIGNS: _split_words_and_signs, Term.GRAMS: _split_grams}


def _count(texts: list[str], split: Callable[[str], list[str]]) -> tuple[Array, sparse.csr_array]:
    if not any(map(split, texts)):
        return np.empty(0, dtype=object), sparse.csr_array((len(texts), 0))
    counter = CountVectorizer(analyzer=split, dtype=np.float64)
    counts = sparse.csr_array(counter.fit_transform(texts))
    return counter.get_feature_names_out(), counts


def _count_grams(texts: list[str]) -> tuple[Array, sparse.csr_array]:
    """Each distinct chunk is split once, however often it occurs."""
    chunks, counts = _count(texts, _split_at_spaces)
    grams, of_chunks = _count(chunks.tolist(), _split_grams)
    return grams, counts @ of_chunks
