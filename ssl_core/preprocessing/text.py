"""Encode a column of text as word counts, TF-IDF, or a few topics."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ssl_core.io.cells import Cells, as_cells
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import FeatureKind, TextEncoding
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced

MOST_WORDS = 50_000
MOST_TOPICS = 24
TOPIC_ROWS = 10_000
BLOCK_BYTES = 1 << 23

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0002ffff"
"""Scripts that put no spaces between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese."""
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # vowel signs, which \w leaves out
_PIECE = re.compile(rf"([{UNSPACED}]+)|((?:[^\W_{UNSPACED}]|[{_MARKS}])+)")
_WORD_BYTES = np.array([ord(chr(b).lower()) if b < 128 and chr(b).isalnum() else 32 for b in range(256)], np.uint8)
_WORD_BYTES[128:] = np.arange(128, 256)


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
        words, counts = _count_all(as_cells(column))
        frequency = np.bincount(counts.indices, minlength=len(words))
        # A word in one row links it to no other. A few rows have little else, though.
        n_shared = np.count_nonzero(frequency > 1) if len(column) > 50 else 0
        kept = np.sort(np.argsort(-frequency, kind="stable")[: min(n_shared or len(words), MOST_WORDS)])
        vocabulary, counts = tuple(words.take(kept).to_pylist()), counts[:, kept]
        if encoding == "counts" or not vocabulary:
            return cls(vocabulary, None, None), counts
        idf = 1 + np.log((1 + len(column)) / (1 + frequency[kept]))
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
        vocabulary = pa.array(self.words, pa.large_string())
        blocks = [_count(rows, words, vocabulary) for rows, words in _split(as_cells(column))]
        counts = sparse.vstack(blocks, format="csr")
        weights = counts if self.idf is None else _tfidf(counts, self.idf)
        return weights if self.topics is None else weights @ self.topics


def _count_all(texts: Cells) -> tuple[Cells, sparse.csr_array]:
    """Every word in order of first appearance, and how often each row has it."""
    vocabulary, blocks = pa.array([], pa.large_string()), []
    for rows, words in _split(texts):
        vocabulary = pa.concat_arrays(
            [vocabulary, words.dictionary.filter(pc.not_equal(words.dictionary, ""))]
        ).unique()
        blocks.append(_count(rows, words, vocabulary))
    for block in blocks:
        block.resize((block.shape[0], len(vocabulary)))
    return vocabulary, sparse.vstack(blocks, format="csr")


def _count(row_starts: Array, words: pa.DictionaryArray, vocabulary: Cells) -> sparse.csr_array:
    positions = np.asarray(pc.index_in(words.dictionary, vocabulary).fill_null(-1))[np.asarray(words.indices)]
    known = np.flatnonzero(positions >= 0)
    starts = np.searchsorted(known, row_starts).astype(np.int32)
    counts = sparse.csr_array((np.ones(len(known)), positions[known], starts), (len(starts) - 1, len(vocabulary)))
    counts.sum_duplicates()
    return counts.copy()  # lets go of the room that the duplicates took


def _split(texts: Cells) -> Iterator[tuple[Array, pa.DictionaryArray]]:
    """For each block of rows: where each row's words start, and the words."""
    texts = texts.fill_null("")
    blocks = np.cumsum(np.asarray(pc.binary_length(texts))) // BLOCK_BYTES
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(blocks)) + 1), len(texts)]):
        block = pa.concat_arrays([texts[start:stop]])
        foreign = pc.invert(pc.string_is_ascii(block))
        spaced = pa.array(map(_space_words, block.filter(foreign).to_pylist()), block.type)
        block = pc.replace_with_mask(block, foreign, spaced)
        # A table look-up lowers the letters and blanks the punctuation, many times faster than a pattern.
        _, offsets, content = block.buffers()
        content = pa.py_buffer(_WORD_BYTES[np.frombuffer(content, np.uint8)])
        words = pc.ascii_split_whitespace(pa.LargeStringArray.from_buffers(len(block), offsets, content))
        yield np.asarray(words.offsets), words.values.dictionary_encode()


def _space_words(text: str) -> str:
    """The words of any script, with spaces between. Unspaced scripts give their characters, and each pair of them."""
    words: list[str] = []
    for run, word in _PIECE.findall(normalize("NFKC", text).casefold()):
        words += [word] if word else [*run, *map(str.__add__, run, run[1:], strict=False)]
    return " ".join(words)


def _tfidf(counts: sparse.csr_array, idf: Array) -> sparse.csr_array:
    """Sublinear, and of unit length. Overwrites `counts`."""
    counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
    counts.data /= np.repeat(np.sqrt(counts.power(2).sum(axis=1)), np.diff(counts.indptr))
    return counts


def _topics(weights: sparse.csr_array) -> Array:
    """Words by topics: the leading singular vectors."""
    from sklearn.utils.extmath import randomized_svd

    sample = weights[evenly_spaced(weights.shape[0], TOPIC_ROWS)]
    n_topics = max(1, min(MOST_TOPICS, sample.shape[0] // 2, sample.shape[1]))
    _, strengths, topics = randomized_svd(sample, n_topics, n_iter=4, random_state=0)
    return np.ascontiguousarray(topics[strengths >= 1e-8 * strengths[0]].T)
