"""Build a method from plain settings, such as those of a YAML file, and check each against its annotation."""

import reprlib
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from functools import cache
from inspect import signature
from typing import Annotated, Any, get_type_hints

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from sklearn.base import BaseEstimator, clone

from ssl_core.errors import InputError, unknown_name
from ssl_core.loop import Method
from ssl_core.persistence.trust import import_estimator
from ssl_core.registry import Task, is_own, method_class
lazy from ssl_core.custom import as_method
lazy from ssl_core.models.adapter import check_estimator_type

type Seed = Annotated[int, Field(ge=0)] | None


def build_method(task: Task, method: Any, params: Mapping[str, Any] | None, random_state: int | None) -> Any:
    """A method by its name or import path, or a copy of an estimator, with these settings."""
    cls, params = method_class(task, method), dict(params or {})
    owner = cls.__name__ if is_own(method) else method
    if not issubclass(cls, Method):
        estimator = _configured(cls if isinstance(method, str) else clone(method), _build_nested(params), owner)
        check_estimator_type(estimator, task == "classification")
        return as_method(estimator, random_state)
    settings = {key: _validated(cls, owner, key, value) for key, value in params.items()}
    if not isinstance(method, str):
        return check_parameters(as_method(_configured(clone(method), settings, owner), random_state))
    seed = {"random_state": random_state} if "random_state" in signature(cls).parameters else {}
    return _configured(cls, seed | settings, owner)


def check_parameters[T: BaseEstimator](estimator: T) -> T:
    """A shallow copy with each parameter as its annotation reads it. One that does not fit is refused."""
    cls, checked = type(estimator), copy(estimator)
    for key, parameter in signature(cls).parameters.items():
        if (value := getattr(estimator, key, parameter.default)) is not parameter.default:
            setattr(checked, key, _validated(cls, cls.__name__, key, value))
    return checked


def names_estimators(task: Task, method: Any, params: Mapping[str, Any]) -> bool:
    """Whether these valid settings bring in estimators of the user's choice."""
    cls: Any = method_class(task, method)
    hints = _hints(cls)
    return is_own(method) or any(
        value is not None and _takes_estimators(hints.get(key)) for key, value in params.items()
    )


@cache
def _hints(cls: Any) -> dict[str, Any]:
    """Empty if they name something that only a type checker imports."""
    with suppress(NameError):
        return get_type_hints(cls.__init__, include_extras=True)
    return {}


@cache
def _adapter(cls: Any, key: str) -> TypeAdapter[Any]:
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=not cls.__module__.startswith("ssl_core."))
    return TypeAdapter(tuple[_hints(cls)[key]], config=config)  # type: ignore[arg-type, misc]


def _validated(cls: Any, owner: str, key: str, value: Any) -> Any:
    if key not in _hints(cls):
        return value
    if _takes_estimators(_hints(cls)[key]):
        value = _build_estimators(value)
    with suppress(ValidationError):
        return _adapter(cls, key).validate_python([value])[0]
    try:
        return _adapter(cls, key).validate_python([_without_numpy(value)])[0]
    except ValidationError as error:
        reasons = ", or ".join(
            dict.fromkeys(problem["msg"][0].lower() + problem["msg"][1:] for problem in error.errors())
        )
        raise InputError(f"{owner}'s {key} cannot be {reprlib.repr(value)}: {reasons}.") from None


def _without_numpy(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_without_numpy(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _takes_estimators(annotation: Any) -> bool:
    return BaseEstimator.__name__ in repr(annotation)


def _build_estimators(value: Any) -> Any:
    """Read `"package.Class"` and `{"class": "package.Class", "params": {...}}` as estimators."""
    match value:
        case list() | tuple():
            return [_build_estimators(item) for item in value]
        case str():
            return _build_estimators({"class": value})
        case {"class": str(path), **rest}:
            if unknown := sorted(str(key) for key in rest if key != "params"):
                raise InputError(f"Put {', '.join(unknown)} under 'params', beside 'class: {path}'.")
            if not isinstance(params := rest.get("params") or {}, Mapping):
                raise InputError(f"The params of {path} must have the form {{name: value}}.")
            cls = import_estimator(path)
            return _configured(cls, _build_nested(params), cls.__name__)
        case BaseEstimator():
            return clone(value)
    return value


def _build_nested(params: Mapping[str, Any]) -> dict[str, Any]:
    """Inside a user's estimator a text is only a text, unless the parameter's name ends in ``estimator``."""

    def build(value: Any) -> Any:
        if isinstance(value, list):
            return [build(item) for item in value]
        return _build_estimators(value) if isinstance(value, Mapping) and "class" in value else value

    return {key: (_build_estimators if str(key).endswith("estimator") else build)(v) for key, v in params.items()}


def _configured(estimator: Any, settings: Mapping[str, Any], owner: str) -> Any:
    """An estimator, or a new one of a class, with these settings. ``estimator__C`` reaches into a part."""
    if isinstance(estimator, type):
        own, accepted = {key: v for key, v in settings.items() if "__" not in str(key)}, signature(estimator).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
            for key in own.keys() - accepted.keys():
                raise unknown_name(f"{owner} parameter", key, accepted)
        try:
            estimator, settings = estimator(**own), {key: v for key, v in settings.items() if key not in own}
        except TypeError as error:
            raise InputError(f"Cannot build {owner}: {error}. Add it under 'params'.") from None
    for key in sorted(settings, key=len):
        if key not in (known := estimator.get_params()):
            raise unknown_name(f"{owner} parameter", key, known)
        estimator.set_params(**{key: settings[key]})
    return estimator
