"""How a scheduled run relates to the one before it."""

from mlflow.entities import Run

from flows.pipeline import tags
from flows.pipeline.inputs import read_inputs
from flows.pipeline.ledger import job_key
from flows.pipeline.tasks import target_params
from flows.settings import RunSettings
from flows.stores.mlflow_store import Store
from ssl_core.errors import InputError
from ssl_core.registry import METHODS, tasks_of


def with_settled_task(store: Store, settings: RunSettings) -> RunSettings:
    """New labels must not turn a regression into a classification, or the other way round."""
    if settings.task or len(tasks_of(settings.method)) == 1 or not (last := _last_finished(store, settings)):
        return settings
    task = last.data.params["task"]
    return settings.model_copy(update={"task": task}) if task in METHODS else settings


def is_unchanged(store: Store, settings: RunSettings) -> bool:
    """Whether the last finished run learnt the same thing from the same data."""
    last = _last_finished(store, settings)
    if last is None or last.data.tags[tags.LEARNING_KEY] != settings.learning_key():
        return False
    try:
        inputs = read_inputs(settings)
    except InputError:
        return False  # let a run fail on it, where the team will see that
    return (inputs.fingerprint, target_params(inputs)["task"]) == (
        last.data.tags[tags.FINGERPRINT],
        last.data.params["task"],
    )


def _last_finished(store: Store, settings: RunSettings) -> Run | None:
    query = f"tags.`{tags.JOB_KEY}` = '{job_key(settings)}' and attributes.status = 'FINISHED'"
    return next(store.search(query, [store.experiment_id(settings.experiment)], page=1), None)
