"""A module for each format. It gives the rows as they were typed, and leaves their meaning to the reader."""

from collections.abc import Iterator
from contextlib import contextmanager

from ssl_core.errors import InputError


@contextmanager
def explaining_damage(kind: str) -> Iterator[None]:
    """Around a library that decodes a file. Each has its own errors, and a panic in Rust is no Exception."""
    try:
        yield
    except InputError, KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError:
        raise
    except BaseException as error:
        raise InputError(f"It is damaged, cut short, locked or not {kind} ({error}). Save it again.") from error
