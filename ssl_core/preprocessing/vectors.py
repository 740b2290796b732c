"""Encode a column of vectors as a block of features, with its distances and angles kept."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ssl_core.errors import InputError
from ssl_core.io.cells import is_marker
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import FeatureKind
from ssl_core.utils.arrays import Array


def as_vector(cell: object) -> Array | None:
    """A list or an array of numbers, or one as JSON, Python, NumPy or PostgreSQL writes it. None for anything else."""
    try:
        if isinstance(cell, str):
            text = cell.strip()
            if text[:1] + text[-1:] not in ("[]", "()", "{}"):
                return None
            cell = text[1:-1].replace("null", "nan").replace("None", "nan").replace(",", " ").split()
        vector = np.asarray(cell, dtype=np.float64)
    except ValueError, TypeError:
        return None
    return vector if vector.ndim == 1 else None


@stored("vector_code")
@dataclass(frozen=True)
class VectorCode:
    """Centres the vectors, and divides all entries by one scale, which gives them a mean variance of 1."""

    kind: ClassVar[FeatureKind] = "vector"
    center: Array
    scale: float

    @classmethod
    def fit(cls, column: pd.Series) -> tuple[Self, Array]:
        block = _stack(column)
        center = np.nansum(block, axis=0) / np.maximum(np.isfinite(block).sum(axis=0), 1)
        code = cls(center, float(np.sqrt(np.nanmean((block - center) ** 2))) or 1.0)
        return code, code._scale(block)

    def names(self, source: str) -> list[str]:
        return [f"{source}[{i}]" for i in range(len(self.center))]

    def encode(self, column: pd.Series) -> Array:
        return self._scale(_stack(column, len(self.center)))

    def _scale(self, block: Array) -> Array:
        block -= self.center
        block /= self.scale
        return np.nan_to_num(block, copy=False)


def _stack(column: pd.Series, length: int | None = None) -> Array:
    """Rows by entries, with NaN for what is blank."""
    cells = column.tolist()
    vectors = {row: as_vector(cells[row]) for row in np.flatnonzero(~blank_vectors(column)).tolist()}
    length = length or next((len(vector) for vector in vectors.values() if vector is not None), 1)
    block = np.full((len(cells), length), np.nan)
    for row, vector in vectors.items():
        if vector is None or len(vector) != length:
            what = repr(str(cells[row])[:40]) if vector is None else f"one of {len(vector)}"
            raise InputError(
                f"Column {column.name!r} holds vectors of {length} numbers, but also {what}. Correct it or blank it."
            )
        block[row] = vector
    block[np.isinf(block)] = np.nan
    return block


def blank_vectors(column: pd.Series) -> Array:
    def is_empty(cell: object) -> bool:
        if isinstance(cell, str):
            return len(cell) < 20 and is_marker(cell.strip("[](){} "))
        return isinstance(cell, list | tuple | np.ndarray) and not len(cell)

    return column.isna().to_numpy() | np.fromiter(map(is_empty, column), bool, len(column))
