"""Encode numbers: keep the user's units, fill the blanks, and tame wild values."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, evenly_spaced

type Data = pd.DataFrame | sparse.csr_array

BLOCK_CELLS = 1 << 20
JOINED_ROWS = 64
SAMPLE_ROWS = 2048
WILD_GAP = 20.0
"""A value is wild if the gap that parts it from the rest is this many times as wide as all of the rest."""
WILD_SHARE = 0.05
"""More values than this beyond such a gap are a group of their own, and no mistake."""
MARGIN = 0.5
"""How far a new value may lie outside the training range, as a share of that range."""
LARGEST = 1e150
"""Beyond this a square overflows, so such a value counts as infinite, and so as missing."""


@dataclass(frozen=True)
class Survey:
    """For each of some columns of numbers: its finite range, and how many labelled and unlabelled rows fill it."""

    lowest: Array
    highest: Array
    n_labeled: Array
    n_unlabeled: Array

    @classmethod
    def of(cls, data: Data, columns: Array, labeled: Array) -> Self:
        lowest, highest = np.full(len(columns), np.inf), np.full(len(columns), -np.inf)
        blanks = np.zeros((2, len(columns)), dtype=np.int64)
        if sparse.issparse(data):
            block = data[:, columns]
            blank = ~(np.abs(block.data) < LARGEST)
            blank_rows = np.searchsorted(block.indptr, np.flatnonzero(blank), side="right") - 1
            np.add.at(blanks, (labeled[blank_rows].astype(int), block.indices[blank]), 1)
            has_zero = np.bincount(block.indices, minlength=len(columns)) < len(labeled)
            lowest[has_zero] = highest[has_zero] = 0.0
            np.minimum.at(lowest, block.indices[~blank], block.data[~blank])
            np.maximum.at(highest, block.indices[~blank], block.data[~blank])
        else:
            for rows, block in _blocks(data, columns):
                low, high = _extremes(block)
                if len(holed := np.flatnonzero(~((low > -LARGEST) & (high < LARGEST)))):
                    part = block[:, holed]
                    blank = ~(np.abs(part) < LARGEST)
                    blanks[:, holed] += blank[~labeled[rows]].sum(axis=0), blank[labeled[rows]].sum(axis=0)
                    low[holed] = np.where(blank, np.inf, part).min(axis=0)
                    high[holed] = np.where(blank, -np.inf, part).max(axis=0)
                lowest, highest = np.minimum(lowest, low), np.maximum(highest, high)
        return cls(lowest, highest, labeled.sum() - blanks[1], (~labeled).sum() - blanks[0])


@stored("number_code")
@dataclass(frozen=True)
class NumberCode:
    """Each array has an entry for each column.

    Attributes
    ----------
    fill : the median, which stands in for a blank or wild value.
    low, high : values are clipped to these.
    wild_low, wild_high : a value beyond these says nothing about its row, and counts as blank.
    """

    fill: Array
    low: Array
    high: Array
    wild_low: Array
    wild_high: Array

    @classmethod
    def fit(cls, data: Data, columns: Array, lowest: Array, highest: Array) -> Self:
        bottom, fill, top = _deciles(data, columns)
        spread = top > bottom  # a mostly constant column gives no scale to call a value wild by
        lowest, highest = lowest.copy(), highest.copy()
        for i in np.flatnonzero(spread & (np.maximum(highest - top, bottom - lowest) > WILD_GAP * (top - bottom))):
            values = _dense(data, slice(None), columns[i : i + 1]).ravel()
            values = values[np.abs(values) < LARGEST]
            lowest[i], highest[i] = -_last_tame(-values, -top[i], -bottom[i]), _last_tame(values, bottom[i], top[i])
        width = highest - lowest
        margin, gap = MARGIN * width, np.where(spread, WILD_GAP * width, np.inf)
        wild_low, wild_high = np.maximum(lowest - gap, -LARGEST), np.minimum(highest + gap, LARGEST)
        return cls(np.clip(fill, lowest, highest), lowest - margin, highest + margin, wild_low, wild_high)

    def write(self, data: pd.DataFrame, columns: Array, out: Array) -> None:
        """Encode `columns` into `out`, a block at a time, so that no second copy of the table is made."""
        for rows, block in _blocks(data, columns):
            out[rows] = block
            low, high = _extremes(block)
            if len(odd := np.flatnonzero(~((low >= self.low) & (high <= self.high)))):
                out[rows, odd] = self._tame(block[:, odd], odd)

    def encode_sparse(self, data: sparse.csr_array, columns: Array) -> sparse.csr_array:
        matrix = data[:, columns]
        matrix.data = self._tame(matrix.data, matrix.indices)
        zero = self._tame(np.zeros(len(columns)), np.arange(len(columns)))
        if zero.any():  # such a column was full in training, so filling it in now costs little
            stored = sparse.csr_array((zero[matrix.indices], matrix.indices, matrix.indptr), matrix.shape)
            matrix = matrix + (sparse.csr_array(np.ones((matrix.shape[0], 1))) @ sparse.csr_array(zero[None]) - stored)
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return matrix

    def _tame(self, values: Array, columns: Array) -> Array:
        sound = (values >= self.wild_low[columns]) & (values <= self.wild_high[columns])
        return np.where(sound, np.clip(values, self.low[columns], self.high[columns]), self.fill[columns])


def _extremes(block: Array) -> tuple[Array, Array]:
    """Each column's. NumPy is slow over short rows, so they are joined into long ones first."""
    if not block.flags.c_contiguous or len(block) % JOINED_ROWS:
        return block.min(axis=0), block.max(axis=0)
    joined, shape = block.reshape(-1, JOINED_ROWS * block.shape[1]), (JOINED_ROWS, -1)
    return joined.min(axis=0).reshape(shape).min(axis=0), joined.max(axis=0).reshape(shape).max(axis=0)


