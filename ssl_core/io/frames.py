"""Between pandas and the other kinds of frame that a caller may hold, such as polars and Arrow."""

from typing import Any

import pandas as pd
lazy import narwhals as nw
lazy import pyarrow as pa

from ssl_core.io.names import making_room


def is_frame(table: object) -> bool:
    """Whether this is a table with named columns. An array, a list or a single column is not."""
    if isinstance(table, pd.DataFrame):
        return True
    if not hasattr(type(table), "columns"):  # spares arrays and paths the import
        return False
    return isinstance(nw.from_native(table, pass_through=True), nw.DataFrame | nw.LazyFrame)


def any_frame(frame: Any) -> nw.DataFrame[Any]:
    """A frame of any kind behind one interface. A lazy one is computed."""
    wrapped = nw.from_native(frame)
    return wrapped.collect() if isinstance(wrapped, nw.LazyFrame) else wrapped


def as_pandas(frame: Any) -> pd.DataFrame:
    """The same names and cells. A list in a cell becomes an array, and a categorical stays one."""
    return frame if isinstance(frame, pd.DataFrame) else any_frame(frame).to_arrow().to_pandas(date_as_object=False)


def like(original: Any, frame: pd.DataFrame) -> Any:
    """`frame` as the kind of frame that `original` is, with null for a blank. If that is no frame, as it is."""
    if isinstance(original, pd.DataFrame) or not is_frame(original):
        return frame
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    return nw.from_arrow(table, backend=any_frame(nw.from_native(original).head(0)).implementation).to_native()


def with_columns(frame: Any, added: pd.DataFrame) -> Any:
    """A frame of any kind with further columns, matched by position. One of its own gives way to a new one's name."""
    if isinstance(frame, pd.DataFrame):
        renamed = frame.set_axis(making_room(frame.columns, added.columns), axis=1)
        return pd.concat([renamed, added.set_axis(frame.index)], axis=1)
    own = any_frame(frame)
    own = own.rename(dict(zip(own.columns, making_room(own.columns, added.columns), strict=True)))
    return own.with_columns(*any_frame(like(frame, added)).iter_columns()).to_native()
