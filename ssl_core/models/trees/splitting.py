"""Compiled searches for the best cut of one feature within one node.

No node sorts its rows. Each row adds its sums to the bin of its rank and sets that rank's bit in a two-level
bitmap, and walking the set bits visits the node's distinct values in order. A search therefore costs time in
proportion to the node's rows, however many rows and features the table has.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from ssl_core.utils.arrays import Array

VARIANCE, DEVIATION, RANDOM = range(3)
"""How a node is cut: where variance falls most, where standard deviation falls most, or at random."""

CLEARLY_MORE = 1 + 1e-9
"""Gains closer than this are ties, so that rounding, and with it the target's unit, never picks a cut."""


def _count_trailing_zeros(_context: Any, _word: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(types.int64), emit


_lowest_bit: Any = intrinsic(_count_trailing_zeros)


@njit(inline="always")
def _deviation(weight: float, total: float, squares: float) -> float:
    """The standard deviation times the weight. What is left of an exact zero after rounding counts as zero."""
    scatter = weight * squares - total * total
    return np.sqrt(scatter) if scatter > 1e-12 * weight * squares else 0.0


@njit(inline="always")
def _variance_gain(left: Array, weight: float) -> float:
    """The fall in squared error. Targets are centred in the node, so the right side's sums mirror the left's."""
    squares = 0.0
    for column in range(1, len(left)):
        squares += left[column] * left[column]
    return squares * weight / (left[0] * (weight - left[0]))


@njit(inline="always")
def best_cut(
    ranks: Array,
    rows: Array,
    sums: Array,
    weight: float,
    scatter: float,
    rule: int,
    min_leaf: float,
    bins: Array,
    words: Array,
    groups: Array,
    left: Array,
) -> tuple[float, int, int]:
    """The gain of the best cut, and the ranks on either side of it.

    `sums` holds each row's weight and its weighted, centred targets; under `DEVIATION`, the weighted square too.
    `bins`, `words` and `groups` are scratch space that is all zero before and after.
    """
    width = len(left)
    for position in range(len(rows)):
        rank = np.uint64(ranks[rows[position]])
        bins[rank, 0] += sums[position, 0]
        bins[rank, 1] += sums[position, 1]
        for column in range(2, width):
            bins[rank, column] += sums[position, column]
        word = rank >> np.uint64(6)
        words[word] |= 1 << np.int64(rank & np.uint64(63))
        groups[word >> np.uint64(6)] |= 1 << np.int64(word & np.uint64(63))

    for column in range(width):
        left[column] = 0.0
    best, below, above, previous = 0.0, 0, 0, 0
    for group in range(len(groups)):
        group_bits, groups[group] = groups[group], 0
        while group_bits:
            word = np.uint64(64 * group + _lowest_bit(group_bits))
            group_bits &= group_bits - 1
            bits, words[word] = words[word], 0
            while bits:
                current = 64 * np.int64(word) + _lowest_bit(bits)
                bits &= bits - 1
                if min_leaf <= left[0] <= weight - min_leaf:
                    if rule == DEVIATION:
                        gain = np.sqrt(weight * scatter) - _deviation(left[0], left[1], left[2])
                        gain -= _deviation(weight - left[0], left[1], scatter - left[2])
                    else:
                        gain = _variance_gain(left, weight)
                    if gain > best * CLEARLY_MORE:
                        best, below, above = gain, previous, current
                rank = np.uint64(current)
                left[0] += bins[rank, 0]
                left[1] += bins[rank, 1]
                bins[rank, 0] = bins[rank, 1] = 0.0
                for column in range(2, width):
                    left[column] += bins[rank, column]
                    bins[rank, column] = 0.0
                previous = current
    return best, below, above


@njit(inline="always")
def random_cut(
    values: Array, rows: Array, sums: Array, weight: float, min_leaf: float, share: float, left: Array
) -> tuple[float, float]:
    """The gain and the threshold of the cut at this share of the way across the node's values."""
    low = high = values[rows[0]]
    for row in rows:
        low, high = min(low, values[row]), max(high, values[row])
    if low == high:
        return 0.0, low
    threshold = low + share * (high - low)
    for column in range(len(left)):
        total = 0.0
        for position in range(len(rows)):
            total += sums[position, column] * (values[rows[position]] <= threshold)
        left[column] = total
    return (_variance_gain(left, weight) if min_leaf <= left[0] <= weight - min_leaf else 0.0), threshold
