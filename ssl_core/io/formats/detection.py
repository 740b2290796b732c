"""Tell a file's format from its content, since names and suffixes mislead."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable
from compression import zstd
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ssl_core.errors import InputError
from ssl_core.io import limits
from ssl_core.io.formats import arff, explaining_damage, json_lines, libsvm
from ssl_core.io.formats.delimited import open_delimited
from ssl_core.io.formats.text import PIECE, open_text
from ssl_core.io.options import ReadOptions
from ssl_core.io.table import Source
lazy from ssl_core.io.formats.parquet import open_parquet
lazy from ssl_core.io.formats.workbook import open_workbook

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MARKUP = re.compile(r"\s*(<\?xml|<!doctype|<html|<table|%PDF-|\{\\rtf)", re.IGNORECASE)


def open_source(path: Path, options: ReadOptions, scratch: Path) -> Source:
    """`scratch` is a folder for a working copy, which must last as long as the source is in use."""
    notes: list[str] = []
    source = open_parquet(path) if path.is_dir() else _open_file(_unpacked(path, scratch, notes), options, notes)
    source.notes[:0] = notes
    return source


def _open_file(path: Path, options: ReadOptions, notes: list[str]) -> Source:
    if _is_workbook(path):
        return open_workbook(path, options)
    if re.match(rb"PAR1[\x00-\x1f]", _magic(path)):
        return open_parquet(path)
    limits.check_bytes(path.stat().st_size, path.stat().st_size)
    text = open_text(path, options.encoding, notes)
    lines = text.first_lines()
    start = "".join(lines)
    if not start.strip():
        raise InputError("It is empty.")
    if _MARKUP.match(start):
        raise InputError("It is a web page or a document, and not a table. Save the table as CSV or xlsx.")
    if arff.is_arff(lines):
        return arff.open_arff(text)
    if json_lines.is_json(start):
        return json_lines.open_json(text, start)
    return libsvm.open_libsvm(text) if libsvm.is_libsvm(lines) else open_delimited(text, lines, options)


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _is_workbook(path: Path) -> bool:
    if not _magic(path).startswith(_ZIP):
        return _magic(path).startswith(_OLD_EXCEL)
    with explaining_damage("a zip file"), zipfile.ZipFile(path) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()), path.stat().st_size)
        return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name[-1] != "/" and PurePosixPath(name).name[0] != "."]
        if len(names) != 1:
            raise InputError(f"The archive holds {len(names)} files. Unpack it, and name the one that is the table.")
        return archive.open(names[0])


_PACKINGS: dict[str, tuple[bytes, Callable[[Path], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
    "Zstandard": (rb"\x28\xb5\x2f\xfd", zstd.open),
    "zip": (_ZIP, _only_member),
}


def _unpacked(path: Path, scratch: Path, notes: list[str]) -> Path:
    """The file's content: itself, unless it is compressed."""
    for packing, (magic, unpack) in _PACKINGS.items():
        if re.match(magic, _magic(path)) and not _is_workbook(path):
            with explaining_damage(packing), unpack(path) as stream, (scratch / "unpacked").open("wb") as copy:
                while copy.write(stream.read(PIECE)):
                    limits.check_bytes(copy.tell(), path.stat().st_size)
            notes.append(f"The file is compressed with {packing}.")
            return scratch / "unpacked"
    return path
