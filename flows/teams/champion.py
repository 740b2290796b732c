"""`register: NAME`: enter a run's model in MLflow's registry, and decide who holds the `champion` alias."""

import pandas as pd
from mlflow import MlflowException
from mlflow.entities.model_registry import ModelVersion

from flows.pipeline import out_folder, tags
from flows.pipeline.labeled_sets import OWN_COLUMNS, stored_name
from flows.pipeline.ledger import ITERATIONS, Ledger, labeled_set_name
from flows.pipeline.model_folder import IN_FOLDER, read_model_file
from flows.pipeline.tasks import target_params
from flows.stores.home import lock
from flows.stores.mlflow_store import CHAMPION
from ssl_core.errors import InputError
from ssl_core.evaluation.challenge import FEWEST_NEW_LABELS, Challenge, challenge, is_better
from ssl_core.result import Result


def register(name: str, ledger: Ledger, result: Result) -> None:
    if tags.REGISTRATION in ledger.tags:
        return
    client = ledger.store.client
    with lock("registry"):
        version = _enter(name, ledger)
        holder = client.get_registered_model(name).aliases.get(CHAMPION)
        if holder is None or str(holder) == str(version.version):
            wins, reason = True, "it is the first"
        else:
            wins, reason = _contest(client.get_model_version(name, holder), ledger, result)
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


def _contest(holder: ModelVersion, ledger: Ledger, result: Result) -> tuple[bool, str]:
    run = ledger.store.client.get_run(holder.run_id) if holder.run_id else None
    if run is None or tags.FORMAT not in run.data.tags:
        return False, "fewlabel did not train it, so the two cannot be compared"
    if not target_params(result.inputs).items() <= run.data.params.items():
        return False, f"it does {run.data.params['task']} on {run.data.params['target']}, which is another job"
    try:
        contests = _challenges(Ledger(ledger.store, run), result)
    except InputError as error:
        return False, f"the two cannot be compared. {str(error).rstrip('.')}"
    decided = {name: contest for name, contest in contests.items() if contest.is_decided}
    if not decided:
        most = max(contest.n_new for contest in contests.values())
        return False, f"too few new labels, {most} where a comparison takes {FEWEST_NEW_LABELS}"
    return is_better(decided.values()), "; ".join(
        f"on {contest.n_new} new labels{f' of {name}' * (len(contests) > 1)}, the new model's error is "
        f"{contest.challenger_error:.4g} and version {holder.version}'s is {contest.holder_error:.4g}"
        for name, contest in decided.items()
    )


def _challenges(theirs: Ledger, result: Result) -> dict[str, Challenge]:
    with theirs.downloaded(f"{out_folder.MODEL}/{IN_FOLDER}") as file:
        holders = read_model_file(file).predictors.values()
    contests = {}
    for number, (holder, split, assessment) in enumerate(
        zip(holders, result.inputs.splits, result.assessments, strict=True)
    ):
        with theirs.downloaded(f"{ITERATIONS}/000/{labeled_set_name(number)}") as file:
            X_holder = pd.read_parquet(file).drop(columns=list(OWN_COLUMNS), errors="ignore")
        X_holder = X_holder.rename(columns={stored_name(name): name for name in OWN_COLUMNS})
        X = result.inputs.table.frame.iloc[split.given]
        contests[split.truth.name] = challenge(holder.estimator, X_holder, X, assessment.out_of_fold)
    return contests
