"""What a user may say about a file. Everything left unsaid is worked out from the file itself."""

from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from ssl_core.errors import InputError, unknown_name

type DecimalMark = Literal[".", ","]


@dataclass(frozen=True)
class ReadOptions:
    """Each field is also a flag of the command, such as ``--day-first``.

    Attributes
    ----------
    sheet : a workbook's sheet, by name or by number from 1.
    missing : further markers of a missing value, such as ``-200``.
    decimal : the decimal mark, where ``1,234`` could be read either way.
    day_first : whether ``01/02/2024`` is the first of February.
    encoding : a text file's encoding, such as ``cp1251``.
    header : the line or sheet row that holds the column names, from 1; or 0 if none does.
    """

    sheet: str | None = None
    missing: tuple[str, ...] = ()
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    encoding: str | None = None
    header: int | None = None

    @classmethod
    def of(cls, **options: Any) -> Self:
        """From Python's looser values: ``sheet=2``, ``missing=-200`` or ``missing=[-200, "n.d."]``."""
        known = [field.name for field in fields(cls)]
        for name in options.keys() - known:
            raise unknown_name("option", name, known)
        if options.get("decimal") not in (None, ".", ","):
            raise InputError("The decimal mark is '.' or ','.")
        if (options.get("header") or 0) < 0:
            raise InputError("header is the row of the column names, from 1, or 0 if there is none.")
        missing, sheet = options.pop("missing", None), options.pop("sheet", None)
        markers = [] if missing is None else [missing] if isinstance(missing, str | int | float) else missing
        return cls(None if sheet is None else str(sheet), tuple(map(str, markers)), **options)