def _last_tame(values: Array, bottom: float, top: float) -> float:
    """The largest value before a wild gap. An honest heavy tail thins out by degrees, and has no such gap."""
    tail = np.sort(values[values >= top])[-2 - int(WILD_SHARE * len(values)) :]
    gaps = np.flatnonzero(np.diff(tail) > WILD_GAP * (tail[:-1] - bottom))
    return tail[gaps[0] if len(gaps) else -1]


def _deciles(data: Data, columns: Array) -> Array:
    """The first, fifth and ninth deciles of each column, from a sample of rows."""
    rows = evenly_spaced(data.shape[0], SAMPLE_ROWS)
    busy = np.arange(len(columns))
    if sparse.issparse(data):  # in the other columns all three are zero
        busy = np.flatnonzero(np.bincount(data[rows].indices, minlength=data.shape[1])[columns] > len(rows) // 20)
    sample = _dense(data, rows, columns[busy]).T
    finite = np.abs(sample) < LARGEST
    sample = np.sort(np.where(finite, sample, np.nan), axis=1)
    last = np.maximum(finite.sum(axis=1) - 1, 0)
    ranks = [last - last * 9 // 10, last // 2, (last + 1) // 2, last * 9 // 10]
    bottom, below, above, top = np.nan_to_num(sample[np.arange(len(busy)), ranks])
    deciles = np.zeros((3, len(columns)))
    deciles[:, busy] = bottom, (below + above) / 2, top
    return deciles


def _blocks(data: pd.DataFrame, columns: Array) -> Iterator[tuple[slice, Array]]:
    step = JOINED_ROWS * max(4, BLOCK_CELLS // JOINED_ROWS // max(1, len(columns)))
    for start in range(0, len(data) if len(columns) else 0, step):
        rows = slice(start, start + step)
        yield rows, _dense(data, rows, columns)


def _dense(data: Data, rows: slice | Array, columns: Array) -> Array:
    if sparse.issparse(data):
        return data[rows][:, columns].toarray()
    part = data.iloc[rows]
    if not np.array_equal(columns, np.arange(data.shape[1])):
        part = part.take(columns, axis=1)
    return part.to_numpy(dtype=np.float64)
