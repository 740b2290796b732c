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
from ssl_core.io import limits
from ssl_core.io.formats.objects import as_text
from ssl_core.io.names import column_names
from ssl_core.io.table import PARQUET, Block, Source

BLOCK_CELLS = 2_000_000
SUFFIXES = ("", ".parquet", ".parq", ".pq")


def open_parquet(path: Path) -> Source:
    parts = _parts(path) if path.is_dir() else {path: {}}
    with _explaining_damage():
        files = [pq.read_metadata(part) for part in parts]
        schemas = [file.schema.to_arrow_schema() for file in files]
        limits.check_shape(sum(file.num_rows for file in files), max(map(len, schemas)))
        size = sum(file.row_group(i).total_byte_size for file in files for i in range(file.num_row_groups))
        limits.check_bytes(size, sum(part.stat().st_size for part in parts))
        places = [_positions(schema) for schema in schemas]
    for part, positions in zip(parts, places, strict=True):
        if odd := positions.keys() ^ places[0].keys():
            raise InputError(f"{part.name} and the first part differ in the column {min(odd)!r}. Move it elsewhere.")
    types = {
        name: _common_type({schema.field(place[name]).type for schema, place in zip(schemas, places, strict=True)})
        for name in places[0]
    }
    keys = [key for key in dict.fromkeys(key for values in parts.values() for key in values) if key not in types]

    def blocks() -> Iterator[Block]:
        n_rows = 0
        for (part, values), positions in zip(parts.items(), places, strict=True):
            with _explaining_damage(), pq.ParquetFile(part, pre_buffer=False) as file:
                for batch in file.iter_batches(max(256, BLOCK_CELLS // max(1, len(types)))):
                    batch.validate(full=True)
                    columns = [_as_type(batch.column(positions[name]), kind) for name, kind in types.items()]
                    columns += [pa.repeat(pa.scalar(values.get(key), pa.string()), len(batch)) for key in keys]
                    yield Block(pa.table(columns, [*types, *keys]), n_rows + 1 + np.arange(len(batch)))
                    n_rows += len(batch)

    notes = [f"The folder's {len(parts)} parts are read in the order of their names."] * (len(parts) > 1)
    typed = schemas[0].names
    return Source(PARQUET, blocks, notes, {name: typed[i] for name, i in places[0].items()})


def _positions(schema: pa.Schema) -> dict[str, int]:
    """Each column's, by its name. The unnamed row numbers that pandas adds are no column."""
    return {
        name: i
        for i, (name, field) in enumerate(zip(column_names(schema.names), schema, strict=True))
        if not (name == "__index_level_0__" and pa.types.is_integer(field.type))
    }


def _common_type(types: set[pa.DataType]) -> pa.DataType:
    """Parts that were saved one by one may differ, as when only some have blanks among their integers."""
    if len(types) == 1:
        return types.pop()
    try:
        return pa.unify_schemas([pa.schema({"": kind}) for kind in types], promote_options="permissive").types[0]
    except pa.ArrowTypeError, pa.ArrowInvalid:
        return pa.string()


def _as_type(column: pa.Array, kind: pa.DataType) -> pa.Array:
    return column if column.type == kind else (as_text(column) if kind == pa.string() else column).cast(kind)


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


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"It is damaged, cut short or not Parquet ({error}). Save it again.") from error
