"""The error for anything that a user can put right."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

LISTED_NAMES = 12
KEYWORDS = {
    "day-first": "day_first=True",
    "month-first": "day_first=False",
    "task classification": 'task="classification"',
    "task regression": 'task="regression"',
    "missing VALUE": "missing=VALUE",
    "type": "types=",
    "set": "params=",
    "view": "views=",
}
_FLAG = re.compile(rf"(?<![\w'\"-])--({'|'.join(KEYWORDS)}|[a-z]+)\b(?: (\d+|[A-Z]+)\b)?")


class InputError(ValueError):
    """Bad data or settings. The message names the cause and the fix, and is shown without a traceback."""


class DamagedFileError(InputError):
    """The bytes are not the ones that were written."""


def unknown_name(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    names = [str(candidate) for candidate in known]
    by_folded = {candidate.casefold(): candidate for candidate in names}
    if nearest := get_close_matches(str(name).casefold(), by_folded, n=1):
        return InputError(f"There is no {kind} {name!r}. Did you mean {by_folded[nearest[0]]!r}?")
    if not names:
        return InputError(f"There is no {kind} {name!r}, nor any other.")
    more = f" and {len(names) - LISTED_NAMES} more" if len(names) > LISTED_NAMES else ""
    return InputError(f"There is no {kind} {name!r}. Choose from {', '.join(map(repr, names[:LISTED_NAMES]))}{more}.")


def as_keywords(text: str) -> str:
    """`text` with each flag of the command spelled as Python's keyword."""
    return _FLAG.sub(lambda flag: KEYWORDS.get(flag[1], f"{flag[1]}=") + (flag[2] or ""), text)


@contextmanager
def in_python_terms() -> Iterator[None]:
    """Let errors name keywords. They are written for the command, whose flags have the same names."""
    try:
        yield
    except InputError as error:
        error.args = (as_keywords(str(error)),)
        raise
