"""The settings of one run: from flags, from a params file, or from the form in Prefect's UI."""

import hashlib
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from flows.yaml_files import read_yaml, validate
from ssl_core import registry
from ssl_core.errors import InputError, unknown_name
from ssl_core.io.options import ReadOptions

PACKAGE = Path(__file__).parent
DEMO = (PACKAGE / "demo" if (PACKAGE / "demo").is_dir() else PACKAGE.parent) / "params" / "mssra.yaml"
PATH_SETTINGS = ("data", "out")
HOUSEKEEPING = {"out", "keep", "schedule", "task"}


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


class Reading(BaseModel):
    """How to read the table, where the file itself leaves that open."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, serialize_by_alias=True, validate_by_name=True
    )

    sheet: str | None = Field(None, description="The workbook's sheet.")
    missing: list[str] = Field([], description="Further cell values that mean a missing value.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, where the file leaves it open.")
    day_first: bool | None = Field(
        None, description="Whether 01/02/2024 is in February, where the file leaves it open."
    )
    encoding: str | None = Field(None, description="The text encoding, such as `cp1251`.")
    header: int | None = Field(None, ge=0, description="The row that holds the column names, or 0 if none does.")

    @property
    def read_options(self) -> ReadOptions:
        values = self.model_dump(include=set(Reading.model_fields) - {"missing"})
        return ReadOptions(missing=tuple(self.missing), **values)


class RunSettings(Reading):
    """What to learn from which table, and what to do with the result."""

    data: str = Field(description="The table: a file, or a folder of Parquet parts.")
    target: str | None = Field(None, description="The column to fill in.")
    task: registry.Task | None = Field(None, description="By default, the target's values decide.")
    method: str = Field("auto", description="How to learn.")
    params: dict[str, Any] = Field({}, description="The method's own settings.")
    ratio: float | None = Field(None, gt=0, le=1, description="Run an experiment that keeps this share of the labels.")
    seed: int = Field(0, ge=0, lt=2**32, description="The seed of all randomness.")
    out: str | None = Field(None, description="The folder for the outputs.")

    drop: list[str] = Field([], description="Columns that are not features.")
    id: list[str] = Field([], description="Columns that identify rows.")
    types: dict[str, Literal["number", "category", "date", "text", "identifier"]] = Field(
        {}, description="The type of each column that was typed wrongly."
    )
    views: list[list[str]] | None = Field(None, description="Two lists of column names or patterns.")
    group: str | None = Field(None, description="Rows that share this column's value stay in one fold.")
    time: str | None = Field(None, description="Validate on rows that are later in this column.")

    name: str | None = Field(None, description="Runs of one name form one history. By default, the file's name.")
    experiment: str | None = Field(None, description="The MLflow experiment. By default, the one in mlflow.yaml.")
    register_as: str | None = Field(
        None, alias="register", pattern=r"^\w[\w .-]*$", description="Enter each model in MLflow's registry."
    )
    keep: int | None = Field(None, ge=1, description="Keep the bulky artifacts of this many runs only.")
    schedule: Schedule | None = Field(None, description="When `fewlabel up` starts a run.")

    @field_validator("drop", "id", "missing", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | int | float) else value

    @field_validator("method")
    @classmethod
    def _method_exists(cls, name: str) -> str:
        if not registry.tasks_of(name):
            raise unknown_name("method", name, dict.fromkeys(n for names in registry.METHODS.values() for n in names))
        return name

    @property
    def job(self) -> str:
        return self.name or Path(self.data).name

    @property
    def title(self) -> str:
        """What both UIs call the run."""
        ratio = [f"R={self.ratio:g}"] if self.ratio else []
        return " · ".join(dict.fromkeys([self.job[:150], self.method, *ratio]))

    @property
    def kinds(self) -> dict[str, str]:
        """The column types that the user has set."""
        return {**self.types, **dict.fromkeys(self.id, "identifier")}

    def learning_key(self) -> str:
        """Equal for settings that give the same model, given the same data and task."""
        return hashlib.sha256(self.model_dump_json(exclude=HOUSEKEEPING).encode()).hexdigest()


def load_settings(file: Path | None, flags: Mapping[str, Any] = {}) -> RunSettings:
    """Flags override the file, which overrides the defaults. With neither a file nor a table, it is the demo."""
    flags = _with_absolute_paths({name: value for name, value in flags.items() if value is not None}, Path.cwd())
    if file is None and "data" not in flags:
        file = DEMO
    values = {"name": file.stem, **_with_absolute_paths(read_yaml(file), file.absolute().parent)} if file else {}
    if file and "data" not in values | flags:
        raise InputError(f"{file} names no table. Add `data: table.csv` to it, or give the table before the flags.")
    if flags.get("method", values.get("method")) != values.get("method", flags.get("method")):
        values.pop("params", None)  # they were another method's
    for merged in ("params", "types"):
        if isinstance(inherited := values.pop(merged, None) or {}, dict):
            flags[merged] = inherited | flags.get(merged, {})
        else:
            raise InputError(f"{file}: {merged} must hold lines of the form `name: value`.")
    return validate(RunSettings, values | flags, source=file.name if file and file != DEMO else None)


def _with_absolute_paths(values: dict[str, Any], base: Path) -> dict[str, Any]:
    paths = {name: values[name] for name in PATH_SETTINGS if isinstance(values.get(name), str | Path)}
    return values | {name: str((base / Path(path).expanduser()).resolve()) for name, path in paths.items()}
