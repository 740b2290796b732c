"""`register: NAME`: enter a run's model in MLflow's registry, and decide who holds the `champion` alias."""

import pandas as pd
from mlflow import MlflowException
from mlflow.entities.model_registry import ModelVersion

from flows.pipeline import out_folder, tags
from flows.pipeline.inputs import Inputs
from flows.pipeline.labeled_sets import OWN_COLUMNS, stored_name
from flows.pipeline.ledger import ITERATIONS, LABELED_SET, Ledger
from flows.pipeline.model_folder import IN_FOLDER, read_model_file
from flows.stores.home import lock
from flows.stores.mlflow_store import CHAMPION
from ssl_core.errors import InputError
from ssl_core.evaluation.assessment import Assessment
from ssl_core.evaluation.challenge import FEWEST_NEW_LABELS, challenge


def register(name: str, ledger: Ledger, inputs: Inputs, assessment: Assessment) -> None:
    if tags.REGISTRATION in ledger.tags:
        return
    client = ledger.store.client
    with lock("registry"):
        version = _enter(name, ledger)
        holder = client.get_registered_model(name).aliases.get(CHAMPION)
        if holder is None or str(holder) == str(version.version):
            wins, reason = True, "it is the first"
        else:
            wins, reason = _contest(client.get_model_version(name, holder), ledger, inputs, assessment)
        if wins:
            client.set_registered_model_alias(name, CHAMPION, version.version)
    outcome = "is the champion" if wins else f"was registered, and version {holder} stays the champion"
    ledger.tag({tags.REGISTRATION: f"{name} version {version.version} {outcome}: {reason}."})


def _enter(name: str, ledger: Ledger) -> ModelVersion:
    client = ledger.store.client
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    for version in client.search_model_versions(f"run_id = '{ledger.id}'"):
        if version.name == name:  # from an attempt that stopped just after
            return version
    return client.create_model_version(name, f"{ledger.run.info.artifact_uri}/{out_folder.MODEL}", ledger.id)


def _contest(holder: ModelVersion, ledger: Ledger, inputs: Inputs, assessment: Assessment) -> tuple[bool, str]:
    run = ledger.store.client.get_run(holder.run_id) if holder.run_id else None
    if run is None or tags.FORMAT not in run.data.tags:
        return False, "fewlabel did not train it, so the two cannot be compared"
    if (run.data.params["target"], run.data.params["task"]) != (inputs.target.name, inputs.target.task):
        return False, f"it does {run.data.params['task']} on {run.data.params['target']}, which is another job"
    theirs, given = Ledger(ledger.store, run), inputs.split.given
    with theirs.downloaded(f"{ITERATIONS}/000/{LABELED_SET}") as file:
        X_holder = pd.read_parquet(file).drop(columns=list(OWN_COLUMNS), errors="ignore")
    X_holder = X_holder.rename(columns={stored_name(name): name for name in OWN_COLUMNS})
    X, y = inputs.table.frame.iloc[given].set_axis(given), inputs.split.truth.iloc[given].set_axis(given)
    try:
        with theirs.downloaded(f"{out_folder.MODEL}/{IN_FOLDER}") as file:
            result = challenge(read_model_file(file).predictor.estimator, X_holder, X, y, assessment.out_of_fold)
    except InputError as error:
        return False, f"the two cannot be compared. {str(error).rstrip('.')}"
    if not result.is_decided:
        return False, f"too few new labels, {result.n_new} where a comparison takes {FEWEST_NEW_LABELS}"
    return result.challenger_wins, (
        f"on {result.n_new} new labels, the new model's error is {result.challenger_error:.4g} "
        f"and version {holder.version}'s is {result.holder_error:.4g}"
    )
