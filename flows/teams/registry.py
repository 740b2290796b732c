"""MLflow's model registry. A version has files of its own, so that it outlives the run that made it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlflow import MlflowException
from mlflow.entities.model_registry import ModelVersion
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from flows.pipeline.record import Record
from flows.stores import tags
from flows.stores.mlflow_store import Store
from ssl_core.errors import InputError, unknown_name


def enter(name: str, record: Record, folder: Path) -> ModelVersion:
    """Make `folder` the next version, unless an attempt that stopped just after has done so."""
    client = record.store.client
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    for version in client.search_model_versions(f"run_id = '{record.id}'"):
        if version.name == name:
            return version
    model_id = client.create_logged_model(record.run.info.experiment_id, folder.name, record.id).model_id
    client.log_model_artifacts(model_id, str(folder))
    client.finalize_logged_model(model_id, "READY")
    job = {tags.JOB_KEY: record.tags[tags.JOB_KEY]}
    return client.create_model_version(name, f"models:/{model_id}", record.id, job, model_id=model_id)


def find_version(store: Store, name: str, alias: str | None, version: str | None) -> ModelVersion:
    models = {model.name: model for model in store.registered_models()}
    if name not in models:
        raise unknown_name("registered model", name, models)
    if alias and alias not in models[name].aliases:
        raise unknown_name(f"{name} alias", alias, models[name].aliases)
    try:
        return store.client.get_model_version(name, version or models[name].aliases[alias])
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        raise InputError(f"{name} has no version {version}. Try models:/{name}@champion.") from None


@contextmanager
def downloaded(store: Store, version: ModelVersion) -> Iterator[Path]:
    """The version's folder. It is empty if its files are gone."""
    files = get_artifact_repository(store.client.get_model_version_download_uri(version.name, version.version))
    with tempfile.TemporaryDirectory() as scratch:
        for entry in files.list_artifacts():
            if entry.path != "code":  # hundreds of files, which we never run
                files.download_artifacts(entry.path, scratch)
        yield Path(scratch)
