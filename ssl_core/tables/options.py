"""What a user may say about a file. Everything left unsaid is worked out from the file itself."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

DecimalMark: TypeAlias = Literal[".", ","]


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
