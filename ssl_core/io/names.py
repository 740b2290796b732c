"""Column names: make them unique, and find the one that a user means."""

from collections.abc import Iterable, Sequence
from typing import Any
from unicodedata import normalize

from ssl_core.errors import unknown_name

LISTED = 5


def fold(text: str) -> str:
    """The same for all spellings that differ only in letter case and spacing."""
    return " ".join(normalize("NFKC", text).casefold().split())


def unique_names(names: Iterable[object], taken: Iterable[str] = ()) -> list[str]:
    """The names as text. One that is taken, or was seen before, gets a suffix: ``a``, ``a_2``."""
    spelled, seen = [str(name) for name in names], set(taken)
    reserved = seen.union(spelled)
    last_suffix: dict[str, int] = {}
    for position, name in enumerate(spelled):
        if name in seen:
            while spelled[position] in reserved:
                last_suffix[name] = last_suffix.get(name, 1) + 1
                spelled[position] = f"{name}_{last_suffix[name]}"
            reserved.add(spelled[position])
        seen.add(name)
    return spelled


def heading_of(label: object) -> str:
    """A frame's label for a column, which may be a number, or a tuple of several levels."""
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def column_names(headings: Iterable[str]) -> list[str]:
    """Headings without stray spaces or line breaks. A blank one is named by its position."""
    tidy = (" ".join(normalize("NFC", heading).replace("\u200b", "").split()) for heading in headings)
    return unique_names(name or f"column_{position}" for position, name in enumerate(tidy, 1))


def making_room(own: Iterable[Any], added: Iterable[str]) -> list[Any]:
    """A table's headings, with a suffix on each that an added column needs."""
    headings, ours = list(own), set(map(fold, added))
    taken = {fold(str(heading)) for heading in headings} | ours
    for position, heading in enumerate(headings):
        if fold(str(heading)) in ours:
            heading = str(heading).strip()
            while fold(heading) in taken:
                heading += "_input"
            taken.add(fold(heading))
            headings[position] = heading
    return headings


def listed_names(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:LISTED])) + f" and {len(names) - LISTED:,} more" * (len(names) > LISTED)


def match_name(name: str, names: Sequence[str]) -> str | None:
    """`name` itself, or else the only one of `names` that differs from it in case and spacing alone."""
    if name in names:
        return name
    wanted = fold(name.replace("_", " "))
    alike = [candidate for candidate in names if fold(candidate.replace("_", " ")) == wanted]
    return alike[0] if len(alike) == 1 else None


def find_name(name: object, names: Sequence[str], kind: str = "column") -> str:
    """As `match_name`, but a name that matches none is an error."""
    if (found := match_name(str(name), names)) is None:
        raise unknown_name(kind, name, names)
    return found
