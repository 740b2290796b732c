"""The stable name under which each of our types is stored, so that its code is free to move."""

from annotationlib import Format, get_annotations
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from importlib import import_module
from inspect import signature
from pkgutil import walk_packages
from typing import Any

from ssl_core.errors import DamagedFileError, InputError

PACKAGES_WITH_TYPES = ("preprocessing", "models", "ensemble", "regression", "classification", "evaluation")
MODULES_WITH_TYPES = ("loop", "estimators", "serving", "stages")

_TYPES: dict[str, type] = {}
_TAGS: dict[type, str] = {}


def stored[T: type](tag: str) -> Callable[[T], T]:
    """Let a dataclass or an estimator be saved. Once released, neither the tag nor a field changes unmigrated."""

    def register(cls: T) -> T:
        _TYPES[tag], _TAGS[cls] = cls, tag
        return cls

    return register


def tag_of(cls: type) -> str | None:
    return _TAGS.get(cls)


def type_of(tag: str) -> type:
    if tag not in _TYPES:
        _import_types()
    if tag not in _TYPES:
        raise InputError(f"The file names {tag!r}, which is not a part of any fewlabel model.")
    return _TYPES[tag]


def fields_of(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)} if _is_record(value) else vars(value)


def build(tag: str, values: Mapping[str, Any]) -> Any:
    """The value with these fields, which must be exactly those of its type. No constructor runs."""
    cls = type_of(tag)
    expected = set(defaults_of(cls))
    if not _is_record(cls) and "model_" in values:
        expected |= _fitted_attributes(cls) | (values.keys() & {"feature_names_in_"})
    if wrong := expected ^ values.keys():
        raise DamagedFileError(f"The file is damaged: its {tag} lacks or does not expect {', '.join(sorted(wrong))}.")
    instance: Any = object.__new__(cls)
    vars(instance).update(values)
    return instance


def defaults_of(cls: type) -> dict[str, Any]:
    """Each field of a dataclass, or parameter of an estimator, with its default or `MISSING`."""
    if _is_record(cls):
        return {f.name: f.default if f.default_factory is MISSING else f.default_factory() for f in fields(cls)}
    parameters = signature(cls, annotation_format=Format.STRING).parameters
    return {name: MISSING if p.default is p.empty else p.default for name, p in parameters.items()}


def _is_record(thing: Any) -> bool:
    """An estimator may be a dataclass too, but holds more than its fields once it is fitted."""
    return is_dataclass(thing) and not hasattr(thing, "get_params")


def _fitted_attributes(cls: type) -> set[str]:
    """An estimator declares them as annotations."""
    declared = (name for base in cls.__mro__ for name in get_annotations(base, format=Format.STRING))
    return {name for name in declared if name.endswith("_") and not name.startswith("_")}


@cache
def _import_types() -> None:
    packages = [import_module(f"ssl_core.{name}") for name in PACKAGES_WITH_TYPES]
    modules = [
        module.name for package in packages for module in walk_packages(package.__path__, f"{package.__name__}.")
    ]
    for name in [*modules, *(f"ssl_core.{name}" for name in MODULES_WITH_TYPES)]:
        import_module(name)
