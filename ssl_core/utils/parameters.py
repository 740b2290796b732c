"""Build a method from plain settings, such as those of a YAML file."""

from collections.abc import Mapping
from inspect import signature
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from sklearn.base import BaseEstimator, clone

from ssl_core.errors import InputError, unknown_name
from ssl_core.registry import Task, method_class

type Seed = Annotated[int, Field(ge=0)] | None


def build_method(task: Task, name: str, params: Mapping[str, Any] | None, random_state: int | None) -> Any:
    """The named method. Each setting is checked against the annotation in the method's constructor."""
    cls = method_class(task, name)
    accepted = signature(cls, eval_str=True).parameters
    settings: dict[str, Any] = {"random_state": random_state} if "random_state" in accepted else {}
    for key, value in (params or {}).items():
        if key not in accepted:
            raise unknown_name(f"{name} parameter", key, accepted)
        annotation = accepted[key].annotation
        if _takes_estimators(annotation):
            value = _build_estimators(value)
        settings[key] = _validated(name, key, value, annotation)
    return cls(**settings)


def check_parameters(estimator: BaseEstimator) -> None:
    """Refuse a parameter that does not fit its annotation in the constructor."""
    for key, parameter in signature(type(estimator), eval_str=True).parameters.items():
        value = getattr(estimator, key)
        if value is not parameter.default and parameter.annotation is not parameter.empty:
            _validated(type(estimator).__name__, key, value, parameter.annotation)


def _validated(owner: str, key: str, value: Any, annotation: Any) -> Any:
    try:
        adapter = TypeAdapter(tuple[annotation], config=ConfigDict(arbitrary_types_allowed=True))
        return adapter.validate_python([value])[0]
    except ValidationError as error:
        reasons = ", or ".join(dict.fromkeys(problem["msg"].lower() for problem in error.errors()))
        raise InputError(f"{owner}'s {key} cannot be {value!r}: {reasons}.") from None


def names_estimators(task: Task, name: str, params: Mapping[str, Any]) -> bool:
    """Whether these valid settings bring in estimators of the user's choice."""
    accepted = signature(method_class(task, name), eval_str=True).parameters
    return any(value is not None and _takes_estimators(accepted[key].annotation) for key, value in params.items())


def _takes_estimators(annotation: Any) -> bool:
    return BaseEstimator.__name__ in repr(annotation)


def _build_estimators(value: Any) -> Any:
    """Read `"package.Class"` and `{"class": "package.Class", "params": {...}}` as estimators."""
    match value:
        case list() | tuple():
            return [_build_estimators(item) for item in value]
        case str():
            return _build_estimator(value, {})
        case {"class": str(path), **rest}:
            if unknown := sorted(str(key) for key in rest if key != "params"):
                raise InputError(f"Put {', '.join(unknown)} under 'params', beside 'class: {path}'.")
            if not isinstance(params := rest.get("params") or {}, Mapping):
                raise InputError(f"The params of {path} must have the form {{name: value}}.")
            return _build_estimator(path, params)
        case BaseEstimator():
            return clone(value)
    return value


def _build_estimator(path: str, params: Mapping[str, Any]) -> BaseEstimator:
    try:
        cls = resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import {path!r} ({error}). Give a path like sklearn.linear_model.Ridge.") from None
    if not (isinstance(cls, type) and issubclass(cls, BaseEstimator)):
        raise InputError(f"{path!r} is not a scikit-learn estimator. Give a path like sklearn.linear_model.Ridge.")
    accepted = signature(cls).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        for key in params.keys() - accepted.keys():
            raise unknown_name(f"{cls.__name__} parameter", key, accepted)
    try:
        return cls(**{key: _build_nested(value) for key, value in params.items()})
    except TypeError as error:
        raise InputError(f"Cannot build {path}: {error}. Add it under 'params'.") from None


def _build_nested(value: Any) -> Any:
    """Inside a user's estimator a text is only a text, so an estimator needs the `class` form."""
    if isinstance(value, list):
        return [_build_nested(item) for item in value]
    return _build_estimators(value) if isinstance(value, Mapping) and "class" in value else value
