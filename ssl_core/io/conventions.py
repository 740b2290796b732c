"""Choose one way to read each column, from what all of the file's rows allow."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ssl_core.errors import InputError
from ssl_core.io import cells
from ssl_core.io.candidates import DATE_WAYS, MARKS, Readings, Way
from ssl_core.io.options import ReadOptions
from ssl_core.io.table import Source


@dataclass
class Evidence:
    """What one column's rows have shown so far. `ways` is None until one of them holds a value."""

    ways: set[Way] | None = None
    doubt: str | None = None
    has_text: bool = False
    has_gap: bool = False

    def add(self, readings: Readings) -> None:
        self.doubt = self.doubt or readings.doubt
        self.has_text |= readings.has_text
        if readings.values is None:
            self.has_gap = True
            return
        ways = set(readings.values)
        if readings.doubt is None and not ways.isdisjoint(MARKS):
            ways.add("either mark")
        self.ways = ways if self.ways is None else self.ways & ways


@dataclass(frozen=True)
class Conventions:
    """`ways` has None for a column of text. `attrs` is what the encoder should know, should it meet such text."""

    ways: dict[str, Way | None]
    notes: list[str]
    attrs: dict[str, Any]


def choose_conventions(columns: Mapping[str, Evidence], source: Source, options: ReadOptions) -> Conventions:
    """A column that leaves its decimal mark or its order of day and month open follows the others."""
    marks, orders = _shown(columns, MARKS), _shown(columns, DATE_WAYS)
    mark = options.decimal or _only(marks)
    order = _only(orders) if options.day_first is None else DATE_WAYS[not options.day_first]
    ways: dict[str, Way | None] = {}
    notes = []
    for name, column in columns.items():
        possible = (column.ways or set()) - ({"whole"} if column.has_gap else set())
        if column.ways is None:
            ways[name] = None if column.has_text else "."
        elif column.doubt is None or len(possible - {"either mark"}) < 2:
            ways[name] = next((way for way in ("whole", *MARKS, *DATE_WAYS, *possible) if way in possible), None)
        elif "." in possible:
            ways[name] = mark or _usual_mark(name, column.doubt, source.usual_decimal, bool(marks))
            if "," in (ways[name], *column.doubt):
                role = "is the decimal mark" if str(ways[name]) in column.doubt else "separates thousands"
                notes.append(f"In {name!r}, the mark in {column.doubt} {role}. If not, pass --decimal.")
        else:
            ways[name] = order
            if order is None:
                notes.append(f"In {name!r}, {column.doubt} can be read two ways: pass --day-first or --month-first.")
    if "," in marks:
        notes.append(f"The decimal mark is a comma, as {marks[',']!r} shows.")
    notes += [f"Dates have the {shown}, as {name!r} shows." for shown, name in orders.items()]
    attrs = {
        cells.DECIMAL: mark or source.usual_decimal,
        cells.DAY_FIRST: order and order == "day first",
        cells.CATEGORIES: source.categories or None,
        cells.ZERO_IF_ABSENT: source.zero_if_absent,
    }
    return Conventions(ways, notes, {key: value for key, value in attrs.items() if value is not None})


def _shown(columns: Mapping[str, Evidence], rivals: tuple[Way, ...]) -> dict[Way, str]:
    """Each of two rival ways that some column can only be read in, with the first such column."""
    shown: dict[Way, str] = {}
    for name, column in columns.items():
        if len(possible := (column.ways or set()).intersection(rivals)) == 1:
            shown.setdefault(possible.pop(), name)
    return shown


def _only(shown: dict[Way, str]) -> Way | None:
    return next(iter(shown)) if len(shown) == 1 else None


def _usual_mark(name: str, cell: str, usual: Way | None, both_are_used: bool) -> Way:
    """Where nothing in the file decides. Commas between cells go with a decimal point, and semicolons with a comma."""
    if usual is not None and (usual in cell or (usual == "." and not both_are_used)):
        return usual
    if usual is None and "." in cell and not both_are_used:
        return "."
    raise InputError(
        f"In {name!r}, {cell} can be read two ways, and the rest of the file does not show which. "
        "Pass --decimal . or --decimal , to name the decimal mark."
    )
