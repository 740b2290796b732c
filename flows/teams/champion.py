"""`register: NAME`: enter a run's model in MLflow's registry, and decide who holds the `champion` alias."""

from pathlib import Path

import pandas as pd
from mlflow import MlflowException
from mlflow.entities.model_registry import ModelVersion

from flows.pipeline import out_folder
from flows.pipeline.labeled_sets import OWN_COLUMNS, stored_name
from flows.pipeline.ledger import Ledger, labeled_set_name
from flows.pipeline.model_folder import IN_FOLDER, read_model_file
from flows.pipeline.record import Record
from flows.stores import tags
from flows.stores.home import lock
from flows.stores.mlflow_store import CHAMPION, Store
from flows.teams import registry
from ssl_core.errors import InputError
from ssl_core.evaluation.challenge import FEWEST_NEW_LABELS, Challenge, challenge, is_better
from ssl_core.result import Result


def register(name: str, ledger: Ledger, result: Result) -> None:
    if tags.REGISTRATION in ledger.tags:
        return
    if ledger.settings.is_experiment or tags.DIVERTED in ledger.tags:
        reason = "this is an experiment" if ledger.settings.is_experiment else "a run on newer data has finished"
        ledger.tag({tags.REGISTRATION: f"The model was not registered: {reason}."})
        return
    client = ledger.store.client
    with lock("registry"), ledger.downloaded(out_folder.MODEL) as folder:
        # A challenger must know which rows this one had labels for.
        for number, (split, assessment) in enumerate(zip(result.inputs.splits, result.assessments, strict=True)):
            rows = result.inputs.table.frame.iloc[split.given].filter(assessment.predictor.estimator.encoder_.required)
            rows.rename(columns=stored_name).to_parquet(folder / labeled_set_name(number), index=False)
        version = registry.enter(name, ledger, folder)
        holder = client.get_registered_model(name).aliases.get(CHAMPION)
        if holder is None or str(holder) == str(version.version):
            wins, reason = True, "it is the first"
        else:
            wins, reason = _contest(ledger.store, client.get_model_version(name, holder), result)
        if wins:
            client.set_registered_model_alias(name, CHAMPION, version.version)
    outcome = "is the champion" if wins else f"was registered, and version {holder} stays the champion"
    ledger.tag({tags.REGISTRATION: f"{name} version {version.version} {outcome}: {reason}."})


def _contest(store: Store, holder: ModelVersion, result: Result) -> tuple[bool, str]:
    with registry.downloaded(store, holder) as folder:
        if not any(folder.iterdir()):
            return True, f"the files of version {holder.version} are gone"
        if not (folder / IN_FOLDER).exists():
            return False, "fewlabel did not train it, so the two cannot be compared"
        try:
            contests = _challenges(store, holder, folder, result)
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


def _challenges(store: Store, holder: ModelVersion, folder: Path, result: Result) -> dict[str, Challenge]:
    predictors = read_model_file(folder / IN_FOLDER).predictors
    if tags.JOB_KEY not in holder.tags:
        predictors = {_fetch_from_run(store, holder, folder): predictors.popitem()[1]}
    theirs = {name: predictor.estimator.task for name, predictor in predictors.items()}
    if theirs != {target.name: target.task for target in result.inputs.targets}:
        work = " and ".join(f"{task} on {name}" for name, task in theirs.items())
        raise InputError(f"Version {holder.version} does {work}, which is another job.")
    contests = {}
    for target, split, assessment in zip(result.inputs.targets, result.inputs.splits, result.assessments, strict=True):
        X_holder = pd.read_parquet(folder / labeled_set_name(list(predictors).index(target.name)))
        X_holder = X_holder.drop(columns=list(OWN_COLUMNS), errors="ignore")
        X_holder = X_holder.rename(columns={stored_name(name): name for name in OWN_COLUMNS})
        X = result.inputs.table.frame.iloc[split.given]
        contests[target.name] = challenge(predictors[target.name].estimator, X_holder, X, assessment.out_of_fold)
    return contests


def _fetch_from_run(store: Store, holder: ModelVersion, folder: Path) -> str:
    """A version of format 1 has its labelled rows in its run, and also the name of its target, which is returned."""
    try:
        run = Record(store, store.client.get_run(holder.run_id or "none"))
        with run.downloaded(f"{tags.ITERATIONS}/000/{labeled_set_name(0)}") as file:
            file.move_into(folder)
    except MlflowException:
        raise InputError(f"No run tells which labels version {holder.version} had.") from None
    return run.run.data.params["target"]
