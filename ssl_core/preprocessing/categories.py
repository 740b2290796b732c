"""Encode a category as indicators, whatever dtype its levels arrive in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ssl_core.io.cells import BLANKS
from ssl_core.io.names import fold
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import FeatureKind
from ssl_core.utils.arrays import Array

MOST_LEVELS = 50
TRUTHS = dict.fromkeys(("1", "true", "t", "yes", "y"), "1") | dict.fromkeys(("0", "false", "f", "no", "n"), "0")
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


def blank_levels(column: pd.Series) -> Array:
    codes, values = distinct_values(column)
    return np.array([str(value)[:20].strip().lower() in BLANKS for value in values])[codes]


@stored("category_code")
@dataclass(frozen=True)
class CategoryCode:
    """An indicator for each common level, blank included. A rare level has none set, and an unseen one is as a blank.

    Attributes
    ----------
    keys, spellings : of the levels that have an indicator.
    others : the keys of the other levels. None if they were not recorded.
    binary : whether all levels say yes or no, so that any way to say so will do.
    shares : of the levels. If no training row was blank, a blank is encoded as these: the average over the levels.
    """

    kind: ClassVar[FeatureKind] = "indicator"
    keys: tuple[str, ...]
    spellings: tuple[str, ...]
    fold_case: bool
    others: tuple[str, ...] | None = None
    binary: bool = False
    shares: Array | None = None

    @classmethod
    def fit(cls, column: pd.Series) -> tuple[Self, Array]:
        codes, values = distinct_values(column)
        binary = all(level_key(value) in ("", *TRUTHS) for value in values)
        code = cls((), (), case_is_noise(values), binary=binary)
        merged, keys = pd.factorize(np.array(code._keys(values), dtype=object))
        counts = np.bincount(merged[codes], minlength=len(keys))
        # Ties go by first appearance, so renaming the levels changes nothing.
        levels = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        levels = levels[1:] if len(levels) <= 2 else levels[:MOST_LEVELS]  # of two levels, one says it all
        first = np.unique(merged, return_index=True)[1]
        spellings = tuple(str(values[first[level]]).strip() if keys[level] else "(blank)" for level in levels)
        code = replace(code, keys=tuple(keys[levels]), spellings=spellings, others=tuple(np.delete(keys, levels)))
        if not counts[keys == ""].any():
            code = replace(code, shares=counts[levels] / len(codes))
        return code, merged[codes, None] == levels

    def names(self, source: str) -> list[str]:
        return [f"{source}={spelling}" for spelling in self.spellings]

    def encode(self, column: pd.Series) -> Array:
        codes, values = distinct_values(column)
        keys = np.array(self._keys(values), dtype=object)
        keys[self._are_unseen(keys)] = ""
        indicators = pd.Index(self.keys, dtype=object).get_indexer(keys)[codes, None] == np.arange(len(self.keys))
        if self.shares is None or not (blank := (keys == "")[codes, None]).any():
            return indicators
        return np.where(blank, self.shares, indicators)

    def unseen(self, column: pd.Series) -> Array:
        """The rows whose level no training row had."""
        codes, values = distinct_values(column)
        return self._are_unseen(self._keys(values))[codes]

    def with_unit(self, column: pd.Series, unit: str) -> pd.Series:
        """Numbers as the levels, such as ``5 mg``, from which a reader took the unit that all new rows share."""

        def level(value: float) -> str:
            value *= 100 if unit == "%" else 1
            numbers = [n for n in (f"{value:.1f}", f"{value:.2f}") if np.isclose(float(n), value, 1e-9, 0)]
            forms = ("{0} {1}", "{0}{1}", "{1}{0}", "{1} {0}", "{0}")
            spellings = [form.format(number, unit) for form in forms for number in (f"{value:g}", *numbers)]
            return spellings[self._are_unseen(self._keys([*spellings])).argmin()]

        return column.map({value: level(value) for value in column.dropna().unique()})

    def _keys(self, values: list[object]) -> list[str]:
        keys = [level_key(value, self.fold_case) for value in values]
        return [TRUTHS.get(key.lower(), key) for key in keys] if self.binary else keys

    def _are_unseen(self, keys: Sequence[str] | Array) -> Array:
        seen = {"", *self.keys, *(keys if self.others is None else self.others)}
        return np.array([key not in seen for key in keys])
