"""The error for anything that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches

LISTED_NAMES = 12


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
