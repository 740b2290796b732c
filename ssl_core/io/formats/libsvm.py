"""libsvm: a label, and then ``index:value`` for each feature that is not zero.

scikit-learn's reader would do, but for a second of imports, and for having no way to leave a label blank.
"""

import re
from array import array
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
lazy from scipy import sparse

from ssl_core.errors import InputError
from ssl_core.io import limits
from ssl_core.io.formats.text import Text
from ssl_core.io.table import Block, Format, Source

LABEL, FEATURE = "label", "feature_"
BLOCK_CELLS = 4_000_000
_LINE = re.compile(r"([^\s:;]+\s+)?(qid:\d+\s+)?(\d+:[-+.\deE]+(\s+|$))+")


def is_libsvm(lines: list[str]) -> bool:
    rows = [row for line in lines if (row := line.partition("#")[0].strip()[:2000].rstrip("-+.eE:"))]
    n_matching = sum(bool(_LINE.match(row)) and "," not in row[20:] for row in rows)
    return (
        bool(rows) and n_matching > len(rows) / 2 and bool(_LINE.match(rows[0]) or re.fullmatch(r"[-+.\d]+", rows[0]))
    )


def open_libsvm(text: Text) -> Source:
    labels, numbers, matrix = _parse(text)
    first = 0 if (matrix.indices == 0).any() else 1
    names = [LABEL, *(f"{FEATURE}{index}" for index in range(first, matrix.shape[1]))]

    def blocks() -> Iterator[Block]:
        step = max(256, BLOCK_CELLS // matrix.shape[1])
        for start in range(0, len(labels), step):
            rows = slice(start, start + step)
            features = matrix[rows].toarray(order="F").T[first:]
            yield Block(pa.table([pa.array(labels[rows], pa.string()), *features], names), np.array(numbers[rows]))

    notes = [f"Features are named by their index, from {first}. One that a row leaves out is 0."]
    if _marks_unlabeled_with_zero(labels):
        labels[:] = [label if label and label.strip("+-0.") else None for label in labels]
        notes.append("Beside +1 and -1, the label 0 marks an unlabelled row. If it is a class, number them 1, 2, 3.")
    return Source(blocks, notes, format=Format.LIBSVM, usual_decimal=".", target=LABEL, zero_if_absent=FEATURE)


def _marks_unlabeled_with_zero(labels: list[str | None]) -> bool:
    """As SVMlight does. A file that leaves labels blank has no need to."""
    with suppress(TypeError, ValueError):
        return set(map(float, set(labels))) == {-1, 0, 1}  # type: ignore[arg-type]
    return False


def _parse(text: Text) -> tuple[list[str | None], list[int], sparse.csr_array]:
    labels, numbers, indices, values, starts = [], [], array("q"), array("d"), [0]
    for number, line in enumerate(text.lines(), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        labels.append(None if ":" in words[0] else words.pop(0))
        try:
            pairs = {int(index): float(value) for index, value in (word.split(":") for word in words) if index != "qid"}
            if min(pairs, default=0) < 0 or len(pairs) < len(words) - ("qid:" in line):
                raise ValueError
            indices.extend(pairs)
        except (ValueError, OverflowError) as error:
            raise InputError(f"Line {number} is not libsvm: give a label, then index:value once a feature.") from error
        values.extend(pairs.values())
        numbers.append(number)
        starts.append(len(indices))
    width = max(indices, default=0) + 1
    limits.check_shape(len(labels), width, limits.MOST_SPARSE_CELLS)
    return labels, numbers, sparse.csr_array((values, indices, starts), (len(labels), width))
