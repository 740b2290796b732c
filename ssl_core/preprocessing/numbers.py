"""Encode numbers: keep the user's units, fill the blanks, and tame wild values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from ssl_core.persistence.tags import stored
from ssl_core.preprocessing import units
from ssl_core.preprocessing.missing_codes import is_new_code
from ssl_core.utils.arrays import Array, evenly_spaced

type Data = pd.DataFrame | sparse.csr_array

BLOCK_CELLS = 1 << 20
JOINED_ROWS = 64
SAMPLE_ROWS = 2048
UNIT_ROWS = 256
WILD_GAP = 20.0
"""A value is wild if the gap that parts it from the rest is this many times as wide as all of the rest."""
WILD_SHARE = 0.05
"""More values than this beyond such a gap are a group of their own, and no mistake."""
SLIP_GAP, SLIP_SHARE = 3.0, 0.01
"""The same two where the rest has short tails, which make a slipped decimal point plain to see."""
COUNTER_REACH = 1000.0
LARGEST = 1e150
"""Beyond this a square overflows, so such a value counts as infinite, and so as missing."""


@dataclass(frozen=True)
class Survey:
    """For each of some columns of numbers: its finite range, and its blanks in unlabelled and labelled rows."""

    lowest: Array
    highest: Array
    blanks: Array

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
        return cls(lowest, highest, blanks)


@stored("number_code")
@dataclass(frozen=True)
class NumberCode:
    """Each array has a column for each column of numbers. A pair of bounds is two rows, the lower one first.

    Attributes
    ----------
    deciles : the first, fifth and ninth. The median stands in for a blank.
    ends : the range of the training values that are not wild.
    tame : a value beyond these bounds is wild, and becomes the nearer of `ends`: large, but with no great leverage.
    valid : a value beyond these bounds counts as blank.
    codes : the values that stood for "missing" in training, padded with NaN.
    counts : whether it is whole numbers that go up with the rows, so that new rows are expected far beyond them.
    """

    deciles: Array
    ends: Array
    tame: Array
    valid: Array
    codes: Array
    counts: Array

    @classmethod
    def fit(
        cls, data: Data, columns: Array, lowest: Array, highest: Array, codes: Mapping[int, Array] = frozendict()
    ) -> Self:
        """`codes` are by position in `data`, where they are blank already."""
        deciles = _deciles(data, columns)
        bottom, _, top = deciles
        ends = np.array([lowest, highest])
        spread = top > bottom  # a mostly constant column gives no scale to call a value wild by
        nearest_wild = np.full_like(ends, np.inf)
        for i in np.flatnonzero(spread & (np.maximum(highest - top, bottom - lowest) > SLIP_GAP * (top - bottom))):
            values = dense_cells(data, slice(None), columns[i : i + 1]).ravel()
            values = values[np.abs(values) < LARGEST]
            for side, sign in enumerate((-1, 1)):
                last, nearest_wild[side, i] = _last_tame(sign * values, *sorted(sign * deciles[::2, i]))
                ends[side, i] = sign * last
        counts = np.zeros(len(columns), dtype=bool) if sparse.issparse(data) else _count_up(data, columns) & spread
        reach = np.minimum(np.where(counts, COUNTER_REACH, WILD_GAP) * (ends[1] - ends[0]), 0.99 * nearest_wild)
        padded = np.full((max(map(len, codes.values()), default=0), len(columns)), np.nan)
        for i in np.flatnonzero(np.isin(columns, list(codes))):
            padded[: len(codes[columns[i]]), i] = codes[columns[i]]
        signs = np.array([[-1.0], [1.0]])
        valid = np.tile(signs * LARGEST, len(columns))
        return cls(np.clip(deciles, *ends), ends, ends + signs * reach, valid, padded, counts)

    @property
    def fill(self) -> Array:
        return self.deciles[1]

    def write(self, data: pd.DataFrame, columns: Array, out: Array) -> None:
        """Encode `columns` into `out`, a block at a time, so that no second copy of the table is made."""
        for rows, block in _blocks(data, columns):
            out[rows] = block
            if len(odd := self._leave_their_range(block)):
                out[rows, odd] = self._tame(block[:, odd], odd)

    def odd_cells(self, data: Data, columns: Array) -> Iterator[tuple[int, Array, Array]]:
        """For each of `columns` that may have any: its index among them, its blank rows, and its wild rows."""
        if sparse.issparse(data):
            block = data[:, columns]
            odd = np.unique(block.indices[self._tame(block.data, block.indices) != block.data])
        else:
            odd = np.unique([i for _, block in _blocks(data, columns) for i in self._leave_their_range(block)])
        for i in odd.tolist():
            values = dense_cells(data, slice(None), columns[i : i + 1]).ravel()
            blank = self.are_blank(values, i)
            yield i, blank, ~blank & ((values < self.tame[0, i]) | (values > self.tame[1, i]))

    def are_blank(self, values: Array, columns: Array | int) -> Array:
        """`columns` gives the column of each value, by broadcasting."""
        blank = ~((values >= self.valid[0, columns]) & (values <= self.valid[1, columns]))
        for code in self.codes:
            blank |= values == code[columns]
        return blank | (is_new_code(values, *self.ends[:, columns]) & ~(self.counts[columns] & (values > 0)))

    def in_other_units(self, data: pd.DataFrame, columns: Array) -> Array:
        """Which of `columns`, taken as a whole, are not on the scale that they had in training."""
        sample = dense_cells(data, evenly_spaced(len(data), UNIT_ROWS), columns)
        sample = np.where(self.are_blank(sample, np.arange(len(columns))), np.nan, sample)
        new, n_filled = _sample_deciles(sample)
        continues = (
            self.counts & ~(sample > np.floor(sample)).any(axis=0) & (new[1] <= self.tame[1]) & (new[1] >= self.tame[0])
        )
        judged = (self.deciles[2] > self.deciles[0]) & ~continues & (n_filled >= units.FEWEST_ROWS)
        other = judged & units.far_outside(new, *self.ends)
        judged &= n_filled >= units.FEWEST_ROWS_TO_COMPARE
        other[judged] |= units.in_other_units(new[:, judged], self.deciles[:, judged], *self.ends[:, judged])
        return other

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

    def _leave_their_range(self, block: Array) -> Array:
        low, high = _extremes(block)
        return np.flatnonzero(~((low >= self.ends[0]) & (high <= self.ends[1])))

    def _tame(self, values: Array, columns: Array) -> Array:
        wild = (values < self.tame[0, columns]) | (values > self.tame[1, columns])
        tamed = np.where(wild, np.clip(values, *self.ends[:, columns]), values)
        return np.where(self.are_blank(values, columns), self.fill[columns], tamed)


def _extremes(block: Array) -> tuple[Array, Array]:
    """Each column's. NumPy is slow over short rows, so they are joined into long ones first."""
    if not block.flags.c_contiguous or len(block) % JOINED_ROWS:
        return block.min(axis=0), block.max(axis=0)
    joined, shape = block.reshape(-1, JOINED_ROWS * block.shape[1]), (JOINED_ROWS, -1)
    return joined.min(axis=0).reshape(shape).min(axis=0), joined.max(axis=0).reshape(shape).max(axis=0)


