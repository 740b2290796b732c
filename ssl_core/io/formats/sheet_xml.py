"""A look at a workbook's XML before calamine's: for the limits, and for the little that calamine does not report.

Calamine makes room for every cell up to the farthest, and ends the process if there is none.
"""

import html
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial, reduce
from pathlib import Path, PurePosixPath
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

from ssl_core.errors import InputError
from ssl_core.io import limits
from ssl_core.io.formats.unpacking import PIECE

_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,7})(\d{1,10})"[^>/]*>')
_NO_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_FORMULA = re.compile(rb'c r="([A-Z]{1,7})(\d{1,10})"(?![^>]*t="str")[^>/]*><f[^>]*>([^<]*)' + _NO_RESULT.pattern)
"""With ``t="str"``, the result is there, and is the empty text."""


@dataclass
class Extras:
    """Rows and columns count from 0.

    Attributes
    ----------
    formulas : each formula that has no saved result, by its row and column. Programs write such files.
    merged : the top row, column and bottom row of each cell that is merged downwards.
    """

    formulas: dict[tuple[int, int], str] = field(default_factory=dict)
    merged: list[tuple[int, int, int]] = field(default_factory=list)


def look_inside(path: Path) -> dict[str, Extras]:
    """Check the limits, and return each sheet's extras by its name."""
    extras: dict[str, Extras] = defaultdict(Extras)
    if not zipfile.is_zipfile(path):
        return extras
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()), path.stat().st_size)
        if "content.xml" in archive.namelist():
            _OpenDocument(extras).scan(archive.open("content.xml"))
        elif "xl/workbook.xml" in archive.namelist():
            names = _sheet_names(archive)
            for member in map(PurePosixPath, archive.namelist()):
                if member.name in names:
                    extras[names[member.name]].formulas = _scan_xlsx(archive.open(str(member)))
    return extras


def _check_reach(height: int, width: int) -> None:
    if height * width > limits.MOST_SHEET_CELLS:
        raise InputError(
            f"A sheet reaches row {height:,} and column {width:,}, past the limit of {limits.MOST_SHEET_CELLS:,} "
            "cells. Delete any stray cell far from the table."
        )


def _sheet_names(archive: zipfile.ZipFile) -> dict[str, str]:
    """By the name of the file that holds the sheet."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    return {
        files[link]: sheet.get("name", "") for sheet in sheets for key, link in sheet.items() if key.endswith("}id")
    }


def _scan_xlsx(sheet: IO[bytes]) -> dict[tuple[int, int], str]:
    """Patterns are ten times faster than a parser here, where most of the XML is of no interest."""
    height, width, xml, formulas = 0, 0, b"", {}
    for piece in iter(partial(sheet.read, PIECE), b""):
        xml = xml[-10_000:] + piece
        if places := _FILLED_CELL.findall(xml):
            columns, rows = map(set, zip(*places, strict=True))
            height, width = max(height, *map(int, rows)), max(width, *map(_column_number, columns))
            _check_reach(height, width)
        for column, row, formula in _FORMULA.findall(xml) if _NO_RESULT.search(xml) else []:
            formulas[int(row) - 1, _column_number(column) - 1] = "=" + html.unescape(formula.decode())
    return formulas


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


class _OpenDocument:
    """In ods a cell has no address, but a count of how often it repeats."""

    def __init__(self, extras: dict[str, Extras]) -> None:
        self.extras, self.sheet = extras, ""
        self.top = self.height = self.column = self.width = 0

    def scan(self, content: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._on_element
        parser.ParseFile(content)

    def _on_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.sheet, self.height, self.width = attributes.get("table:name", ""), 0, 0
        elif tag == "table:table-row":
            self.top, self.column = self.height, 0
            self.height += int(attributes.get("table:number-rows-repeated", 1))
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            if (n_rows := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                self.extras[self.sheet].merged.append((self.top, self.column, self.top + n_rows - 1))
            self.column += int(attributes.get("table:number-columns-repeated", 1))
            if any(key.startswith("office:") or key == "table:formula" for key in attributes):
                self.width = max(self.width, self.column)
                _check_reach(self.height, self.width)
