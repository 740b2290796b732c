"""Save a table as it was read, so that a run can resume when its files or its database have changed."""

import json
import os
import zipfile
from dataclasses import asdict, fields

import numpy as np
import pyarrow as pa

from ssl_core.errors import InputError
from ssl_core.io.formats import explaining_damage
from ssl_core.io.table import Block, CsvStyle, Format, Sheet, Table

VERSION = 1
_NOT_JSON = ("frame", "blocks", "original", "files", "style", "sheet")


def save_table(table: Table, path: str | os.PathLike[str]) -> None:
    """As Arrow and JSON in a zip archive, so loading it runs no code. The caller's own frame is not kept."""
    about = {field.name: getattr(table, field.name) for field in fields(table) if field.name not in _NOT_JSON}
    places = {"row": table.rows} | ({} if table.files is None else {"file": table.files})
    with zipfile.ZipFile(path, "w") as archive:
        parts = {"frame": pa.Table.from_pandas(table.frame, preserve_index=False), "places": pa.table(places)}
        for name, part in (parts | {f"block-{i}": block.cells for i, block in enumerate(table.blocks)}).items():
            options = pa.ipc.IpcWriteOptions(compression="zstd")
            with (
                archive.open(name, "w", force_zip64=True) as file,
                pa.ipc.new_stream(file, part.schema, options=options) as writer,
            ):
                writer.write_table(part)
        if table.sheet:
            archive.writestr("workbook", table.sheet.workbook)
        contents = {
            "version": VERSION,
            "table": about,
            "n_blocks": len(table.blocks),
            "attrs": table.frame.attrs,
            "style": table.style and asdict(table.style),
            "sheet": table.sheet and [table.sheet.name, table.sheet.header_row, table.sheet.columns],
        }
        archive.writestr("contents.json", json.dumps(contents))


def load_table(path: str | os.PathLike[str]) -> Table:
    with explaining_damage("a saved table"), zipfile.ZipFile(path) as archive:
        contents = json.loads(archive.read("contents.json"), object_hook=_with_tuples)
        if contents["version"] != VERSION:
            raise InputError("The table was saved by a newer version. Upgrade fewlabel.")
        names = ["frame", "places", *(f"block-{i}" for i in range(contents["n_blocks"]))]
        values, places, *typed = (pa.ipc.open_stream(archive.read(name)).read_all() for name in names)
        frame = values.to_pandas()
        frame.attrs = contents["attrs"]
        rows = np.split(np.asarray(places["row"]), np.cumsum(list(map(len, typed)))[:-1])
        sheet = contents["sheet"]
        return Table(
            frame,
            tuple(map(Block, typed, rows, strict=True)),
            files=np.asarray(places["file"]) if "file" in places.column_names else None,
            style=contents["style"] and CsvStyle(**contents["style"]),
            sheet=sheet and Sheet(archive.read("workbook"), sheet[0], sheet[1], tuple(sheet[2])),
            **contents["table"] | {"format": Format(contents["table"]["format"])},
        )


def _with_tuples(record: dict[str, object]) -> dict[str, object]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in record.items()}
