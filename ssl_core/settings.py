"""What to learn from a table, and how to read it. The keywords of `fill`, the flags and a params file all end here."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from ssl_core import registry
from ssl_core.errors import InputError, unknown_name
from ssl_core.io.options import ReadOptions

type Metric = Literal["rmse", "mae", "accuracy", "balanced_accuracy", "f1", "macro_f1"]
type ColumnType = Literal["number", "category", "date", "text", "vector", "identifier"]


def setting(default: Any, title: str, description: str, **constraints: Any) -> Any:
    """A field with the title and the help that a form shows."""
    return Field(default, title=title, description=description, **constraints)


class Reading(BaseModel):
    """How to read the table, where the file itself leaves that open."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, serialize_by_alias=True, validate_by_name=True
    )

    sheet: str | None = setting(None, "Sheet", "The workbook's sheet.")
    missing: list[str] = setting([], "Missing values", "Further cell values that mean a missing value.")
    decimal: Literal[".", ","] | None = setting(None, "Decimal mark", "Where the file leaves it open.")
    day_first: bool | None = setting(
        None, "Day first", "Whether 01/02/2024 is in February, if the file leaves it open."
    )
    encoding: str | None = setting(None, "Text encoding", "Such as `cp1251`.")
    header: int | None = setting(None, "Header row", "The row that holds the column names, or 0 if none does.", ge=0)

    @property
    def read_options(self) -> ReadOptions:
        values = self.model_dump(include=set(Reading.model_fields) - {"missing"})
        return ReadOptions(missing=tuple(self.missing), **values)


class Settings(Reading):
    """What to learn from a table."""

    target: str | list[str] | None = setting(None, "Target", "The column to fill in, or a list of them.")
    task: registry.Task | None = setting(None, "Task", "By default, the target's values decide.")
    method: str = setting("auto", "Method", "How to learn.")
    params: dict[str, Any] = setting({}, "Method's settings", "Such as `max_iter`.")
    ratio: float | None = setting(
        None, "Labelled ratio", "Run an experiment that keeps this share of the labels.", gt=0, le=1
    )
    seed: int = setting(0, "Seed", "The seed of all randomness.", ge=0, lt=2**32)
    level: float = setting(0.9, "Coverage", "The share of true values that the intervals should hold.", gt=0, lt=1)
    positive: str | None = setting(None, "Class that matters", "By default, a class that is rare.")
    metric: Metric | None = setting(None, "Metric", "What to score and decide by.")
    by: str | None = setting(None, "Means by", "Give the target's mean for each value of this column.")

    query: str | None = setting(None, "SQL query", "The query that gives the table, where the data is a database.")
    labels: str | None = setting(None, "Table of labels", "A second table that holds the target, joined on `id`.")
    drop: list[str] = setting([], "Columns to drop", "Columns that are not features.")
    id: list[str] = setting([], "Identifiers", "Columns that identify rows.")
    types: dict[str, ColumnType] = setting({}, "Column types", "The type of each column that was typed wrongly.")
    weight: str | None = setting(None, "Weights", "The column that says how much each label counts.")
    group: str | None = setting(None, "Groups", "Rows that share this column's value stay in one fold.")
    time: str | None = setting(None, "Time", "Validate on rows that are later in this column.")
    views: list[list[str]] | None = setting(None, "Views", "Two lists of column names or patterns.")
    encoder: str | None = setting(None, "Text encoder", "A sentence-transformers model, by hub name or folder.")

    @field_validator("drop", "id", "missing", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | int | float) else value

    @field_validator("positive", mode="before")
    @classmethod
    def _a_class_is_named_in_text(cls, value: Any) -> Any:
        return None if value is None else str(value)

    @field_validator("target")
    @classmethod
    def _a_list_of_one_is_one(cls, value: str | list[str] | None) -> str | list[str] | None:
        return value if not isinstance(value, list) or len(value) > 1 else next(iter(value), None)

    @field_validator("method")
    @classmethod
    def _method_exists(cls, name: str) -> str:
        registry.check_method_name(name)
        return name

    @property
    def targets(self) -> list[str | None]:
        """None stands for the one that the file declares."""
        return list(self.target) if isinstance(self.target, list) else [self.target]

    @property
    def kinds(self) -> dict[str, str]:
        """The column types that the user has set."""
        return {**self.types, **dict.fromkeys(self.id, "identifier")}


def validate[Checked: BaseModel](model: type[Checked], values: Mapping[str, Any], source: str | None = None) -> Checked:
    where = f"{source}: " if source else ""
    known = [field.alias or name for name, field in model.model_fields.items()]
    for name in values.keys() - known:
        raise InputError(f"{where}{unknown_name('setting', name, known)}")
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}".removeprefix(": ")
            for problem in error.errors()
        ]
        raise InputError(f"{where}{'; '.join(problems).rstrip('.')}.") from None
