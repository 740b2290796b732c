"""Whose code may be imported, when a model file or a setting names it."""

import os
import sys
from collections.abc import Collection
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

lazy from sklearn.base import BaseEstimator

from ssl_core.errors import InputError

ALWAYS_TRUSTED = ("ssl_core", "sklearn")
SERVING = "FEWLABEL_SERVING"


def trusted_modules() -> list[str]:
    """Those in `FEWLABEL_TRUST`, which only the person who starts the process can set."""
    return os.environ.get("FEWLABEL_TRUST", "").replace(",", " ").split()


def import_only_trusted() -> None:
    """Settings now come from a server's form. From here on, and in child processes, they name trusted code only."""
    os.environ[SERVING] = "1"


def is_within(name: str, packages: Collection[str]) -> bool:
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def look_in_working_folder(module: str) -> None:
    """Let a module that the user has named be a file in the working folder, as it may for `python` itself."""
    package, folder = module.partition(".")[0], str(Path.cwd())
    is_local = package.isidentifier() and package not in sys.modules and not find_spec(package)
    if is_local and SERVING not in os.environ and PathFinder.find_spec(package, [folder]):
        sys.path.append(folder)


def import_estimator(path: str) -> type[Any]:
    """The scikit-learn estimator class at a path such as ``package.Class``."""
    if SERVING in os.environ and not is_within(path, [*ALWAYS_TRUSTED, *trusted_modules()]):
        raise InputError(
            f"Importing {path!r} could run any code, and a server imports only what it was told to trust. "
            f"Start it with --trust {path.partition('.')[0]}, or set FEWLABEL_TRUST."
        )
    look_in_working_folder(path)
    try:
        cls = resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot import {path!r} ({error}). Give a path like sklearn.linear_model.Ridge, "
            "in a package that is installed or on PYTHONPATH."
        ) from None
    if not (isinstance(cls, type) and issubclass(cls, BaseEstimator)):
        raise InputError(f"{path!r} is not a scikit-learn estimator. Give a path like sklearn.linear_model.Ridge.")
    return cls
