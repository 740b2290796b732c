"""A study's output folder: its earlier files are replaced, nothing else is touched, and no file appears in part."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from flows.pipeline.out_folder import DEFAULT_PARENT, REPORT, OutFolder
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
    OutFolder(folder, "study").check(filter(OUR_NAMES.fullmatch, (path.name for path in folder.glob("*"))), inputs)


def write_files(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    manifest = json.dumps({"study_files": list(files)}, indent=2) + "\n"
    with OutFolder(folder, "study").claimed() as out, out.replacing() as draft:
        for name, content in {**files, MANIFEST: manifest.encode()}.items():
            (draft / name).write_bytes(content)
    return [folder / name for name in files]
