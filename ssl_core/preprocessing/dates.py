"""Encode a date as a trend, and as the cycles of which the training rows show at least one turn."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import FeatureKind
from ssl_core.preprocessing.numbers import WILD_GAP, NumberCode
from ssl_core.utils.arrays import Array

YEAR = 365.2425
LONGEST_TREND = 30 * YEAR
"""A date that is farther out than this, and than `WILD_GAP` times the training range, is a placeholder."""


@stored("date_code")
@dataclass(frozen=True)
class DateCode:
    """`parts` are the kept keys of `_parts`. `days` has the median, for blanks and for the likes of 9999-12-31."""

    kind: ClassVar[FeatureKind] = "number"
    parts: tuple[str, ...]
    days: NumberCode

    @classmethod
    def fit(cls, column: pd.Series) -> tuple[Self, Array]:
        days = column.dropna()
        tamer = NumberCode.fit(days.to_frame(), np.arange(1), np.array([days.min()]), np.array([days.max()]))
        lowest, highest = tamer.ends
        reach = np.maximum(WILD_GAP * (highest - lowest), LONGEST_TREND)
        tamer = replace(tamer, valid=np.array([lowest - reach, highest + reach]))
        days = days[days.between(*tamer.valid.ravel())]
        span = np.ptp(np.floor(days))
        wanted = ["year"] * bool(span) + ["season, sine", "season, cosine"] * bool(span >= 0.9 * YEAR)
        wanted += ["weekday"] * bool(span >= 14) + ["hour"]
        parts = _parts(days.to_numpy())
        code = cls(tuple(part for part in wanted if np.ptp(parts[part]) > 0), tamer)
        return code, code.encode(column)

    def names(self, source: str) -> list[str]:
        return [f"{source} ({part})" for part in self.parts]

    def encode(self, column: pd.Series) -> Array:
        days = column.to_numpy()
        parts = _parts(np.where(self.blank(column), self.days.fill, days))
        return np.array([parts[part] for part in self.parts]).reshape(-1, len(days)).T

    def blank(self, column: pd.Series) -> Array:
        return ~column.between(*self.days.valid.ravel()).to_numpy()


def _parts(days: Array) -> dict[str, Array]:
    """From days since 1970, which began on a Thursday."""
    years = days / YEAR
    return {
        "year": 1970 + years,
        "season, sine": np.sin(2 * np.pi * years),
        "season, cosine": np.cos(2 * np.pi * years),
        "weekday": (np.floor(days) + 3) % 7,
        "hour": np.round(days % 1 * 86_400, 3) / 3600,
    }
