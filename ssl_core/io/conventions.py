"""Choose one notation for each column, from what all of the file's rows allow."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ssl_core.errors import InputError
from ssl_core.io import cells
from ssl_core.io.names import LISTED, listed_names
from ssl_core.io.notations import COMMA, DATES, DURATIONS, MARKS, POINT, Candidates, Notation
from ssl_core.io.options import ReadOptions
from ssl_core.io.table import Source


@dataclass
class Evidence:
    """What one column's rows have shown so far. `possible` is None until one of them holds a value."""

    possible: set[Notation] | None = None
    doubt: str | None = None
    has_text: bool = False
    has_gap: bool = False
    units: set[str] = field(default_factory=set)

    def add(self, found: Candidates) -> None:
        self.doubt = self.doubt or found.doubt
        self.has_text |= found.has_text
        if found.values is None:
            self.has_gap = True
        else:
            self.possible = set(found.values) if self.possible is None else self.possible & set(found.values)
        self.units |= set() if found.unit is None else {found.unit}
        if any(map(cells.is_currency, self.units)):
            self.units.discard("")
        if len(self.units) > 1:
            self.possible = set()

    def preferred(self) -> Notation:
        if self.possible is None:
            return Notation.TEXT if self.has_text else POINT
        possible = self.possible - ({Notation.WHOLE} if self.has_gap else set())
        return next((notation for notation in Notation if notation in possible), Notation.TEXT)

    def is_torn(self, rivals: tuple[Notation, ...]) -> bool:
        return self.doubt is not None and (self.possible or set()).issuperset(rivals)


@dataclass(frozen=True)
class Conventions:
    """`attrs` is what the encoder should know, should it meet numbers or dates among text."""

    notations: dict[str, Notation]
    notes: list[str]
    attrs: dict[str, Any]


def choose_conventions(
    columns: Mapping[str, Evidence],
    source: Source,
    options: ReadOptions,
    elsewhere: Iterable[tuple[str, Evidence]] = (),
) -> Conventions:
    """A column that leaves its decimal mark or its dates open follows the others, or else those `elsewhere`."""
    marks, orders = (_shown(columns.items(), rivals) or _shown(elsewhere, rivals) for rivals in (MARKS, DATES))
    mark = Notation(options.decimal) if options.decimal else _only(marks)
    order = _only(orders) if options.day_first is None else DATES[not options.day_first]
    notations, notes = {name: column.preferred() for name, column in columns.items()}, []
    for name, column in columns.items():
        doubt = column.doubt or ""
        if column.is_torn(MARKS):
            notations[name] = mark or _usual_mark(name, doubt, source.usual_decimal, bool(marks))
            if COMMA in (notations[name], *doubt):
                role = "is the decimal mark" if notations[name] in doubt else "separates thousands"
                notes.append(f"In {name!r}, the mark in {doubt} {role}. If not, pass --decimal.")
        elif column.is_torn(DATES):
            notations[name] = order or Notation.TEXT
            if order is None:
                notes.append(f"In {name!r}, {doubt} can be read two ways: pass --day-first or --month-first.")
    units = {
        name: unit
        for name, column in columns.items()
        for unit in column.units
        if unit and notations[name] != Notation.TEXT
    }
    if named := [f"{name!r} in {unit}" for name, unit in units.items() if unit != "%"]:
        notes.append(f"Read as numbers: {', '.join(named[:LISTED])}{', ...' * (len(named) > LISTED)}.")
    if durations := [name for name, notation in notations.items() if notation in DURATIONS]:
        notes.append(f"Read as durations: {listed_names(durations)}.")
    if COMMA in marks:
        notes.append(f"The decimal mark is a comma, as {marks[COMMA]!r} shows.")
    notes += [f"Dates have the {shown}, as {name!r} shows." for shown, name in orders.items()]
    attrs = {
        cells.DECIMAL: mark.value if mark else source.usual_decimal,
        cells.DAY_FIRST: order and order == Notation.DAY_FIRST,
        cells.CATEGORIES: source.categories or None,
        cells.NOT_FEATURES: source.not_features or None,
        cells.UNITS: units or None,
        cells.ZERO_IF_ABSENT: source.zero_if_absent,
    }
    return Conventions(notations, notes, {key: value for key, value in attrs.items() if value is not None})


def _shown(columns: Iterable[tuple[str, Evidence]], rivals: tuple[Notation, ...]) -> dict[Notation, str]:
    """Each of two rival notations that some column can only be read in, with the first such column."""
    shown: dict[Notation, str] = {}
    for name, column in columns:
        if len(possible := (column.possible or set()).intersection(rivals)) == 1:
            shown.setdefault(possible.pop(), name)
    return shown


def _only(shown: dict[Notation, str]) -> Notation | None:
    return next(iter(shown)) if len(shown) == 1 else None


def _usual_mark(name: str, cell: str, usual: str | None, both_are_used: bool) -> Notation:
    """Where nothing in the file decides. Commas between cells go with a decimal point, and semicolons with a comma."""
    if usual is not None and (usual in cell or (usual == POINT and not both_are_used)):
        return Notation(usual)
    if usual is None and POINT in cell and not both_are_used:
        return POINT
    raise InputError(
        f"In {name!r}, {cell} can be read two ways, and the rest of the file does not show which. "
        "Pass --decimal . or --decimal , to name the decimal mark."
    )
