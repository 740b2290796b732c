"""How a scheduled run relates to the one before it."""

from contextlib import suppress

from mlflow import MlflowException
from mlflow.entities import Run

from flows.pipeline.inputs import read_table
from flows.pipeline.out_folder import OutFolder
from flows.settings import RunSettings
from flows.stores import tags
from flows.stores.mlflow_store import Store
from flows.teams.history import targets_of
from ssl_core.errors import InputError
from ssl_core.registry import tasks_of


def with_settled_tasks(store: Store, settings: RunSettings) -> RunSettings:
    """New labels must not turn a regression into a classification, or the other way round."""
    if settings.task or len(tasks_of(settings.method)) == 1 or not (last := _last_finished(store, settings)):
        return settings
    tasks = [target.task for target in targets_of(last)]
    return settings.model_copy(update={"settled_tasks": tasks}) if len(tasks) == len(settings.targets) else settings


def is_unchanged(store: Store, settings: RunSettings, folder: OutFolder | None) -> bool:
    """Whether the outputs in the folder, or else the job's last, were learnt in the same way from the same data."""
    last = _author(store, folder) if folder else _last_finished(store, settings)
    if last is None or last.data.tags[tags.LEARNING_KEY] != settings.learning_key():
        return False
    try:
        return read_table(settings).fingerprint == last.data.tags[tags.FINGERPRINT]
    except InputError:
        return False  # let a run fail on it, where the team will see that


def _author(store: Store, folder: OutFolder) -> Run | None:
    if (run_id := folder.manifest().run_id) and folder.is_complete():
        with suppress(MlflowException):  # it may be of another store
            run = store.client.get_run(run_id)
            return run if (run.info.status, run.info.lifecycle_stage) == ("FINISHED", "active") else None
    return None


def _last_finished(store: Store, settings: RunSettings) -> Run | None:
    query = f"tags.`{tags.JOB_KEY}` = '{settings.job_key()}' and attributes.status = 'FINISHED'"
    return next(store.search(query, [store.experiment_id(settings.experiment)], page=1), None)
