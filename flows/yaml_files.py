"""Read YAML, with errors that name the cause and the fix."""

import re
from pathlib import Path
from typing import Any

import yaml

from ssl_core.errors import InputError, unknown_name


class _Loader(yaml.SafeLoader):
    """Reads 1e-3 as the number that people mean by it, and lets no key silently replace an earlier one."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode) and key.value != "<<"):
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return node


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^[-+]?[\d.]*\d[eE][-+]?\d+$"), "-+.0123456789")


def parse_value(text: str) -> Any:
    """A value that was typed on the command line, read as it would be in a file."""
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError, ValueError:
        raise InputError(f"Cannot read {text!r}. Write it as in YAML: 5, rbf, [a, b] or {{key: value}}.") from None


def read_yaml(file: Path) -> dict[str, Any]:
    try:
        content = yaml.load(file.read_bytes(), _Loader)
    except FileNotFoundError:
        raise unknown_name("file", str(file), map(str, file.parent.glob("*.y*ml"))) from None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:  # its own text quotes the line, which may hold a password
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{file} is not valid YAML{line}: {error.problem}.") from None
    except yaml.YAMLError, ValueError:
        raise InputError(f"{file} is not a YAML file. Save it as UTF-8 text.") from None
    if not isinstance(content, dict | None):
        raise InputError(f"{file} must hold lines of the form `name: value`.")
    return content or {}
