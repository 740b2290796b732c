"""A Parquet file, or a folder of parts."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ssl_core.errors import InputError
from ssl_core.tables import limits
from ssl_core.tables.names import column_names
from ssl_core.tables.table import Block, Source

BLOCK_CELLS = 2_000_000


def open_parquet(path: Path) -> Source:
    parts = _parts(path) if path.is_dir() else {path: {}}
    with _explaining_damage():
        files = [pq.read_metadata(part) for part in parts]
        schemas = [file.schema.to_arrow_schema() for file in files]
        limits.check_shape(sum(file.num_rows for file in files), max(map(len, schemas)))
        size = sum(file.row_group(i).total_byte_size for file in files for i in range(file.num_row_groups))
        limits.check_bytes(size, sum(part.stat().st_size for part in parts))
    for part, schema in zip(parts, schemas, strict=True):
        if odd := set(_names(schema)) ^ set(_names(schemas[0])):
            raise InputError(
                f"{part.name} and the first part differ in the column {min(odd)!r}. Keep one table a folder."
            )

    def blocks() -> Iterator[Block]:
        n_rows = 0
        for (part, keys), schema in zip(parts.items(), schemas, strict=True):
            with _explaining_damage(), pq.ParquetFile(part, pre_buffer=False) as file:
                for batch in file.iter_batches(max(256, BLOCK_CELLS // max(1, len(schema)))):
                    batch.validate(full=True)
                    names = _names(schema)
                    columns = {name: batch.column(i) for name, i in names.items()}
                    columns |= {
                        key: pa.repeat(pa.scalar(value, pa.string()), len(batch))
                        for key, value in keys.items()
                        if key not in names
                    }
                    yield Block(pa.table(columns), np.arange(n_rows, n_rows + len(batch)) + 1)
                    n_rows += len(batch)

    notes = [f"The folder's {len(parts)} parts are read in the order of their names."] * (len(parts) > 1)
    headings = {name: schemas[0].names[i] for name, i in _names(schemas[0]).items()}
    return Source("Parquet", blocks, notes, headings)


def _names(schema: pa.Schema) -> dict[str, int]:
    """Each column's position, by its name. The unnamed row numbers that pandas adds are no column."""
    return {
        name: i
        for i, (name, field) in enumerate(zip(column_names(schema.names), schema, strict=True))
        if not (name == "__index_level_0__" and pa.types.is_integer(field.type))
    }


def _parts(folder: Path) -> dict[Path, dict[str, str | None]]:
    """Each part, part-2 before part-10, with the columns that its folders' names hold, as in ``year=2024``."""
    parts: dict[Path, dict[str, str | None]] = {}
    for path in sorted(folder.rglob("*"), key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path))):
        steps = path.relative_to(folder).parts
        if (
            path.is_file()
            and path.suffix.lower() in ("", ".parquet", ".parq", ".pq")
            and all(s[0] not in "._" for s in steps)
        ):
            pairs = (map(unquote, step.split("=", 1)) for step in steps[:-1] if "=" in step)
            parts[path] = {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}
    if not parts:
        raise InputError("It is a folder with no Parquet parts in it. Name the table's own file.")
    return parts


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"It is damaged, cut short or not Parquet ({error}). Save it again.") from error
