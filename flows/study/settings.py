"""The content of a study's YAML file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from flows.settings import RunSettings
from flows.yaml_files import read_yaml
from ssl_core.errors import InputError, unknown_name
from ssl_core.evaluation.measurement import USUAL_METRICS, Protocol, task_of_metric
from ssl_core.evaluation.ranking import PostHoc
from ssl_core.registry import Task
from ssl_core.settings import Reading, validate

MOST_CELLS = 100_000
USUAL_FOLDS = 10
TABLE_SETTINGS = (
    *Reading.model_fields,
    *("name", "target", "task", "drop", "id", "types", "views", "group", "time", "encoder"),
)


@dataclass(frozen=True)
class Variant:
    """A method at one point of its grid."""

    name: str
    method: str
    params: dict[str, Any]

    @property
    def in_full(self) -> str:
        """The name, with the method and the parameters where it does not give them."""
        spelt = _spelt(self.method, self.params)
        return self.name if self.name == spelt else f"{self.name} ({spelt})"


class MethodGrid(BaseModel):
    """A method with fixed `params`, at every combination of the values in `grid`."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    method: str
    name: str | None = None
    params: dict[str, Any] = {}
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}

    @model_validator(mode="before")
    @classmethod
    def _a_name_is_a_method(cls, value: Any) -> Any:
        return {"method": value} if isinstance(value, str) else value

    def variants(self) -> list[Variant]:
        variants = []
        for values in product(*self.grid.values()):
            point = dict(zip(self.grid, values, strict=True))
            shown = point if self.name else self.params | point
            variants.append(Variant(_spelt(self.name or _brief(self.method), shown), self.method, self.params | point))
        return variants


class StudySettings(BaseModel):
    """Each of `datasets` is a `path`, with those of a run's settings that describe its table."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str
    experiment: str | None = None
    datasets: list[dict[str, Any]] = Field(min_length=1)
    methods: list[MethodGrid] = Field(min_length=1)
    ratios: list[Annotated[float, Field(gt=0, le=1)]] = Field([0.1], min_length=1)
    seeds: list[Annotated[int, Field(ge=0, lt=2**32)]] = Field([0], min_length=1)
    folds: int | None = Field(None, ge=2)
    protocol: Protocol = Protocol.RANDOM_SPLIT
    metrics: list[str] = []
    baseline: str | None = None
    post_hoc: PostHoc = "wilcoxon-holm"

    @field_validator("datasets", "methods", "ratios", "seeds", "metrics", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [value]

    @field_validator("ratios", "seeds")
    @classmethod
    def _each_once(cls, values: list[Any]) -> list[Any]:
        return sorted(set(values))

    @field_validator("metrics")
    @classmethod
    def _metrics_exist(cls, names: list[str]) -> list[str]:
        return [metric for name in names if task_of_metric(metric := name.removeprefix("neg_"))]

    @model_validator(mode="after")
    def _settle_the_protocol(self) -> Self:
        if self.folds and "protocol" not in self.model_fields_set:
            self.protocol = Protocol.K_FOLD
        if self.protocol is Protocol.RANDOM_SPLIT:
            if self.folds:
                raise ValueError("a random split has no `folds`. Remove them, or choose a k-fold protocol")
            return self
        self.folds = self.folds or USUAL_FOLDS
        if self.protocol is Protocol.INVERTED:
            if "ratios" in self.model_fields_set:
                raise ValueError(f"{self.protocol} labels one fold, so `folds` sets the ratio. Remove `ratios`")
            self.ratios = [1 / self.folds]
        return self

    @model_validator(mode="after")
    def _is_feasible(self) -> Self:
        n_variants = sum(prod(map(len, method.grid.values())) for method in self.methods)
        n_cells = len(self.datasets) * n_variants * len(self.ratios) * len(self.seeds) * (self.folds or 1)
        if n_cells > MOST_CELLS:
            raise ValueError(f"the study has {n_cells:,} cells, and the limit is {MOST_CELLS:,}. Split it up")
        _require_distinct("methods", names := [variant.name for variant in self.variants])
        if self.baseline not in (None, *names):
            raise unknown_name("method in this study", self.baseline, names)
        return self

    @property
    def variants(self) -> list[Variant]:
        return [variant for method in self.methods for variant in method.variants()]

    def further_metrics(self, task: Task) -> list[str]:
        return [name for name in self.metrics if task_of_metric(name) == task and name not in USUAL_METRICS[task]]


def load_study(file: Path) -> tuple[StudySettings, list[RunSettings]]:
    """The study, and the settings of each of its tables."""
    study = validate(StudySettings, {"name": file.stem} | read_yaml(file), source=file.name)
    tables = [_table_settings(entry, file, number) for number, entry in enumerate(study.datasets, 1)]
    stems = Counter(Path(table.sources[0]).stem for table in tables if not table.name)
    tables = [table.model_copy(update={"name": table.name or _default_name(table, stems)}) for table in tables]
    _require_distinct(f"data sets of {file.name}", [table.job for table in tables])
    return study, tables


def _table_settings(entry: Mapping[str, Any], file: Path, number: int) -> RunSettings:
    source = f"{file.name}, data set {number}"
    for name in entry.keys() - {"path", *TABLE_SETTINGS}:
        raise InputError(f"{source}: {unknown_name('setting', name, ['path', *TABLE_SETTINGS])}")
    values = dict(entry)
    if not isinstance(path := values.pop("path", None), str):
        raise InputError(f"{source} names no file. Write it like {{path: table.csv, target: y}}.")
    return validate(RunSettings, values | {"data": str((file.parent / Path(path).expanduser()).resolve())}, source)


def _default_name(table: RunSettings, stems: Counter[str]) -> str:
    """The file's, with more of what sets it apart if the study has another file of that name."""
    path = Path(table.sources[0])
    if stems[path.stem] == 1:
        return path.stem
    return " ".join(filter(None, [f"{path.parent.name}/{path.name}", table.sheet, *table.targets]))


def _require_distinct(kind: str, names: list[str]) -> None:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} of the {kind} are called {name!r}. Give each a `name` of its own.")


def _spelt(name: str, params: Mapping[str, Any]) -> str:
    return " ".join([name, *(f"{key}={_brief(value)}" for key, value in params.items())])


def _brief(value: Any) -> str:
    """A parameter's value for a method's name, with an estimator by its class alone."""
    match value:
        case {"class": str(path), **rest} if isinstance(params := rest.get("params") or {}, dict):
            listed = ", ".join(f"{key}={_brief(item)}" for key, item in params.items())
            return _brief(path) + (f"({listed})" if listed else "")
        case list():
            return f"[{', '.join(map(_brief, value))}]"
        case str() if all(part.isidentifier() for part in value.split(".")):
            return value.rpartition(".")[2]
    return "default" if value is None else str(value)
