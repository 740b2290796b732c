"""The settings of one run: from flags, from a params file, or from the form in Prefect's UI."""

import hashlib
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from flows.yaml_files import read_yaml
from ssl_core.errors import InputError
from ssl_core.settings import Settings, validate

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


class RunSettings(Settings):
    """What to learn from which table, and what to do with the result."""

    data: str = Field(description="The table: a file, or a folder of Parquet parts.")
    out: str | None = Field(None, description="The folder for the outputs.")
    name: str | None = Field(None, description="Runs of one name form one history. By default, the file's name.")
    experiment: str | None = Field(None, description="The MLflow experiment. By default, the one in mlflow.yaml.")
    register_as: str | None = Field(
        None, alias="register", pattern=r"^\w[\w .-]*$", description="Enter each model in MLflow's registry."
    )
    keep: int | None = Field(None, ge=1, description="Keep the bulky artifacts of this many runs only.")
    schedule: Schedule | None = Field(None, description="When `fewlabel up` starts a run.")

    @property
    def job(self) -> str:
        return self.name or Path(self.data).name

    @property
    def title(self) -> str:
        """What both UIs call the run."""
        ratio = [f"R={self.ratio:g}"] if self.ratio else []
        return " · ".join(dict.fromkeys([self.job[:150], self.method, *ratio]))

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
