"""A text file in any encoding, a piece at a time."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import chardet

from ssl_core.errors import InputError
from ssl_core.io import limits

PIECE = 1 << 22
FIRST_LINES = 300
FIRST_LETTERS = 1 << 18
ENCODINGS: tuple[str, ...] = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "gb18030",
    "big5hkscs",
    "cp932",
    "cp949",
)
ENCODINGS += ("cp874", *(f"cp{page}" for page in range(1250, 1258)))
"""Those that spreadsheets save in."""
_STRAY = re.compile("[\ufeff\0]")
_NO_LANGUAGE = bytes([*range(1, 0x81), *range(0x91, 0x98), *range(0xA0, 0xC0)])
"""Plain letters, and signs such as £ and °. Lines of nothing else would only mislead."""


@dataclass(frozen=True)
class Text:
    path: Path
    encoding: str

    def pieces(self, n_skipped: int = 0, size: int | None = None) -> Iterator[str]:
        """Runs of whole lines, below the first `n_skipped`. Joined files hold stray byte-order marks, and some pad."""
        try:
            with self.path.open(encoding=self.encoding, newline="") as file:
                for _ in range(n_skipped):
                    file.readline()
                while piece := file.read(size or PIECE):
                    if len(rest := file.readline(limits.MOST_ROW_BYTES)) == limits.MOST_ROW_BYTES:
                        raise InputError(f"A line is longer than the limit of {limits.MOST_ROW_BYTES >> 20} MB.")
                    piece += rest
                    yield _STRAY.sub("", piece) if "\ufeff" in piece or "\0" in piece else piece
        except LookupError as error:
            raise InputError(f"There is no encoding {self.encoding!r}. Give one such as utf-8 or cp1251.") from error
        except UnicodeError as error:
            raise InputError(
                f"Not all of it is {self.encoding} text. Name its --encoding, or save it as UTF-8."
            ) from error

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(map(lines_of, self.pieces(size=FIRST_LETTERS)))

    def first_lines(self) -> list[str]:
        """Enough to tell the format, and to find the header."""
        n_lines = sum(1 for _ in islice(lines_of(next(self.pieces(size=FIRST_LETTERS), "")), FIRST_LINES))
        return list(islice(self.lines(), max(5, n_lines)))


def lines_of(piece: str) -> Iterator[str]:
    """Each line with its ending, whichever system wrote it."""
    return io.StringIO(piece, newline="")


def open_text(path: Path, encoding: str | None, notes: list[str]) -> Text:
    with path.open("rb") as file:
        pieces = iter(partial(file.read, FIRST_LETTERS), b"")
        sample = next((piece + file.readline(PIECE) for piece in pieces if not piece.isascii() or b"\0" in piece), b"")
    if sample and encoding is None:
        sample = b"".join(line for line in sample.splitlines(keepends=True) if line.translate(None, _NO_LANGUAGE))
        found = chardet.detect(sample, max_bytes=PIECE, include_encodings=ENCODINGS, empty_input_encoding="cp1252")
        encoding = found["encoding"]
        if encoding is None:
            raise InputError("It is neither text, a workbook nor Parquet. Save the table as CSV or xlsx.")
        notes.append(f"The text is read as {encoding}. If letters look wrong, name another with --encoding.")
    return Text(path, encoding or "ascii")
