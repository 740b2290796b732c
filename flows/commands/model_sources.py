"""Find the model that a user names: a folder, a run, or an entry of the registry."""

import re
from collections.abc import Collection
from pathlib import Path

from flows.pipeline import out_folder
from flows.pipeline.model_folder import IN_FOLDER, read_model_file
from flows.stores import tags
from ssl_core.errors import InputError
from ssl_core.serving import ServedModel
lazy from flows.pipeline.ledger import Ledger  # a folder needs no MLflow, which takes a second to import
lazy from flows.stores.mlflow_store import Store
lazy from flows.teams.registry import downloaded, find_version

REGISTERED = re.compile(r"models:/(?P<name>[^/@]+)(?:@(?P<alias>[^/]+)|/(?P<version>\d+))")
RUN = re.compile(r"(?:runs:/)?(?P<id>[0-9a-f]{4,32})(?:/model)?")


def open_model(source: str, trust: Collection[str] = ()) -> ServedModel:
    if (path := Path(source)).exists():
        return read_model_file(_file_in(path), trust)
    if not (match := RUN.fullmatch(source) or REGISTERED.fullmatch(source)):
        raise InputError(f"There is no model {source!r}. Give a model folder, a run id, or models:/NAME@champion.")
    store = Store.open()
    if match.re is REGISTERED:
        with downloaded(store, find_version(store, **match.groupdict())) as folder:
            if not (folder / IN_FOLDER).exists():
                raise InputError(f"{source} holds no model of fewlabel's, or its files are gone.")
            return read_model_file(folder / IN_FOLDER, trust)
    ledger = Ledger.open(store, match["id"])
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