def _last_tame(values: Array, bottom: float, top: float) -> tuple[float, float]:
    """The largest value before a wild gap, and the gap. An honest heavy tail thins out by degrees, and has none."""
    tail = np.sort(values[values >= top])[-2 - int(WILD_SHARE * len(values)) :]
    gaps, widths = np.diff(tail), tail[:-1] - bottom
    lone = np.arange(len(gaps), 0, -1) <= max(1, SLIP_SHARE * len(values))
    wild = np.flatnonzero(gaps > np.where(lone & (widths < 2.5 * (top - bottom)), SLIP_GAP, WILD_GAP) * widths)
    return (tail[wild[0]], gaps[wild[0]]) if len(wild) else (tail[-1], np.inf)


def _count_up(data: pd.DataFrame, columns: Array) -> Array:
    sample = dense_cells(data, evenly_spaced(len(data), UNIT_ROWS), columns)
    return (sample == np.round(sample)).all(axis=0) & (sample[1:] >= sample[:-1]).all(axis=0)


def _deciles(data: Data, columns: Array) -> Array:
    """The first, fifth and ninth deciles of each column, from a sample of rows."""
    rows = evenly_spaced(data.shape[0], SAMPLE_ROWS)
    busy = np.arange(len(columns))
    if sparse.issparse(data):  # in the other columns all three are zero
        busy = np.flatnonzero(np.bincount(data[rows].indices, minlength=data.shape[1])[columns] > len(rows) // 20)
    deciles = np.zeros((3, len(columns)))
    deciles[:, busy] = _sample_deciles(dense_cells(data, rows, columns[busy]))[0]
    return deciles


def _sample_deciles(sample: Array) -> tuple[Array, Array]:
    """Those deciles, and how many cells each column fills. `np.nanquantile` would loop over the columns."""
    finite = np.abs(sample.T) < LARGEST
    ordered, n_filled = np.sort(np.where(finite, sample.T, np.nan), axis=1), finite.sum(axis=1)
    last = np.maximum(n_filled - 1, 0)
    ranks = [last - last * 9 // 10, last // 2, (last + 1) // 2, last * 9 // 10]
    bottom, below, above, top = np.nan_to_num(ordered[np.arange(len(ordered)), ranks])
    return np.array([bottom, (below + above) / 2, top]), n_filled


def _blocks(data: pd.DataFrame, columns: Array) -> Iterator[tuple[slice, Array]]:
    step = JOINED_ROWS * max(4, BLOCK_CELLS // JOINED_ROWS // max(1, len(columns)))
    for start in range(0, len(data) if len(columns) else 0, step):
        rows = slice(start, start + step)
        yield rows, dense_cells(data, rows, columns)


def dense_cells(data: Data, rows: slice | Array, columns: Array) -> Array:
    if sparse.issparse(data):
        return data[rows][:, columns].toarray()
    part = data.iloc[rows]
    if not np.array_equal(columns, np.arange(data.shape[1])):
        part = part.take(columns, axis=1)
    return part.to_numpy(dtype=np.float64)


def with_blanks(data: Data, columns: Array, cells: Array) -> Data:
    """A copy of `data` that is blank where `cells`, rows by `columns`, is set."""
    if sparse.issparse(data):
        rows, indices = np.nonzero(cells)
        return data + sparse.csr_array((np.full(len(rows), np.nan), (rows, columns[indices])), data.shape)
    data = data.copy(deep=False)
    for position, blank in zip(columns, cells.T, strict=True):
        data.isetitem(position, data.iloc[:, position].mask(blank))
    return data
