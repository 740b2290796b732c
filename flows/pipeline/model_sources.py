"""Find the model that a user names: a folder, a run, or an entry of the registry."""

import re
from collections.abc import Collection
from pathlib import Path

lazy from mlflow import MlflowException

from flows.pipeline import out_folder, tags
from flows.pipeline.model_folder import IN_FOLDER, read_model_file
from ssl_core.errors import InputError, unknown_name
from ssl_core.serving import ServedModel
lazy from flows.pipeline.ledger import Ledger  # a folder needs no MLflow, which takes a second to import
lazy from flows.stores.mlflow_store import Store

REGISTERED = re.compile(r"models:/(?P<name>[^/@]+)(?:@(?P<alias>[^/]+)|/(?P<version>\d+))")
RUN = re.compile(r"(?:runs:/)?(?P<id>[0-9a-f]{4,32})(?:/model)?")


def open_model(source: str, trust: Collection[str] = ()) -> ServedModel:
    if (path := Path(source)).exists():
        return read_model_file(_file_in(path), trust)
    if not (match := RUN.fullmatch(source) or REGISTERED.fullmatch(source)):
        raise InputError(f"There is no model {source!r}. Give a model folder, a run id, or models:/NAME@champion.")
    store = Store.open()
    ledger = Ledger.open(store, match["id"] if match.re is RUN else _registered_run(store, **match.groupdict()))
    if tags.PRUNED in ledger.tags:
        raise InputError(f"`keep` has removed the model of run {ledger.id}. Use a later run's.")
    if tags.VERDICT not in ledger.tags:
        raise InputError(f"Run {ledger.id} has no model yet. If it has stopped: fewlabel resume {ledger.id}")
    with ledger.downloaded(f"{out_folder.MODEL}/{IN_FOLDER}") as file:
        return read_model_file(file, trust)


def _file_in(path: Path) -> Path:
    for file in (path, path / IN_FOLDER, path / out_folder.MODEL / IN_FOLDER):
        if file.is_file():
            return file
    raise InputError(f"{path} holds no model of fewlabel's. Give the `model` folder that a run wrote.")


def _registered_run(store: Store, name: str, alias: str | None, version: str | None) -> str:
    models = {model.name: model for model in store.registered_models()}
    if name not in models:
        raise unknown_name("registered model", name, models)
    if alias and alias not in models[name].aliases:
        raise unknown_name(f"{name} alias", alias, models[name].aliases)
    try:
        run_id = store.client.get_model_version(name, version or models[name].aliases[alias]).run_id
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        raise InputError(f"{name} has no version {version}. Try models:/{name}@champion.") from None
    if not run_id:
        raise InputError(f"This version of {name} does not come from a run of fewlabel.")
    return run_id
