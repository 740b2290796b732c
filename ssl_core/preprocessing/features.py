"""What the columns of an encoded matrix stand for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array

type FeatureKind = Literal["number", "indicator", "vector", "word", "embedding", "topic"]
type TextEncoding = Literal["counts", "tfidf", "topics", "all"]
"""Sparse word counts; sparse TF-IDF of unit length in each text column; a few dense components of that; or TF-IDF of
words and character n-grams with those components. A pretrained embedding joins the last, and replaces the middle two.
"""


@stored("features")
@dataclass(frozen=True)
class Features:
    """One entry for each column of a matrix.

    Attributes
    ----------
    names : what to call each feature in front of the user, such as ``weight`` or ``origin=Japan``.
    sources : the table column that each feature was made from.
    kinds : ``number`` is in the user's units, ``indicator`` is 0 or 1, and ``vector`` is an entry of a vector, which
        shares one scale with the other entries; ``word`` (or n-gram), ``embedding`` and ``topic`` come from text.
    """

    names: tuple[str, ...]
    sources: tuple[str, ...]
    kinds: tuple[FeatureKind, ...]

    @classmethod
    def numbers(cls, names: Iterable[str]) -> Self:
        """The features of a plain numeric array."""
        names = tuple(names)
        return cls(names, names, tuple("number" for _ in names))

    def of_kind(self, *kinds: FeatureKind) -> Array:
        """A boolean mask over the features."""
        return np.fromiter(map(frozenset(kinds).__contains__, self.kinds, strict=True), bool, len(self.kinds))

    def take(self, columns: Array) -> Self:
        """The features at these indices."""
        kept = columns.tolist()
        return type(self)(*(tuple(values[i] for i in kept) for values in (self.names, self.sources, self.kinds)))
