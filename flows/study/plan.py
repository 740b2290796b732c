"""From a study's file to its cells. Whatever is wrong with the input shows here."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from flows.pipeline.inputs import read_inputs
from flows.settings import RunSettings
from flows.study.cells import Cell, Dataset
from flows.study.settings import StudySettings, Variant, load_study
from ssl_core.errors import InputError
from ssl_core.evaluation.measurement import Protocol
from ssl_core.parameters import build_method
from ssl_core.registry import tasks_of
from ssl_core.stages import Inputs


@dataclass(frozen=True)
class Plan:
    """`files` are the study's own and its tables."""

    settings: StudySettings
    files: list[Path]
    datasets: list[Dataset]
    cells: list[Cell]


def plan_study(file: Path) -> Plan:
    settings, tables = load_study(file)
    variants = settings.variants
    if settings.protocol is Protocol.INVERTED and (timed := [table.job for table in tables if table.time]):
        raise InputError(f"Data set {timed[0]} has a `time`, so {settings.protocol} would predict its past.")
    datasets = [_read(table, variants) for table in tables]
    folds = [(number, settings.folds) for number in range(settings.folds)] if settings.folds else [None]
    cells = [
        Cell(dataset, variant, *split, settings.protocol)
        for dataset, variant in _pair(datasets, variants)
        for split in product(settings.ratios, settings.seeds, folds)
    ]
    return Plan(settings, [file, *(Path(table.sources[0]) for table in tables)], datasets, cells)


def _read(table: RunSettings, variants: list[Variant]) -> Dataset:
    try:
        inputs = _read_for(table, variants)
        split, *others = inputs.splits
        if others:
            raise InputError("Give one target. For another, list the table again.")
        estimator = inputs.new_estimator(split)
    except InputError as error:
        raise InputError(f"Data set {table.job}: {error}") from None
    described = inputs.fingerprint + table.model_dump_json(exclude={"data", "method"})
    fingerprint = hashlib.sha256(described.encode()).hexdigest()
    rows = split.X, split.truth, split.groups, split.times
    return Dataset(table.job, fingerprint, split.task, *rows, estimator)


def _read_for(table: RunSettings, variants: list[Variant]) -> Inputs:
    """If the methods that have one task all have the same, they settle it for a target that can serve them."""
    settling = {tasks[0]: variant.method for variant in variants if len(tasks := tasks_of(variant.method)) == 1}
    if len(settling) == 1:
        with suppress(InputError):
            inputs = read_inputs(table.model_copy(update={"method": settling.popitem()[1]}))
            if inputs.splits:
                return inputs
    return read_inputs(table)


def _pair(datasets: list[Dataset], variants: list[Variant]) -> list[tuple[Dataset, Variant]]:
    """Each method with the data sets of its task. None of either may be left without a partner."""
    tasks = list(dict.fromkeys(dataset.task for dataset in datasets))
    for variant in variants:
        for task in [task for task in tasks if task in tasks_of(variant.method)] or tasks:
            build_method(task, variant.method, variant.params, 0)
    pairs = [(data, variant) for data, variant in product(datasets, variants) if data.task in tasks_of(variant.method)]
    for name, task in {(data.name, data.task) for data in datasets} - {(data.name, data.task) for data, _ in pairs}:
        raise InputError(f"Data set {name} needs {task}, which none of the methods does. Add one, or set its `task`.")
    return pairs
