"""The stages of a run, as Prefect tasks. Each may be retried, and none repeats what the ledger has committed."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from mlflow import MlflowException
from mlflow.entities import Dataset, DatasetInput
from prefect import Task, runtime
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State as PrefectState
from prefect.client.schemas.objects import TaskRun
from prefect.utilities.annotations import opaque

from flows.pipeline import out_folder, tags
from flows.pipeline.inputs import Inputs, file_stamp, read_inputs
from flows.pipeline.labeled_sets import labeled_set
from flows.pipeline.ledger import INPUT, Checkpoint, Ledger
from flows.pipeline.model_folder import write_model_folder
from flows.pipeline.summary import Summary, summarize
from flows.stores.prefect_server import expect_record
from ssl_core.base import Problem
from ssl_core.errors import InputError
from ssl_core.estimators import TableEstimator
from ssl_core.evaluation.assessment import Assessment, assess
from ssl_core.evaluation.progress import IterationScorer
from ssl_core.io.writing import write_table
from ssl_core.loop import Model, State
from ssl_core.report.run import render_run_report
from ssl_core.serving import ServedModel

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

RETRY_DELAYS_SECONDS = [0.5, 1.0, 10.0, 30.0, 60.0]
QUICK_RETRIES = 2


def _is_worth_retrying(task: Task[..., Any], task_run: TaskRun, state: PrefectState[Any]) -> bool:
    """Bad input stays bad, and a store that is away gets longer to come back than anything else."""
    if isinstance(state.data, InputError):
        return False
    return isinstance(state.data, MlflowException) or task_run.run_count <= QUICK_RETRIES


def stage(name: str) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Make a function a task with retries. `name` may hold fields of its arguments, in braces."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @wraps(function)
        def recorded(*arguments: Any, **named: Any) -> Result:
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
        def call(*arguments: Any, **named: Any) -> Result:
            return prefect_task(*map(opaque, arguments), **named)  # or Prefect would walk through every table

        return call

    return decorate


@dataclass(frozen=True)
class Work:
    """What the stages after the split share."""

    ledger: Ledger
    inputs: Inputs
    estimator: TableEstimator
    problem: Problem
    scorer: IterationScorer

    def commit(self, state: State, predictor: Model | None, history: list[dict[str, float]]) -> Checkpoint:
        checkpoint = Checkpoint(state, [*history, self.scorer(state, predictor)])
        table = labeled_set(state, self.inputs.split, self.problem.target, self.inputs.target.name)
        self.ledger.commit(checkpoint, table)
        return checkpoint


@stage("ingest")
def ingest(ledger: Ledger) -> Inputs:
    """Read the table and keep a copy of it with the run. A resumed run reads that copy."""
    settings, name = ledger.settings, Path(ledger.settings.data).name
    if tags.FINGERPRINT in ledger.tags:
        with ledger.downloaded(f"{INPUT}/{name}") as copy:
            inputs = read_inputs(settings, copy)
        if inputs.fingerprint != ledger.tags[tags.FINGERPRINT]:
            raise InputError(f"The copy of {name} in run {ledger.id} is not what the run began with. Start a new run.")
        return inputs
    inputs = read_inputs(settings)
    ledger.upload(inputs.path, INPUT)
    if file_stamp(inputs.path) != inputs.stamp:
        raise RuntimeError(f"{inputs.path} changed while it was being read.")
    ledger.tag({tags.FINGERPRINT: inputs.fingerprint})
    return inputs


@stage("split")
def split(ledger: Ledger, inputs: Inputs) -> Work:
    """Hide labels by the ratio, encode the rows, and do the method's label-free work."""
    estimator = inputs.new_estimator()
    problem = estimator.make_problem(inputs.split.X_train, inputs.split.y_train)
    settings, name = ledger.settings, inputs.path.name
    ledger.log_params(
        {
            **problem.method.get_params(deep=False),  # type: ignore[attr-defined]
            **settings.params,
            **settings.model_dump(include={"drop", "id", "group", "time", "missing", "views"}, exclude_defaults=True),
            **settings.model_dump(include={"method", "ratio", "seed"}),
            "data": name,
            "fingerprint": inputs.fingerprint,
            "target": inputs.target.name,
            "task": inputs.target.task,
        }
    )
    dataset = Dataset(name, inputs.fingerprint[:32], "local", json.dumps({"uri": settings.data}))
    ledger.store.client.log_inputs(ledger.id, [DatasetInput(dataset)])
    return Work(ledger, inputs, estimator, problem, IterationScorer(estimator, problem, inputs.split))


@stage("start")
def start(work: Work) -> Checkpoint:
    """Iteration 0, or the point that an earlier life of the run reached."""
    return work.ledger.last_sound_checkpoint() or work.commit(work.problem.start(), None, [])


@stage("iteration {number}")
def iterate(work: Work, before: Checkpoint, *, number: int) -> Checkpoint:
    state, predictor = work.problem.method.step(work.problem.geometry, before.state)
    return work.commit(state, predictor, before.history)


@stage("final model")
def final_model(work: Work, last: Checkpoint) -> TableEstimator:
    return work.estimator.finalize(work.problem, last.state)


@stage("evaluate")
def evaluate(work: Work, estimator: TableEstimator, last: Checkpoint) -> Assessment:
    assessment = assess(estimator, work.problem, last.state, work.inputs.split)
    work.ledger.log_metrics({**assessment.metrics, "n_given": float(last.state.given.sum())})
    return assessment


@stage("write outputs")
def write_outputs(work: Work, assessment: Assessment, last: Checkpoint, folder: Path) -> Summary:
    ledger, inputs = work.ledger, work.inputs
    summary = summarize(ledger.id, inputs, assessment)
    out_folder.check_out_folder(folder, summary["files"], Path(ledger.settings.data))
    report = render_run_report(
        title=inputs.path.name,
        summary=summary,
        history=last.history,
        split=inputs.split,
        assessment=assessment,
    )
    model = ServedModel(assessment.predictor, inputs.settings.read_options.missing)
    with out_folder.replacing(folder, ledger.id) as draft:
        for name in {out_folder.PREDICTIONS, out_folder.WORKBOOK}.intersection(summary["files"]):
            write_table(draft / name, [(inputs.table, assessment.answers)])
        write_model_folder(draft / out_folder.MODEL, model, model.predict(inputs.split.X.head()))
        (draft / out_folder.REPORT).write_text(report, encoding="utf-8")
        (draft / out_folder.SUMMARY).write_text(json.dumps(summary, indent=2) + "\n")
        for name in summary["files"]:
            ledger.upload(draft / name)
    ledger.tag({tags.VERDICT: summary["verdict"]})
    return summary
