"""A Parquet file, or a folder of parts."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ssl_core.errors import InputError
from ssl_core.io import limits
from ssl_core.io.formats import explaining_damage
from ssl_core.io.names import column_names
from ssl_core.io.table import Block, Format, Source

BLOCK_CELLS = 2_000_000
SUFFIXES = ("", ".parquet", ".parq", ".pq")
_ROW_NUMBERS = pa.field("__index_level_0__", pa.int64())
"""pandas adds these, and they are no column."""


def open_parquet(path: Path) -> Source:
    parts = _parts(path) if path.is_dir() else {path: {}}
    with explaining_damage("Parquet"):
        files = [pq.read_metadata(part) for part in parts]
        first, *others = schemas = [file.schema.to_arrow_schema() for file in files]
        limits.check_shape(sum(file.num_rows for file in files), len(first))
        size = sum(file.row_group(i).total_byte_size for file in files for i in range(file.num_row_groups))
        limits.check_bytes(size, sum(part.stat().st_size for part in parts))
        for part, schema in zip(parts, schemas, strict=True):
            if odd := (set(schema.names) ^ set(first.names)) - {_ROW_NUMBERS.name}:
                raise InputError(
                    f"{part.name} and the first part differ in the column {min(odd)!r}. Move it elsewhere."
                )

    def blocks() -> Iterator[Block]:
        n_rows = 0
        for part, keys in parts.items():
            with explaining_damage("Parquet"), pq.ParquetFile(part, pre_buffer=False) as file:
                for batch in file.iter_batches(max(256, BLOCK_CELLS // max(1, len(first)))):
                    batch.validate(full=True)
                    batch = batch.select([i for i, field in enumerate(batch.schema) if field != _ROW_NUMBERS])
                    columns = {key: pa.repeat(pa.scalar(value, pa.string()), len(batch)) for key, value in keys.items()}
                    own = dict(zip(column_names(batch.schema.names), batch.columns, strict=True))
                    yield Block(pa.table(own | columns | own), n_rows + 1 + np.arange(len(batch)))
                    n_rows += len(batch)

    notes = [f"The folder's {len(parts)} parts are read in the order of their names."] * (len(parts) > 1)
    headings = dict(zip(column_names(first.names), first.names, strict=True))
    return Source(blocks, notes, headings, format=Format.PARQUET, has_schema=all(other == first for other in others))


def _parts(folder: Path) -> dict[Path, dict[str, str | None]]:
    """Each part, part-2 before part-10, with the columns that its folders' names hold, as in ``year=2024``."""
    parts: dict[Path, dict[str, str | None]] = {}
    for path in sorted(folder.rglob("*"), key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path))):
        steps = path.relative_to(folder).parts
        if path.is_file() and path.suffix.lower() in SUFFIXES and all(step[0] not in "._" for step in steps):
            pairs = (map(unquote, step.split("=", 1)) for step in steps[:-1] if "=" in step)
            parts[path] = {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}
    if not parts:
        raise InputError("It is a folder with no Parquet parts in it. Name the table's own file.")
    return parts
