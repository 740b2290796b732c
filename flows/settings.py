"""The settings of one run: from flags, from a params file, or from the form in Prefect's UI."""

import hashlib
import re
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, Field, GetJsonSchemaHandler, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from flows.stores.addresses import hide_password, is_url
from flows.stores.home import sqlite_url
from flows.yaml_files import read_yaml
from ssl_core.errors import InputError
from ssl_core.registry import METHODS, Task
from ssl_core.settings import Reading, Settings, setting, validate

PACKAGE = Path(__file__).parent
DEMO = (PACKAGE / "demo" if (PACKAGE / "demo").is_dir() else PACKAGE.parent) / "params" / "mssra.yaml"
PATH_SETTINGS = ("data", "labels", "out")
HOUSEKEEPING = {*PATH_SETTINGS, "keep", "schedule", "settled_tasks"}
FIRST_IN_FORM = ("data", "target", "method", "params", "ratio", "seed", "out", "task")


class Schedule(BaseModel):
    """When `fewlabel up` starts a run."""

    model_config = ConfigDict(extra="forbid")

    cron: str | None = Field(None, description="Such as `0 2 * * *`.")
    interval: timedelta | None = Field(None, gt=timedelta(0), description="Seconds, or a duration such as `PT6H`.")
    timezone: str = Field("UTC", description="Such as `Europe/Athens`.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.cron is None) == (self.interval is None):
            raise ValueError("give either `cron` or `interval`")
        return self

    def __str__(self) -> str:
        return f"every {self.interval}" if self.interval else f"at {self.cron} ({self.timezone})"


class RunSettings(Settings):
    """What to learn from which table, and what to do with the result."""

    data: str | list[str] = Field(
        title="Table", description="A file, a folder of Parquet parts, a database's URL, or several files to stack."
    )
    out: str | None = setting(None, "Output folder", "By default, a new one in `fewlabel-runs`.")
    name: str | None = setting(None, "Job's name", "Runs of one name form one history. By default, the file's name.")
    experiment: str | None = setting(None, "MLflow experiment", "By default, the one in mlflow.yaml.")
    register_as: str | None = setting(
        None, "Register as", "Enter each model in MLflow's registry.", alias="register", pattern=r"^\w[\w .-]*$"
    )
    keep: int | None = setting(None, "Runs to keep", "Keep the bulky artifacts of this many runs only.", ge=1)
    schedule: SkipJsonSchema[Schedule | None] = None

    # The flow sets these: how a custom run differs from its deployment, and each target's task in the job's last run.
    changes: SkipJsonSchema[str | None] = None
    settled_tasks: SkipJsonSchema[list[Task] | None] = None

    @field_validator("data")
    @classmethod
    def _keeps_no_password(cls, data: str | list[str]) -> str | list[str]:
        if not (sources := [hide_password(source) for source in _listed(data)]):
            raise ValueError("name at least one table")
        return sources if len(sources) > 1 else sources[0]

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        """Prefect's form: the usual settings come first, and the methods are a choice."""
        schema = handler.resolve_ref_schema(handler(core_schema))
        fields = schema["properties"]
        order = dict.fromkeys([*FIRST_IN_FORM, *(name for name in fields if name not in Reading.model_fields), *fields])
        schema["properties"] = {
            name: _with_switch(fields[name]) | {"position": place} for place, name in enumerate(order)
        }
        ours = list(dict.fromkeys(name for names in METHODS.values() for name in names))
        kinds = [{"title": "Built in", "type": "string", "enum": ours}, {"title": "Your own class", "type": "string"}]
        schema["properties"]["method"].pop("type", None)
        schema["properties"]["method"]["anyOf"] = kinds
        return schema

    @property
    def sources(self) -> list[str]:
        return _listed(self.data)

    @property
    def files(self) -> list[Path]:
        """All that are read."""
        return [Path(source) for source in (*self.sources, self.labels) if source and not is_url(source)]

    @property
    def is_one_file(self) -> bool:
        return len(self.files) == len(self.sources) == 1 and not (self.labels or self.query)

    @property
    def job(self) -> str:
        first = self.sources[0]
        return self.name or Path(first.partition("?")[0] if is_url(first) else first).name

    @property
    def is_experiment(self) -> bool:
        return bool(self.ratio or self.changes)

    def run_name(self, when: str) -> str:
        """What tells a job's runs apart comes early, since MLflow's table shows only the start."""
        variant = self.changes or (self.ratio and f"R={self.ratio:g}") or ""
        return " · ".join(dict.fromkeys(part[:70] for part in (self.job, variant, when, self.method) if part))

    def job_key(self) -> str:
        """Equal for the runs that form one history."""
        identity = (self.job, self.target, *["experiment"] * self.is_experiment)
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:32]

    def learning_key(self) -> str:
        """Equal for settings that give the same outputs, given the same data."""
        return hashlib.sha256(self.model_dump_json(exclude=HOUSEKEEPING).encode()).hexdigest()

    def starting_at(self, base: Path) -> Self:
        return self.model_copy(update=_absolute_paths(dict(self), base))


