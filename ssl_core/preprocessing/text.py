"""Encode a column of text in the form that a method asks for."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
lazy from sklearn.utils.extmath import randomized_svd

from ssl_core.io.cells import as_cells, tidy
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import FeatureKind, TextEncoding
from ssl_core.preprocessing.pretrained import Pretrained
from ssl_core.preprocessing.terms import Term, Vocabulary
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced

MOST_TOPICS = 24
TOPIC_ROWS = 10_000
LONGEST_FOR_GRAMS = 600
"""Characters, on average. Longer texts share enough whole words, and would cost several times as much."""
MOST_ROWS_WITH_LONE_TERMS = 1000
"""A term in one row links it to no other training row. With few rows, that is most of what new rows will use."""


@stored("text_code")
@dataclass(frozen=True)
class TextCode:
    """The features are the terms, together of length 1; then the pretrained embedding; then the topics.

    Attributes
    ----------
    topics : the leading components of the embedding, or else of the first vocabulary's terms.
    only_topics : whether the terms are left out.
    """

    vocabularies: tuple[Vocabulary, ...]
    pretrained: Pretrained | None = None
    topics: Array | None = None
    only_topics: bool = False

    @classmethod
    def fit(cls, column: pd.Series, encoding: TextEncoding, encoder: str | None = None) -> tuple[Self, Matrix]:
        """The code, and the column encoded with it."""
        texts = _texts(column)
        pretrained, embedding = Pretrained.fit(encoder, texts) if encoder else (None, None)
        if encoding != "all":
            terms = [] if pretrained else [Term.WORDS]
        elif sum(map(len, texts)) <= LONGEST_FOR_GRAMS * sum(map(bool, texts)):
            terms = [Term.WORDS_AND_SIGNS, Term.GRAMS]
        else:
            terms = [Term.WORDS]
        keep_lone = len(texts) <= MOST_ROWS_WITH_LONE_TERMS
        fitted = [Vocabulary.fit(texts, term, encoding != "counts", keep_lone) for term in terms]
        code, blocks = cls(tuple(vocabulary for vocabulary, _ in fitted), pretrained), [block for _, block in fitted]
        if terms and encoding in ("topics", "all") and (embedding is not None or blocks[0].nnz):
            topics = _topics(blocks[0] if embedding is None else embedding)
            code = replace(code, topics=topics, only_topics=encoding == "topics")
        return code, code._join(blocks, embedding)

    @property
    def kinds(self) -> list[FeatureKind]:
        counts: dict[FeatureKind, int] = {
            "word": 0 if self.only_topics else sum(len(vocabulary.terms) for vocabulary in self.vocabularies),
            "embedding": self.pretrained.n_dimensions if self.pretrained else 0,
            "topic": 0 if self.topics is None else self.topics.shape[1],
        }
        return [kind for kind, count in counts.items() for _ in range(count)]

    def names(self, source: str) -> list[str]:
        names: list[str] = []
        for vocabulary in () if self.only_topics else self.vocabularies:
            names += [f"[{term}]" for term in vocabulary.terms] if vocabulary.term == Term.GRAMS else vocabulary.terms
        names += [f"dimension {i + 1}" for i in range(self.pretrained.n_dimensions if self.pretrained else 0)]
        for number, topic in enumerate(() if self.topics is None else self.topics.T, 1):
            leading = [] if self.pretrained else [self.vocabularies[0].terms[i] for i in np.argsort(-topic)[:3]]
            names.append(f"topic {number}" + f" ({', '.join(leading)})" * bool(leading))
        return [f"{source}: {name}" for name in names]

    def encode(self, column: pd.Series) -> Matrix:
        texts = _texts(column)
        embedding = self.pretrained.encode(texts) if self.pretrained else None
        return self._join([vocabulary.encode(texts) for vocabulary in self.vocabularies], embedding)

    def _join(self, blocks: list[sparse.csr_array], embedding: Array | None) -> Matrix:
        topics = None if self.topics is None else (blocks[0] if embedding is None else embedding) @ self.topics
        if self.only_topics or not blocks:
            return topics if self.only_topics else embedding
        for block in blocks:
            block.data /= np.sqrt(len(blocks))
        others = [sparse.csr_array(part) for part in (embedding, topics) if part is not None]
        return sparse.hstack([*blocks, *others], format="csr")


def _texts(column: pd.Series) -> list[str]:
    return tidy(as_cells(column)).fill_null("").to_pylist()


def _topics(weights: Matrix) -> Array:
    """Features by topics: the leading singular vectors."""
    sample = weights[evenly_spaced(weights.shape[0], TOPIC_ROWS)]
    n_topics = max(1, min(MOST_TOPICS, sample.shape[0] // 2, sample.shape[1]))
    _, strengths, topics = randomized_svd(sample, n_topics, n_iter=4, random_state=0)
    return np.ascontiguousarray(topics[strengths >= 1e-8 * strengths[0]].T)
