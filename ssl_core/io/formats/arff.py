"""Weka's ARFF, dense or sparse, and KEEL's dialect of it. SciPy's reader takes neither text, sparse rows nor KEEL."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ssl_core.errors import InputError
from ssl_core.io import limits
from ssl_core.io.formats.rows import Row, as_blocks
from ssl_core.io.formats.text import Text
from ssl_core.io.names import column_names, match_name
from ssl_core.io.table import Format, Source

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+({_QUOTED}|(?!['\"])[^,]*+)\s*+(,|$)")
_ENTRY = re.compile(rf"\s*+(\d{{1,9}})\s++({_QUOTED}|(?!['\"])[^,]*+)\s*+(,|$)")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_WEIGHT = re.compile(r",?\s{0,9}\{[\d.]{1,30}\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass(frozen=True)
class Attribute:
    """`levels` are empty unless it is nominal."""

    name: str
    levels: list[str]


def is_arff(lines: list[str]) -> bool:
    first = next((line.strip() for line in lines if line.strip()[:1] not in ("", "%")), None)
    if first is None:
        return len(lines) > 20  # a long preamble
    return bool(re.match(r"(?i)@(relation|attribute)\b", first))


def open_arff(text: Text) -> Source:
    attributes, roles, n_skipped = _read_header(text)
    names = column_names(attribute.name for attribute in attributes)
    outputs = roles.get("@outputs") or roles.get("@output") or names[-1:]
    return Source(
        lambda: as_blocks(_rows(text, attributes, n_skipped), names),
        format=Format.KEEL if roles else Format.ARFF,
        usual_decimal=".",
        target=match_name(outputs[0], names) if len(outputs) == 1 else None,
        categories=tuple(name for name, attribute in zip(names, attributes, strict=True) if len(attribute.levels) > 2),
    )


def _read_header(text: Text) -> tuple[list[Attribute], dict[str, list[str]], int]:
    """The attributes, the names in KEEL's lists of inputs and outputs, and the line of ``@data``."""
    attributes: list[Attribute] = []
    roles: dict[str, list[str]] = {}
    lines = enumerate(map(str.strip, text.lines()), 1)
    for number, line in lines:
        keyword, rest = [*line.split(None, 1), "", ""][:2]
        keyword = keyword.lower()
        if keyword == "@data" and attributes:
            return attributes, roles, number
        if keyword in ("@inputs", "@input", "@outputs", "@output"):
            roles[keyword] = _cells(rest, number)
        elif declared := _ATTRIBUTE.fullmatch(line):
            attributes.append(_attribute(_unquote(declared[1]), declared[2], number, lines))
            limits.check_shape(1, len(attributes))
        elif keyword not in ("", "@relation") and keyword[0] != "%":
            raise InputError(
                f"Line {number} does not belong in an ARFF header, where each column is @attribute NAME TYPE."
            )
    raise InputError("Its ARFF header is not followed by @data and rows.")


def _attribute(name: str, kind: str, number: int, lines: Iterator[tuple[int, str]]) -> Attribute:
    if kind.lower().startswith("relational"):
        raise InputError(f"{name!r} is relational, so the file is not one table. Flatten it first.")
    if not kind.startswith("{"):
        return Attribute(name, [])
    parts = [kind]
    while "}" not in parts[-1]:
        parts.append(next(lines, (0, "}"))[1])
    return Attribute(name, _cells(" ".join(parts)[1:].rpartition("}")[0], number))


def _rows(text: Text, attributes: list[Attribute], n_skipped: int) -> Iterator[Row]:
    zeros = [attribute.levels[0] if attribute.levels else "0" for attribute in attributes]
    limits.check_shape(sum(1 for _ in text.lines()) - n_skipped, len(zeros), limits.MOST_SPARSE_CELLS)
    for number, line in islice(enumerate(map(str.strip, text.lines()), 1), n_skipped, None):
        if line.endswith("}") and line.rfind("{") > 0:
            line = _WEIGHT.sub("", line)
        if line[:1] not in ("", "%", "\x1a"):
            yield number, _sparse_row(line, zeros, number) if line[0] == "{" else _dense_row(line, len(zeros), number)


def _dense_row(line: str, width: int, number: int) -> list[str]:
    if "%" in line and "'" not in line and '"' not in line:
        line = re.sub(r"\s%.*", "", line)
    row = _cells(line, number) if "," in line or width == 1 else list(map(_unquote, _WORD.findall(line)))
    if len(row) < width or any(row[width:]):
        raise InputError(f"The header declares {width} columns, but line {number} has {len(row)}. Write ? for a blank.")
    return row[:width]


def _sparse_row(line: str, zeros: list[str], number: int) -> list[str]:
    row, entries, position = zeros.copy(), line[1:-1].strip(), 0
    while position < len(entries) or not line.endswith("}"):
        if not (entry := _ENTRY.match(entries, position)) or int(entry[1]) >= len(row):
            raise InputError(
                f"Line {number} is not a sparse row, such as {{0 1.5, 3 yes}}, with indices below {len(row)}."
            )
        row[int(entry[1])], position = _unquote(entry[2]), entry.end()
    return row


def _cells(text: str, number: int) -> list[str]:
    if "'" not in text and '"' not in text:
        return [cell.strip() for cell in text.split(",")]
    row, position = [], 0
    while cell := _CELL.match(text, position):
        row.append(_unquote(cell[1]))
        if not cell[2]:
            return row
        position = cell.end()
    raise InputError(f"A quote on line {number} is not closed where its value ends. Close it, or write it as \\'.")


def _unquote(text: str) -> str:
    text = text.strip()
    if len(text) < 2 or text[0] not in "'\"":
        return text
    return re.sub(r"\\(.)", lambda escaped: _ESCAPES.get(escaped[1], escaped[1]), text[1:-1])