def load_settings(file: Path | None, flags: Mapping[str, Any] = {}) -> RunSettings:
    """Flags override the file, which overrides the defaults. With neither a file nor a table, it is the demo."""
    flags = {name: value for name, value in flags.items() if value is not None}
    flags |= _absolute_paths(flags, Path.cwd())
    if file is None and "data" not in flags:
        file = DEMO
    values = {"name": file.stem, **read_yaml(file)} if file else {}
    if file:
        values |= _absolute_paths(values, file.absolute().parent)
        if "data" not in values | flags:
            raise InputError(f"{file} names no table. Add `data: table.csv` to it, or give the table before the flags.")
    if flags.get("method", values.get("method")) != values.get("method", flags.get("method")):
        values.pop("params", None)  # they were another method's
    if "ratio" in flags and "ratio" not in values:
        values.pop("out", None)  # it is the job's
    for merged in ("params", "types"):
        if isinstance(inherited := values.pop(merged, None) or {}, dict):
            flags[merged] = inherited | flags.get(merged, {})
        else:
            raise InputError(f"{file}: {merged} must hold lines of the form `name: value`.")
    return validate(RunSettings, values | flags, source=file.name if file and file != DEMO else None)


def _with_switch(field: dict[str, Any]) -> dict[str, Any]:
    """The form would offer `str`, `list` and `None`."""
    kinds = field.get("anyOf", [])
    is_one_or_more = {"string", "array"} <= {kind.get("type") for kind in kinds}
    titles = {"null": "Not set"} | ({"string": "One", "array": "Several"} if is_one_or_more else {})
    named = [kind | {"title": titles.get(kind.get("type"), "Set")} for kind in kinds]
    return field | {"anyOf": named} if named else field


def _listed(data: str | list[str]) -> list[str]:
    return data if isinstance(data, list) else [data]


def _absolute_paths(values: Mapping[str, Any], base: Path) -> dict[str, Any]:
    def absolute(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(absolute, value))
        if isinstance(value, str) and is_url(value):
            return _absolute_database(value, base)
        return str((base / Path(value).expanduser()).resolve()) if isinstance(value, str | Path) else value

    encoder = values.get("encoder")
    is_folder = isinstance(encoder, str) and (base / encoder).is_dir()  # or else it is a hub's name
    return {name: absolute(values[name]) for name in (*PATH_SETTINGS, *["encoder"] * is_folder) if name in values}


def _absolute_database(url: str, base: Path) -> str:
    if match := re.fullmatch(r"(sqlite[\w+]*):///([^?]+)(.*)", url):
        return sqlite_url(base / unquote(match[2]), match[1]) + match[3]
    return url
