"""A frame that the caller holds. Every row of it is data, so that answers can go back beside them."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ssl_core.io.formats.objects import as_column, is_vectors
from ssl_core.io.frames import any_frame
from ssl_core.io.names import column_names, heading_of
from ssl_core.io.table import Block, Format, Source


def open_frame(frame: Any) -> Source:
    rows = np.arange(len(frame))
    if isinstance(frame, pd.DataFrame):
        headings, columns = list(map(heading_of, frame.columns)), [_as_arrow(column) for _, column in frame.items()]
        rows = frame.index.to_numpy() if frame.index.dtype.kind in "iu" else rows
    else:
        table = any_frame(frame).to_arrow()
        headings, columns = table.column_names, table.columns
    names = column_names(headings)
    block = Block(pa.table(columns, names), rows)
    categories = tuple(field.name for field in block.cells.schema if pa.types.is_dictionary(field.type))
    headed = dict(zip(names, headings, strict=True))
    return Source(lambda: iter([block]), [], headed, ".", format=Format.FRAME, categories=categories)


def _as_arrow(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    with suppress(pa.ArrowException, TypeError, OverflowError):  # cells of several types
        cells = pa.array(column, from_pandas=True)
        if not isinstance(cells.type, pa.BaseExtensionType) and (column.dtype != object or is_vectors(cells.type)):
            return cells
    values = column.astype(object).where(column.notna(), None)
    return as_column([value.tolist() if isinstance(value, np.generic | np.ndarray) else value for value in values])
