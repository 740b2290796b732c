"""One table from wherever the user keeps the data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ssl_core.errors import InputError
from ssl_core.io.formats.database import is_url
from ssl_core.io.joining import join_labels
from ssl_core.io.options import ReadOptions
from ssl_core.io.reading import check_sheet, load
from ssl_core.io.stacking import stack
from ssl_core.io.table import Format, Table


def open_data(
    data: Any,
    options: ReadOptions,
    *,
    query: str | None = None,
    labels: Any = None,
    id: Sequence[str] = (),
    targets: Sequence[str] = (),
) -> Table:
    """The table in a file, a database or a frame, or in a list of them, stacked by column name.

    Parameters
    ----------
    query : the SQL that gives a database's table.
    labels : a file or a frame whose columns are joined on, by the key in the columns `id`.
    targets : if `labels` shares columns with the data, those whose blanks it fills. By default, all.
    """
    parts = list(data) if isinstance(data, list | tuple) else [data]
    if not parts:
        raise InputError("There is no data. Give a file, a database or a frame.")
    if query is not None and not any(map(is_url, parts)):
        raise InputError("--query goes with a database's URL, such as sqlite:///lab.db. Leave it out for a file.")
    readers = [load(part, options, query) for part in parts]
    table = readers[0].table() if len(readers) == 1 else stack(readers)
    formats = [reader.source.format for reader in readers]
    if labels is not None:
        if is_url(labels):
            raise InputError("--labels takes a file. To take labels from a database, join them in --query.")
        sheet = None if Format.WORKBOOK in formats else options.sheet
        results = load(labels, replace(options, sheet=sheet, header=None, encoding=None)).table()
        table = join_labels(table, results, [id] if isinstance(id, str) else id, targets)
        formats.append(results.format)
    check_sheet(options, formats)
    return table
