"""A folder of outputs. We replace only what we wrote and nobody has edited, and replace it whole or not at all."""

import filecmp
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from flows.stores.home import home
from ssl_core.errors import InputError

SUMMARY, REPORT, MODEL = "summary.json", "report.html", "model"
PREDICTIONS, WORKBOOK, LABEL_NEXT = "predictions.csv", "predictions.xlsx", "label_next.csv"
DEFAULT_PARENT = "fewlabel-runs"
BOOKKEEPING = ".fewlabel-outputs"
LITTER = {"__pycache__", ".DS_Store", "Thumbs.db"}  # left by those who only look
LISTS_OF_FILES = {"run": (SUMMARY, "files"), "study": ("study.json", "study_files")}
WRITING_SECONDS = 2


@dataclass(frozen=True)
class Manifest:
    """What we last wrote: each name's digest, the run that it came from, and when that read its data."""

    digests: dict[str, str] = field(default_factory=dict)
    run_id: str | None = None
    read_at: float = 0
    is_experiment: bool = False


class OutFolder:
    """Outputs of different `kind` may share a folder, and leave each other's files alone."""

    def __init__(self, path: Path, kind: str = "run") -> None:
        self.path, self.kind = path.absolute(), kind
        self._manifest, self._lock, self._work = (
            self.path / BOOKKEEPING / f"{kind}.{suffix}" for suffix in ("json", "lock", "draft")
        )
        self._new, self._old, self._pending = self._work / "new", self._work / "old", self._work / "manifest.json"

    def manifest(self) -> Manifest:
        return _read_manifest(self._manifest) or self._infer_manifest()

    def is_complete(self) -> bool:
        return all((self.path / name).exists() for name in self.manifest().digests)

    def check(self, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
        """Refuse a folder that cannot be written, or where writing `names` would replace an input or anyone's work."""
        require_writable(self.path)
        ours, half_written = self.manifest().digests, (_read_manifest(self._pending) or Manifest()).digests
        files = [self.path / name for name in sorted({*names, *ours})]
        for data in inputs:
            if data.is_dir() and self.path.resolve().is_relative_to(data.resolve()):
                raise InputError(f"{self.path} is inside the input, and would join it. Choose another --out.")
            if any(data.resolve().is_relative_to(file.resolve()) for file in files):
                raise InputError(f"The outputs would replace the input, {data}. Choose another --out.")
        for file in filter(os.path.lexists, files):
            is_empty = file.is_file() and not file.stat().st_size
            if is_empty or _digest(file) in (ours.get(file.name), half_written.get(file.name)):
                continue
            reason = "was edited after fewlabel wrote it" if file.name in ours else "is not an output of fewlabel"
            raise InputError(f"{file} {reason}, so it is not replaced. Move it, or choose another --out.")

    @contextmanager
    def claimed(self) -> Iterator[Self]:
        """Be the only writer. The system releases the claim when its holder dies."""
        require_writable(self.path)
        self._lock.parent.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self._lock).acquire(blocking=False)
        except Timeout:
            raise InputError(f"Another run is writing to {self.path}. Wait for it, or choose another --out.") from None
        with held:
            self._clear_up()
            yield self

    @contextmanager
    def replacing(self, run_id: str | None = None, read_at: float = 0, is_experiment: bool = False) -> Iterator[Path]:
        """While `claimed`: a draft folder to write in. Its content then takes the place of our earlier outputs."""
        for folder in (self._new, self._old):
            folder.mkdir(parents=True, exist_ok=True)
        try:
            yield self._new
            digests = {file.name: _digest(file) for file in self._new.iterdir()}
            self.check(digests)  # someone may have saved a file since the run began
            self._move_in(Manifest(digests, run_id, read_at, is_experiment))
        finally:
            self._clear_up()

    def _move_in(self, new: Manifest) -> None:
        """The summary goes first and comes last, so that a reader who finds it finds the rest."""
        leaving = sorted({*self.manifest().digests, *new.digests}, key=SUMMARY.__ne__)
        self._pending.write_text(json.dumps(asdict(new)))
        try:
            for name in leaving:
                if os.path.lexists(self.path / name):
                    (self.path / name).replace(self._old / name)
            for name in sorted(new.digests, key=SUMMARY.__eq__):
                (self._new / name).replace(self.path / name)
        except PermissionError:
            raise InputError(f"Cannot replace {self.path / name}. If a program has it open, close it.") from None
        self._pending.replace(self._manifest)

    def _clear_up(self) -> None:
        """Undo a move that failed or was killed halfway, and remove its draft."""
        if pending := _read_manifest(self._pending):
            for name, digest in pending.digests.items():
                if not (self._new / name).exists() and _digest(self.path / name) == digest:
                    (self.path / name).replace(self._new / name)
            for file in sorted(self._old.iterdir(), key=lambda file: file.name == SUMMARY):
                if not os.path.lexists(self.path / file.name):
                    file.replace(self.path / file.name)
            self._pending.unlink()
        shutil.rmtree(self._work, ignore_errors=True)

    def _infer_manifest(self) -> Manifest:
        """Format 1 kept no digests. A file is unedited if it equals the run's copy, or else is as old as its list."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            listing, key = LISTS_OF_FILES[self.kind]
            content, written = json.loads((self.path / listing).read_bytes()), (self.path / listing).stat().st_mtime
            run_id = content["run_id"] if listing == SUMMARY else None

            def is_unedited(file: Path) -> bool:
                if (copy := home() / "artifacts" / str(run_id) / "artifacts" / file.name).is_file():
                    return filecmp.cmp(file, copy, shallow=False)
                return file.is_dir() or file.stat().st_mtime < written + WRITING_SECONDS

            files = [file for file in self.path.iterdir() if file.name in (listing, *content[key])]
            digests = {file.name: _digest(file) if is_unedited(file) else "edited" for file in files}
            return Manifest(digests, run_id, written, content.get("scored_by") == "test rows")
        return Manifest()


def output_names(from_workbook: bool) -> list[str]:
    return [PREDICTIONS, *[WORKBOOK] * from_workbook, LABEL_NEXT, REPORT, MODEL, SUMMARY]


def require_writable(folder: Path) -> None:
    """The folder need not exist yet, and is not created."""
    nearest = next((path for path in (folder, *folder.parents) if os.path.lexists(path)), folder)
    if nearest.is_file():
        raise InputError(f"{nearest} is a file, so the outputs cannot go to {folder}. Choose another --out.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"Cannot write to {nearest}: {error.strerror}. Choose another --out.") from None


def _read_manifest(file: Path) -> Manifest | None:
    try:
        return Manifest(**json.loads(file.read_bytes()))
    except OSError, ValueError, TypeError:
        return None


def _digest(path: Path) -> str:
    if path.is_file():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    parts = sorted(part for part in path.iterdir() if part.name not in LITTER) if path.is_dir() else []
    return hashlib.sha256(repr([(part.name, _digest(part)) for part in parts]).encode()).hexdigest()
