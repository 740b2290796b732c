"""Look at a column of text as the bytes that Arrow keeps. That is many times faster than a call for each cell."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from ssl_core.utils.arrays import Array

type Cells = pa.Array
"""A column of text, with null for a blank."""


def bytes_and_bounds(cells: Cells) -> tuple[Array, Array]:
    """The text, and where in it each cell starts and the last one ends."""
    _, offsets, text = cells.buffers()
    if not len(cells) or text is None or not text.size:
        return np.zeros(1, np.uint8), np.zeros(len(cells) + 1, np.int32)
    width = np.int32 if cells.type == pa.string() else np.int64
    return np.frombuffer(text, np.uint8), np.frombuffer(offsets, width, cells.offset + len(cells) + 1)[cells.offset :]


def content(cells: Cells) -> bytes:
    """All the cells' text in a row. It may hold that of cells that have since become null."""
    text, bounds = bytes_and_bounds(cells)
    return text[bounds[0] : bounds[-1]].tobytes()


def byte_at(cells: Cells, position: int) -> Array:
    """Each cell's byte at a position from its start, or if negative from its end. 0 if it is null or too short."""
    text, bounds = bytes_and_bounds(cells)
    found = text.take(np.add(bounds[1:] if position < 0 else bounds[:-1], position, dtype=np.intp), mode="clip")
    found *= np.diff(bounds) > max(position, -position - 1)
    return found * np.asarray(cells.is_valid()) if cells.null_count else found


def is_digit(found: Array) -> Array:
    return (found >= ord("0")) & (found <= ord("9"))


def keep_only(cells: Cells, kept: Array) -> Cells:
    """The same cells, with null where not `kept`. The text is not copied."""
    valid = np.packbits(np.concatenate([np.zeros(cells.offset, bool), kept]), bitorder="little")
    return pa.Array.from_buffers(cells.type, len(cells), [pa.py_buffer(valid), *cells.buffers()[1:]], -1, cells.offset)


def plain_numbers(cells: Cells, decimal: str) -> Array | None:
    """The cells as floats, if each is null or is a number as a program would write it."""
    if decimal == ",":
        text, bounds = bytes_and_bounds(cells)
        text = text[: bounds[-1]]
        if (text[bounds[0] :] == ord(".")).any():
            return None
        pointed = (text == ord(",")).view(np.uint8)
        pointed *= ord(".") - ord(",")
        pointed += text
        buffers = [*cells.buffers()[:2], pa.py_buffer(pointed)]
        cells = pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)
    with suppress(pa.ArrowInvalid):
        cells[:500].cast(pa.float64())  # a cast does not stop at its first failure, and failures are slow
        return as_floats(cells.cast(pa.float64()))
    return None


def as_floats(numbers: pa.DoubleArray) -> Array:
    """A column that nothing else uses, as an array that may be written to, with NaN for null."""
    if not len(numbers):
        return np.zeros(0)
    values = np.frombuffer(numbers.buffers()[1], np.float64, len(numbers), 8 * numbers.offset)
    if numbers.null_count:
        values[np.asarray(numbers.is_null())] = np.nan
    return values
