"""Read a YAML file into a pydantic model, with errors that name the cause and the fix."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from ssl_core.errors import InputError, unknown_name

Settings = TypeVar("Settings", bound=BaseModel)


def read_yaml(file: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(file.read_bytes())
    except FileNotFoundError:
        raise unknown_name("file", str(file), map(str, file.parent.glob("*.y*ml"))) from None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:  # its own text quotes the line, which may hold a password
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{file} is not valid YAML{line}: {error.problem}.") from None
    except yaml.YAMLError:
        raise InputError(f"{file} is not a YAML file. Save it as UTF-8 text.") from None
    if not isinstance(content, dict | None):
        raise InputError(f"{file} must hold lines of the form `name: value`.")
    return content or {}


def validate(model: type[Settings], values: Mapping[str, Any], source: str | None = None) -> Settings:
    where = f"{source}: " if source else ""
    for name in values.keys() - model.model_fields.keys():
        raise InputError(f"{where}{unknown_name('setting', name, model.model_fields)}")
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}".removeprefix(": ")
            for problem in error.errors()
        ]
        raise InputError(f"{where}{'; '.join(problems).rstrip('.')}.") from None
