"""From a file as it was saved to plain UTF-8. Both steps stream, into a working copy."""

import bz2
import codecs
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import chardet
import pyarrow as pa

from ssl_core.errors import InputError
from ssl_core.io import limits

PIECE = 1 << 20
FIRST_LINES = 300
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
"""Those that are recognised. A table has too little prose to tell other code pages from the Western one."""
DAMAGE = (EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def _only_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    members = [m for m in archive.infolist() if not m.is_dir() and not PurePosixPath(m.filename).name.startswith(".")]
    if len(members) != 1:
        raise InputError(f"The archive holds {len(members)} files. Unpack it, and name the one that is the table.")
    limits.check_bytes(members[0].file_size, members[0].compress_size)
    return archive.open(members[0])


_PACKINGS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
    "Zstandard": (rb"\x28\xb5\x2f\xfd", partial(pa.CompressedInputStream, compression="zstd")),
    "zip": (rb"PK\x03\x04", _only_member),
}


def unpack(path: Path, scratch: Path, notes: list[str]) -> Path:
    """The file's content: itself, unless it is compressed."""
    with path.open("rb") as file:
        start = file.read(8)
        packing = next((name for name, (magic, _) in _PACKINGS.items() if re.match(magic, start)), None)
        if packing is None:
            return path
        file.seek(0)
        with (scratch / "unpacked").open("wb") as copy:
            for piece in _unpacked_pieces(file, packing):
                limits.check_bytes(copy.tell() + len(piece), file.tell())
                copy.write(piece)
    notes.append(f"The file is compressed with {packing}.")
    return scratch / "unpacked"


def _unpacked_pieces(file: IO[bytes], packing: str) -> Iterator[bytes]:
    try:
        with _PACKINGS[packing][1](file) as stream:
            yield from iter(partial(stream.read, PIECE), b"")
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"This {packing} file is damaged, cut short or locked ({error}). Save it again.") from error


def as_utf8(path: Path, encoding: str | None, scratch: Path, notes: list[str]) -> Path:
    """The file's text in UTF-8, with no byte-order mark: itself, if it is plain ASCII."""
    size = path.stat().st_size
    limits.check_bytes(size, size)
    _check_lines(path, size)
    sample = _first_foreign_piece(path)
    if sample is None:
        return path
    if encoding is None:
        encoding = chardet.detect(sample, max_bytes=len(sample), include_encodings=ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError("It is neither text, a workbook nor Parquet. Save the table as CSV or xlsx.")
        notes.append(f"The text is read as {encoding}. If letters look wrong, name another with --encoding.")
    try:
        with path.open("rb") as file, (scratch / "text").open("wb") as copy:
            copy.writelines(_in_utf8(iter(partial(file.read, PIECE), b""), encoding))
    except LookupError as error:
        raise InputError(f"There is no encoding {encoding!r}. Give one such as utf-8, cp1252 or cp1251.") from error
    except UnicodeError as error:
        raise InputError(f"Not all of it is {encoding} text. Name its --encoding, or save it as UTF-8.") from error
    return scratch / "text"


def _in_utf8(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    "".encode(encoding)  # raises for a codec that is not one of text
    decoder = codecs.getincrementaldecoder(encoding)()
    keeps_ascii = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig", "cp1252")
    for piece in pieces:
        if keeps_ascii and _is_plain(piece) and not decoder.getstate()[0]:
            yield piece
            continue
        text = decoder.decode(piece)
        if "\0" in text and re.search(r"\0\w", text):  # some programs pad their cells with this
            raise InputError("It holds binary data, and is not a table in text. Save it as CSV or xlsx.")
        yield text.replace("\ufeff", "").replace("\0", "").encode()
    yield decoder.decode(b"", final=True).encode()


def _is_plain(piece: bytes) -> bool:
    return piece.isascii() and b"\0" not in piece


def _check_lines(path: Path, size: int) -> None:
    """Count them only if those at the start are so short that there may be too many."""
    with path.open("rb") as file:
        counts = (piece.count(b"\n") for piece in iter(partial(file.read, PIECE), b""))
        if (n_lines := next(counts, 0)) * size > limits.MOST_ROWS * PIECE / 2:
            for count in counts:
                n_lines += count
                limits.check_shape(n_lines - 1, 1)


def _first_foreign_piece(path: Path) -> bytes | None:
    """The first lines that are not plain ASCII."""
    with path.open("rb") as file:
        while piece := file.read(PIECE // 8):
            if not _is_plain(piece):
                return piece + file.readline(PIECE)
    return None


def lines_of(path: Path) -> Iterator[str]:
    """Each line with its ending, whichever system wrote it."""
    with path.open(encoding="utf-8", newline="") as file:
        for number, line in enumerate(iter(partial(file.readline, limits.MOST_ROW_BYTES), ""), 1):
            if len(line) == limits.MOST_ROW_BYTES:
                raise InputError(f"Line {number} is longer than the limit of {limits.MOST_ROW_BYTES >> 20} MB.")
            yield line


def first_lines(path: Path) -> list[str]:
    """Enough of a text to tell its format and find its header. A line of any length is cut short."""
    with path.open(encoding="utf-8", newline="") as file:
        lines: list[str] = []
        size = 0
        while len(lines) < FIRST_LINES and (size < PIECE // 4 or len(lines) < 5):
            if not (line := file.readline(limits.MOST_ROW_BYTES)):
                break
            lines.append(line)
            size += len(line)
    return lines
