"""A study's output folder: its earlier files are replaced, nothing else is touched, and no file appears in part."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from flows.pipeline.out_folder import DEFAULT_PARENT, REPORT, check_out_folder
from ssl_core.errors import InputError
from ssl_core.registry import METHODS

RESULTS, MANIFEST, DIAGRAM = "results.csv", "study.json", "critical-difference.svg"
TABLES = ("errors", "errors-by-ratio", "twins", "ranks", "pairs")
EXPORTS = [DIAGRAM, *(f"{table}.{suffix}" for table in TABLES for suffix in ("csv", "tex"))]
NAMES = [RESULTS, REPORT, MANIFEST, *(f"{task}-{name}" for task in METHODS for name in EXPORTS)]


def default_folder(study_name: str) -> Path:
    return Path(DEFAULT_PARENT, "study-" + re.sub(r"[^\w-]+", "-", study_name)[:100])


def check_folder(folder: Path, inputs: list[Path]) -> None:
    ours = _earlier_files(folder)
    for file in inputs:
        check_out_folder(folder, [name for name in NAMES if name not in ours], file)
        if file.resolve() in [(folder / name).resolve() for name in ours]:
            raise InputError(f"The outputs would replace the input, {file}. Choose another --out.")


def write_files(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """The manifest goes first, so that a call that is cut off leaves no file that the next takes for the user's."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in _earlier_files(folder) - {MANIFEST, *files}:
        (folder / name).unlink(missing_ok=True)
    for name, text in {MANIFEST: json.dumps({"study_files": list(files)}, indent=2) + "\n", **files}.items():
        draft = folder / f".{name}.draft"
        draft.write_text(text, encoding="utf-8", newline="")
        draft.replace(folder / name)
    return [folder / name for name in files]


def _earlier_files(folder: Path) -> set[str]:
    try:
        return {MANIFEST, *json.loads((folder / MANIFEST).read_bytes())["study_files"]} & set(NAMES)
    except OSError, ValueError, KeyError, TypeError:
        return set()
