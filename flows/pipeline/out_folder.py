"""The output folder: an earlier output of ours is replaced, nothing else is touched, and no file appears in part."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flows.stores.home import lock
from ssl_core.errors import InputError

SUMMARY, PREDICTIONS, WORKBOOK, REPORT, MODEL = (
    "summary.json",
    "predictions.csv",
    "predictions.xlsx",
    "report.html",
    "model",
)
DEFAULT_PARENT = "fewlabel-runs"
OLD_OUTPUTS = ".fewlabel-replacing.json"


def output_names(from_workbook: bool) -> list[str]:
    return [PREDICTIONS, *[WORKBOOK] * from_workbook, REPORT, MODEL, SUMMARY]


def require_writable(folder: Path) -> None:
    """The folder need not exist yet, and is not created."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if nearest.is_file():
        raise InputError(f"{nearest} is a file, so the outputs cannot go to {folder}. Choose another --out.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"Cannot write to {nearest}: {error.strerror}. Choose another --out.") from None


def check_out_folder(folder: Path, names: list[str], data: Path) -> None:
    """Refuse a folder that cannot be written, or where these names would replace the input or someone's file."""
    require_writable(folder)
    if data.is_dir() and folder.resolve().is_relative_to(data.resolve()):
        raise InputError(f"{folder} is inside the input, and would become a part of it. Choose another --out.")
    ours = _earlier_outputs(folder)
    for name in {*names, *ours}:
        if data.resolve().is_relative_to((folder / name).resolve()):
            raise InputError(f"The outputs would replace the input, {data}. Choose another --out.")
        if name not in ours and os.path.lexists(folder / name):
            raise InputError(f"{folder / name} is not an output of fewlabel. Move it, or choose another --out.")


@contextmanager
def replacing(folder: Path, run_id: str) -> Iterator[Path]:
    """A draft folder to write in. Its content then moves into `folder`, and the summary marks it complete."""
    draft = folder / f".fewlabel-{run_id}"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
        with lock("outputs"):
            _move_in(draft, folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _move_in(draft: Path, folder: Path) -> None:
    new = sorted((path.name for path in draft.iterdir()), key=SUMMARY.__eq__)
    old = sorted(_earlier_outputs(folder), key=SUMMARY.__ne__)
    # While there is no summary, this list says which files are ours.
    (draft / OLD_OUTPUTS).write_text(json.dumps({"files": [*old, *new]}))
    (draft / OLD_OUTPUTS).replace(folder / OLD_OUTPUTS)
    for name in old:
        if os.path.lexists(folder / name):
            (folder / name).replace(draft / f"old-{name}")
    for name in new:
        (draft / name).replace(folder / name)
    (folder / OLD_OUTPUTS).unlink()


def _earlier_outputs(folder: Path) -> set[str]:
    for record in (OLD_OUTPUTS, SUMMARY):
        try:
            content = json.loads((folder / record).read_bytes())
            if record == OLD_OUTPUTS or {"run_id", "verdict", "format"} <= content.keys():
                return set(content["files"]) & set(output_names(from_workbook=True))
        except OSError, ValueError, KeyError, AttributeError, TypeError:
            continue
    return set()
