"""The stages of a run, as Prefect tasks. Each may be retried, and none repeats what the ledger has committed."""

import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any
from uuid import UUID

from mlflow import MlflowException
from mlflow.entities import Dataset, DatasetInput
from prefect import Task, runtime
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State as PrefectState
from prefect.client.schemas.objects import TaskRun
from prefect.utilities.annotations import opaque

from flows.pipeline import out_folder, tags
from flows.pipeline.inputs import file_stamp, read_inputs
from flows.pipeline.labeled_sets import labeled_set
from flows.pipeline.ledger import INPUT, Ledger
from flows.pipeline.model_folder import write_model_folder
from flows.stores.prefect_server import expect_record
from ssl_core.errors import InputError
from ssl_core.io.writing import write_table
from ssl_core.result import Result
from ssl_core.stages import Checkpoint, Inputs, Work
from ssl_core.summary import Summary, summaries

RETRY_DELAYS_SECONDS = [0.5, 1.0, 10.0, 30.0, 60.0]
QUICK_RETRIES = 2


def _is_worth_retrying(task: Task[..., Any], task_run: TaskRun, state: PrefectState[Any]) -> bool:
    """Bad input stays bad, and a store that is away gets longer to come back than anything else."""
    if isinstance(state.data, InputError):
        return False
    return isinstance(state.data, MlflowException) or task_run.run_count <= QUICK_RETRIES


def stage[**P, T](name: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Make a function a task with retries. `name` may hold fields of its arguments, in braces."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def recorded(*arguments: Any, **named: Any) -> T:
            expect_record(UUID(runtime.task_run.id))
            return function(*arguments, **named)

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
def ingest(ledger: Ledger) -> Inputs:
    """Read the table and keep a copy of it with the run. A resumed run reads that copy."""
    settings, path = ledger.settings, Path(ledger.settings.data)
    if tags.FINGERPRINT in ledger.tags:
        with ledger.downloaded(f"{INPUT}/{path.name}") as copy:
            inputs = read_inputs(settings, copy)
        if inputs.fingerprint != ledger.tags[tags.FINGERPRINT]:
            raise InputError(
                f"The copy of {path.name} in run {ledger.id} is not what the run began with. Start a new run."
            )
        return inputs
    stamp, inputs = file_stamp(path), read_inputs(settings)
    ledger.upload(path, INPUT)
    if file_stamp(path) != stamp:
        raise RuntimeError(f"{path} changed while it was being read.")
    ledger.tag({tags.FINGERPRINT: inputs.fingerprint})
    return inputs


@stage("split")
def split(ledger: Ledger, inputs: Inputs) -> Work:
    work, settings, name = Work.prepare(inputs), ledger.settings, inputs.table.name
    ledger.log_params(
        {
            **work.learners[0].problem.method.get_params(deep=False),  # type: ignore[attr-defined]
            **settings.params,
            **settings.model_dump(include={"drop", "id", "group", "time", "missing", "views"}, exclude_defaults=True),
            **settings.model_dump(include={"method", "ratio", "seed"}),
            "data": name,
            "fingerprint": inputs.fingerprint,
            **target_params(inputs),
        }
    )
    dataset = Dataset(name, inputs.fingerprint[:32], "local", json.dumps({"uri": settings.data}))
    ledger.store.client.log_inputs(ledger.id, [DatasetInput(dataset)])
    return work


def target_params(inputs: Inputs) -> dict[str, str]:
    return {
        "target": ", ".join(target.name for target in inputs.targets),
        "task": ", ".join(dict.fromkeys(target.task for target in inputs.targets)),
    }


@stage("start")
def start(ledger: Ledger, work: Work) -> Checkpoint:
    """Iteration 0, or the point that an earlier life of the run reached."""
    return ledger.last_sound_checkpoint() or _commit(ledger, work, work.start())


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
def write_outputs(ledger: Ledger, result: Result, folder: Path) -> Summary:
    table = result.inputs.table
    summary = result.summary | {"files": out_folder.output_names(table.is_workbook)}
    out_folder.check_out_folder(folder, summary["files"], Path(ledger.settings.data))
    with out_folder.replacing(folder, ledger.id) as draft:
        for name in {out_folder.PREDICTIONS, out_folder.WORKBOOK}.intersection(summary["files"]):
            write_table(draft / name, [(table, result.answers)])
        write_model_folder(draft / out_folder.MODEL, result.model, result.model.answer(table.frame.head())[0])
        result.report(draft / out_folder.REPORT)
        (draft / out_folder.SUMMARY).write_text(json.dumps(summary, indent=2) + "\n")
        for name in summary["files"]:
            ledger.upload(draft / name)
    ledger.tag({tags.VERDICT: ", ".join(dict.fromkeys(of["verdict"] for of in summaries(summary)))})
    return summary
