"""How large a table may be. Each reader checks as early as its format allows."""

from ssl_core.errors import InputError

MOST_ROWS = 50_000_000
MOST_COLUMNS = 100_000
MOST_CELLS = 1_000_000_000
MOST_SPARSE_CELLS = 200_000_000
MOST_SHEET_CELLS = 50_000_000
"""These two are lower, because there a few bytes can name a cell far from all the others."""
MOST_BYTES = 8 << 30
MOST_ROW_BYTES = 4 << 20
MOST_DEPTH = 100
MOST_PACKING = 200
"""How many times its own size a file may unpack to, once that is past `SMALL_BYTES`. Real tables reach about 30."""
SMALL_BYTES = 256 << 20


def check_shape(n_rows: int, n_columns: int, most_cells: int = MOST_CELLS) -> None:
    for size, most, what in [
        (n_rows, MOST_ROWS, "rows"),
        (n_columns, MOST_COLUMNS, "columns"),
        (n_rows * n_columns, most_cells, "cells"),
    ]:
        if size > most:
            raise InputError(f"It has at least {size:,} {what}, and the limit is {most:,}. Keep only those you need.")


def check_bytes(unpacked: int, packed: int) -> None:
    if unpacked > MOST_BYTES:
        raise InputError(f"Its content is past the limit of {MOST_BYTES >> 30} GB. Split it, or save it as Parquet.")
    if unpacked > max(SMALL_BYTES, MOST_PACKING * packed):
        raise InputError(
            f"It unpacks to over {SMALL_BYTES >> 20} MB, and past the limit of {MOST_PACKING} times its own size. "
            "If it really is a table, save it as plain CSV."
        )
