"""Encode a category as indicators, whatever dtype its levels arrive in."""

import re
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ssl_core.io.cells import BLANKS
from ssl_core.io.names import fold
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import FeatureKind
from ssl_core.utils.arrays import Array

MOST_LEVELS = 50
_WHOLE = re.compile(r"([-+]?)0*(\d{1,40})(\.0*)?", re.ASCII)
_DECIMAL = re.compile(r"[-+]?\d*\.\d+", re.ASCII)


def level_key(value: object, fold_case: bool = True) -> str:
    """The same for ``1``, ``1.0``, ``"1"`` and ``True``, and for ``"Red "`` and ``"red"``. Empty for a blank."""
    text = " ".join(str(value).split())
    folded = fold(text)
    if whole := _WHOLE.fullmatch(text):
        return str(int(whole[1] + whole[2]))
    if _DECIMAL.fullmatch(text):
        return repr(float(text))
    if folded in BLANKS:
        return ""
    return {"true": "1", "false": "0"}.get(folded, folded if fold_case else text)


def distinct_values(column: pd.Series) -> tuple[Array, list[object]]:
    """Each row's position among the distinct values, in order of appearance. A missing value is the empty text."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # lists or dictionaries in the cells
        codes, values = pd.factorize(column.map(str, na_action="ignore"))
    return np.where(codes < 0, len(values), codes), [*values.tolist(), ""]


def case_is_noise(values: list[object]) -> bool:
    """False where letter case is all that tells the values apart, as in the genotypes AA, Aa and aa."""
    return len({level_key(value) for value in values[: 2 * MOST_LEVELS]} - {""}) > 1


@stored("category_code")
@dataclass(frozen=True)
class CategoryCode:
    """An indicator for each common level, blank included. A rare or unseen level has none set."""

    kind: ClassVar[FeatureKind] = "indicator"
    keys: tuple[str, ...]
    spellings: tuple[str, ...]
    fold_case: bool

    @classmethod
    def fit(cls, column: pd.Series) -> Self:
        codes, values = distinct_values(column)
        fold_case = case_is_noise(values)
        merged, keys = pd.factorize(np.array([level_key(value, fold_case) for value in values], dtype=object))
        counts = np.bincount(merged[codes], minlength=len(keys))
        # Ties go by first appearance, so renaming the levels changes nothing.
        levels = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        levels = levels[1:] if len(levels) <= 2 else levels[:MOST_LEVELS]  # of two levels, one says it all
        first = np.unique(merged, return_index=True)[1]
        spellings = (str(values[first[level]]).strip() if keys[level] else "(blank)" for level in levels)
        return cls(tuple(keys[levels]), tuple(spellings), fold_case)

    def names(self, source: str) -> list[str]:
        return [f"{source}={spelling}" for spelling in self.spellings]

    def encode(self, column: pd.Series) -> Array:
        codes, values = distinct_values(column)
        positions = {key: position for position, key in enumerate(self.keys)}
        levels = np.array([positions.get(level_key(value, self.fold_case), -1) for value in values])
        return levels[codes, None] == np.arange(len(self.keys))
