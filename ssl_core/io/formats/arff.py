"""Weka's ARFF, dense or sparse, and KEEL's dialect of it. SciPy's reader takes neither text, sparse rows nor KEEL."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from ssl_core.errors import InputError
from ssl_core.io import limits
from ssl_core.io.formats.rows import Row, as_blocks
from ssl_core.io.formats.text import Text
from ssl_core.io.names import column_names, match_name
from ssl_core.io.table import Format, Source, listed_rows

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+({_QUOTED}|(?!['\"])[^,]*+)\s*+(,|$)")
_ENTRY = re.compile(rf"\s*+(\d{{1,9}})\s++({_QUOTED}|(?!['\"])[^,]*+)\s*+(,|$)")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_WEIGHT = re.compile(r",?\s{0,9}\{[\d.]{1,30}\}$")
_PERCENT = re.compile(rf"(?<![^\s,{{])(?:{_QUOTED})|%")
_JAVA_DATE = re.compile(r"'([^']*)'|([A-Za-z])\2*|%")
_DATE_FIELDS = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j", "EEEE": "%A"}
_DATE_FIELDS |= {"E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z"}
_UNLABELED = ("unlabeled", "unlabelled")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass(frozen=True)
class Attribute:
    """`levels` are empty unless it is nominal. `date_format` is for `strptime`, if it declares one."""

    name: str
    levels: tuple[str, ...] = ()
    date_format: str | None = None
    is_text: bool = False


def is_arff(lines: list[str]) -> bool:
    first = next((line.strip() for line in lines if line.strip()[:1] not in ("", "%", "#")), None)
    if first is None:
        return len(lines) > 20 and lines[0].startswith("%")  # a long preamble
    return bool(re.match(r"(?i)@(relation|attribute)\b", first))


def open_arff(text: Text) -> Source:
    attributes, roles, n_skipped = _read_header(text)
    names = column_names(attribute.name for attribute in attributes)
    inputs, outputs = ([match_name(name, names) for name in roles.get(role, [])] for role in ("@input", "@output"))
    outputs = outputs or [next((name for name in reversed(names) if name not in inputs), names[-1])]
    is_declared = any(level.lower() in _UNLABELED for attribute in attributes for level in attribute.levels)
    notes: list[str] = []
    return Source(
        lambda: as_blocks(_rows(text, attributes, n_skipped, notes), names),
        notes,
        format=Format.KEEL if roles else Format.ARFF,
        usual_decimal=".",
        target=outputs[0] if len(outputs) == 1 else None,
        categories=tuple(name for name, attribute in zip(names, attributes, strict=True) if len(attribute.levels) > 2),
        missing=_UNLABELED if roles or not is_declared else (),
        not_features=tuple(name for name in names if name not in inputs) if inputs and all(inputs) else (),
    )


def _read_header(text: Text) -> tuple[list[Attribute], dict[str, list[str]], int]:
    """The attributes, the names in KEEL's lists of inputs and outputs, and the line of ``@data``."""
    attributes: list[Attribute] = []
    roles: dict[str, list[str]] = {}
    lines = ((number, _without_remark(line, may_hold_percent=True)) for number, line in enumerate(text.lines(), 1))
    for number, line in lines:
        keyword, rest = [*line.split(None, 1), "", ""][:2]
        keyword = keyword.lower().partition("%")[0]
        if keyword == "@data" and attributes:
            return attributes, roles, number
        if keyword.removesuffix("s") in ("@input", "@output"):
            roles[keyword.removesuffix("s")] = _cells(rest, number)
        elif declared := _ATTRIBUTE.fullmatch(line):
            attributes.append(_attribute(_unquote(declared[1]), declared[2], number, lines))
            limits.check_shape(1, len(attributes))
        elif keyword not in ("", "@relation") and keyword[0] != "#":
            raise InputError(
                f"Line {number} does not belong in an ARFF header, where each column is @attribute NAME TYPE."
            )
    raise InputError("Its ARFF header is not followed by @data and rows.")


def _without_remark(line: str, may_hold_percent: bool) -> str:
    """Outside quotes, ``%`` starts one. But where a value may be ``50%``, it takes a space before it."""
    for found in _PERCENT.finditer(line) if "%" in line else ():
        if found[0] == "%" and (not may_hold_percent or line[found.start() - 1 : found.start()] in " \t}"):
            return line[: found.start()].strip()
    return line.strip()


def _attribute(name: str, kind: str, number: int, lines: Iterator[tuple[int, str]]) -> Attribute:
    word, *rest = kind.split(None, 1)
    word = word.partition("%")[0]
    if word.lower() == "relational":
        raise InputError(f"{name!r} is relational, so the file is not one table. Flatten it first.")
    if word.lower() == "date" and rest:
        return Attribute(name, date_format=_JAVA_DATE.sub(_date_field, _unquote(rest[0])))
    if not kind.startswith("{"):
        return Attribute(name, is_text=word.lower() == "string")
    parts = [kind]
    while "}" not in parts[-1]:
        parts.append(next(lines, (0, "}"))[1])
    return Attribute(name, tuple(_cells(" ".join(parts)[1:].rpartition("}")[0], number)))


def _date_field(java: re.Match[str]) -> str:
    if java[2] is None:
        return (java[1] or java[0][0]).replace("%", "%%")
    return _DATE_FIELDS.get(java[0][:4]) or _DATE_FIELDS.get(java[2], java[0])


def _rows(text: Text, attributes: list[Attribute], n_skipped: int, notes: list[str]) -> Iterator[Row]:
    zeros = [attribute.levels[0] if attribute.levels else "0" for attribute in attributes]
    limits.check_shape(sum(1 for _ in text.lines()) - n_skipped, len(zeros), limits.MOST_SPARSE_CELLS)
    dates = [(i, attribute.date_format) for i, attribute in enumerate(attributes) if attribute.date_format]
    may_hold_percent = any(attribute.is_text or "%" in "".join(attribute.levels) for attribute in attributes)
    may_begin_with_hash = attributes[0].is_text or "#" in "".join(attributes[0].levels)
    remarks = []
    for number, line in islice(enumerate(text.lines(), 1), n_skipped, None):
        line = _without_remark(line, may_hold_percent)
        if line.endswith("}") and line.rfind("{") > 0:
            line = _WEIGHT.sub("", line)
        if line.startswith("#") and not may_begin_with_hash:
            remarks.append(number)
        elif line[:1] not in ("", "\x1a"):
            row = _sparse_row(line, zeros, number) if line[0] == "{" else _dense_row(line, len(zeros), number)
            for position, date_format in dates:
                with suppress(ValueError, re.PatternError):  # a blank, or a date that may yet be read as it is
                    row[position] = (
                        datetime.strptime(row[position], date_format).isoformat(" ").removesuffix(" 00:00:00")
                    )
            yield number, row
    notes.extend([f"Left out as remarks: {listed_rows(remarks)}."] * bool(remarks))


def _dense_row(line: str, width: int, number: int) -> list[str]:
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
