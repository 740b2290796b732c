"""A study's output folder: its earlier files are replaced, nothing else is touched, and no file appears in part."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from flows.pipeline.out_folder import DEFAULT_PARENT, REPORT, check_out_folder
from ssl_core.errors import InputError
from ssl_core.registry import METHODS

RESULTS, MANIFEST = "results.csv", "study.json"
TABLES = r"(scores-\w+|errors|ranks|pairs|(errors|ranks|pairs)-by-ratio|twins|wins|datasets)\.(csv|tex)"
FIGURES = r"(critical-difference(-[\d.e-]+)?|error-by-ratio(-\d[\w-]*)?)\.(svg|pdf)"
OUR_NAMES = re.compile(
    rf"{RESULTS}|{REPORT}|{MANIFEST}|({'|'.join(METHODS)})-({TABLES}|{FIGURES}|methods\.(txt|tex))", re.IGNORECASE
)


def default_folder(study_name: str) -> Path:
    return Path(DEFAULT_PARENT, "study-" + re.sub(r"[^\w-]+", "-", study_name)[:100])


def check_folder(folder: Path, inputs: list[Path]) -> None:
    ours = _earlier_files(folder)
    taken = [path.name for path in folder.glob("*") if OUR_NAMES.fullmatch(path.name) and path.name not in ours]
    for file in inputs:
        check_out_folder(folder, taken, file)
        if file.resolve() in [(folder / name).resolve() for name in ours]:
            raise InputError(f"The outputs would replace the input, {file}. Choose another --out.")


def write_files(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """The manifest goes first, so that a call that is cut off leaves no file that the next takes for the user's."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in _earlier_files(folder) - {MANIFEST, *files}:
        (folder / name).unlink(missing_ok=True)
    manifest = json.dumps({"study_files": list(files)}, indent=2) + "\n"
    for name, content in {MANIFEST: manifest.encode(), **files}.items():
        draft = folder / f".{name}.draft"
        draft.write_bytes(content)
        draft.replace(folder / name)
    return [folder / name for name in files]


def _earlier_files(folder: Path) -> set[str]:
    try:
        return {MANIFEST, *filter(OUR_NAMES.fullmatch, json.loads((folder / MANIFEST).read_bytes())["study_files"])}
    except OSError, ValueError, KeyError, TypeError:
        return set()
