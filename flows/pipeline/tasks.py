"""The stages of a run, as Prefect tasks. Each may be retried, and none repeats what the ledger has committed."""

import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any
from uuid import UUID

import pandas as pd
import pyarrow as pa
from mlflow import MlflowException
from mlflow.entities import Dataset, DatasetInput
from prefect import Task, runtime
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State as PrefectState
from prefect.client.schemas.objects import TaskRun
from prefect.exceptions import TerminationSignal
from prefect.utilities.annotations import opaque

from flows.pipeline import out_folder
from flows.pipeline.input_copy import read_and_copy, read_copy
from flows.pipeline.inputs import inputs_of
from flows.pipeline.labeled_sets import labeled_set
from flows.pipeline.ledger import Ledger
from flows.pipeline.model_folder import write_model_folder
from flows.pipeline.out_folder import OutFolder
from flows.stores import tags
from flows.stores.prefect_server import expect_record
from ssl_core.errors import InputError
from ssl_core.io.cells import DECIMAL
from ssl_core.io.formats.csv_writer import write_csv
from ssl_core.io.table import CsvStyle, Table
from ssl_core.io.writing import write_table
from ssl_core.result import Result
from ssl_core.settings import Settings
from ssl_core.stages import Checkpoint, Inputs, Work
from ssl_core.summary import Summary, summaries

RETRY_DELAYS_SECONDS = [0.5, 1.0, 10.0, 30.0, 60.0]
QUICK_RETRIES = 2


def _is_worth_retrying(task: Task[..., Any], task_run: TaskRun, state: PrefectState[Any]) -> bool:
    """Bad input stays bad, and a store that is away gets longer to come back than anything else."""
    if isinstance(state.data, InputError):
        return False
    is_outage = isinstance(state.data, MlflowException) and state.data.get_http_status_code() >= 500
    return is_outage or task_run.run_count <= QUICK_RETRIES


def _raise_interruption_behind(error: BaseException | None) -> None:
    """Compiled code turns a Cancel or a Ctrl-C into an error of its own, which would be retried."""
    while isinstance(error, Exception):
        error = error.__cause__ or error.__context__
    if isinstance(error, KeyboardInterrupt | TerminationSignal):
        raise error


def stage[**P, T](name: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Make a function a task with retries. `name` may hold fields of its arguments, in braces."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def recorded(*arguments: Any, **named: Any) -> T:
            expect_record(UUID(runtime.task_run.id))
            try:
                return function(*arguments, **named)
            except Exception as error:
                _raise_interruption_behind(error)
                raise

        prefect_task: Task[..., Any] = Task(
            recorded,
            task_run_name=name,
            retries=len(RETRY_DELAYS_SECONDS),
            retry_delay_seconds=RETRY_DELAYS_SECONDS,
            retry_condition_fn=_is_worth_retrying,
            cache_policy=NO_CACHE,
            persist_result=False,
        )

        @wraps(function)
        def call(*arguments: Any, **named: Any) -> T:
            return prefect_task(*map(opaque, arguments), **named)  # or Prefect would walk through every table

        return call

    return decorate


@stage("ingest")
def ingest(ledger: Ledger, folder: OutFolder) -> Inputs:
    """Read the table and keep a copy of it with the run. A resumed run reads that copy."""
    table = read_copy(ledger) if tags.FINGERPRINT in ledger.tags else read_and_copy(ledger)
    folder.check(out_folder.output_names(table.is_workbook), ledger.settings.files)
    return inputs_of(ledger.settings, table)


@stage("split")
def split(ledger: Ledger, inputs: Inputs) -> Work:
    work, settings, name = Work.prepare(inputs), ledger.settings, inputs.table.name
    ledger.log_params(
        {
            **work.learners[0].problem.method.get_params(deep=False),  # type: ignore[attr-defined]
            **settings.params,
            **settings.model_dump(include=set(Settings.model_fields) - {"params"}, exclude_defaults=True),
            **settings.model_dump(include={"method", "ratio", "seed"}),
            "data": name,
            "fingerprint": inputs.fingerprint,
            "target": ", ".join(target.name for target in inputs.targets),
            "task": ", ".join(dict.fromkeys(target.task for target in inputs.targets)),
        }
    )
    dataset = Dataset(name, inputs.fingerprint[:32], "local", json.dumps({"uri": settings.sources[0]}))
    ledger.store.client.log_inputs(ledger.id, [DatasetInput(dataset)])
    return work


@stage("start")
def start(ledger: Ledger, work: Work) -> Checkpoint:
    """Iteration 0, or the point that an earlier life of the run reached."""
    if checkpoint := ledger.last_sound_checkpoint():
        return checkpoint
    ledger.remove([tags.ITERATIONS])  # those of an earlier life may be more than this one will have
    return _commit(ledger, work, work.start())


@stage("iteration {number}")
def iterate(ledger: Ledger, work: Work, before: Checkpoint, *, number: int) -> Checkpoint:
    return _commit(ledger, work, work.step(before))


def _commit(ledger: Ledger, work: Work, checkpoint: Checkpoint) -> Checkpoint:
    tables = {number: labeled_set(checkpoint.states[number], work.learners[number]) for number in checkpoint.active}
    ledger.commit(checkpoint, tables)
    return checkpoint


@stage("final model")
def final_model(work: Work, last: Checkpoint) -> None:
    work.finalize(last)


@stage("evaluate")
def evaluate(ledger: Ledger, work: Work, last: Checkpoint) -> Result:
    result = Result(work.inputs, work.assess(last), last.histories, ledger.id)
    for number, (assessment, split) in enumerate(zip(result.assessments, work.inputs.splits, strict=True)):
        ledger.log_metrics(ledger.of_target(number, {**assessment.metrics, "n_given": float(len(split.given))}))
    return result


@stage("write outputs")
def write_outputs(ledger: Ledger, result: Result, folder: OutFolder) -> Summary:
    table = result.inputs.table
    summary = result.summary | {"files": out_folder.output_names(table.is_workbook)}
    with folder.replacing(ledger.id, ledger.read_at, ledger.settings.is_experiment) as draft:
        tables = [name for name in summary["files"] if name in (out_folder.PREDICTIONS, out_folder.WORKBOOK)]
        summary["writing_notes"] = [
            note for name in tables for note in write_table(draft / name, [(table, result.answers)])
        ]
        _write_beside(table, draft / out_folder.LABEL_NEXT, result.label_next)
        examples, _ = result.model.answer(table.frame.head())
        write_model_folder(draft / out_folder.MODEL, result.model, examples, bool(ledger.settings.encoder))
        result.report(draft / out_folder.REPORT)
        (draft / out_folder.SUMMARY).write_text(json.dumps(summary, indent=2) + "\n")
        for name in summary["files"]:
            ledger.upload(draft / name)
        for number, of in enumerate(summaries(summary)):
            about = {"name": of["target"][:500], "task": of["task"], "verdict": of["verdict"]}
            ledger.tag({f"{tags.TARGET}{number}": json.dumps(about | {"prefix": ledger.metric_prefix(number)})})
        ledger.tag({tags.VERDICT: ", ".join(dict.fromkeys(of["verdict"] for of in summaries(summary)))})
    return summary


def _write_beside(table: Table, file: Path, frame: pd.DataFrame) -> None:
    """As CSV that opens in the spreadsheet that wrote `table`."""
    columns = [pa.array(values.astype("str") if values.dtype == object else values) for _, values in frame.items()]
    headings = [pa.array([name]) for name in frame.columns]
    write_csv(file, [headings, columns], table.style or CsvStyle(), table.frame.attrs.get(DECIMAL, "."))
