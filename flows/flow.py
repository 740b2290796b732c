"""The flow: ingest → split → a task for each iteration → final model → evaluate."""

from datetime import datetime
from pathlib import Path
from typing import Any

from prefect import flow, get_client
from prefect.runtime import deployment, flow_run
from prefect.states import Completed

from flows import progress
from flows.pipeline import links, tags, tasks
from flows.pipeline.ledger import Ledger
from flows.pipeline.out_folder import DEFAULT_PARENT
from flows.settings import RunSettings
from flows.stores.mlflow_store import Store
from flows.teams.champion import register
from flows.teams.recurring import is_unchanged, with_settled_task
from flows.teams.retention import prune
from flows.teams.sweeping import mark_killed_runs

LOOP_STARTS, LOOP_ENDS = 0.15, 0.7


@flow(name="fewlabel", flow_run_name="{settings.title}", persist_result=False)
def fill_in(settings: RunSettings, resume: str | None = None) -> Any:
    """Fill in the blank targets of a table, and say whether the unlabelled rows helped.

    Args:
        settings: What to learn from which table.
        resume: The id of a stopped MLflow run, to go on with it under its own settings.
    """
    store, attempt = Store.open(), f"{tags.ATTEMPT}{flow_run.id}"
    with get_client(sync_client=True) as prefect:
        mark_killed_runs(store, prefect)
    if resume is None and flow_run.run_count > 1:  # Prefect is retrying this flow run
        resume = next((run.info.run_id for run in store.search(f"tags.`{attempt}` = 'yes'")), None)
    ours = {attempt: "yes", tags.FLOW_RUN: str(flow_run.id)}
    if resume:
        ledger = Ledger.open(store, resume)
        if ledger.run.info.status == "FINISHED":
            return Completed(name="Skipped", message=f"Run {ledger.id} has already finished.")
        ledger.take_over(ours)
    else:
        if deployment.id:
            settings = with_settled_task(store, settings)
            if is_unchanged(store, settings):
                return Completed(name="Skipped", message="The data and the settings are those of the last run.")
        ledger = Ledger.create(store, settings, ours)
    with ledger.running():
        progress.say(f"Run {ledger.id}")
        links.link_runs(ledger)
        _run_stages(ledger)
    return ledger.id


def _run_stages(ledger: Ledger) -> None:
    progress.advance("Reading the table", 0.05)
    inputs = tasks.ingest(ledger)
    progress.advance("Preparing the rows", 0.1)
    work = tasks.split(ledger, inputs)
    last = tasks.start(ledger, work)
    while not last.is_final:
        share = LOOP_STARTS + (LOOP_ENDS - LOOP_STARTS) * work.share_done(last)
        progress.advance(f"Iteration {last.iteration + 1}", share)
        last = tasks.iterate(ledger, work, last, number=last.iteration + 1)
    progress.advance("Fitting the final model", LOOP_ENDS)
    tasks.final_model(work, last)
    progress.advance("Checking it on real labels", 0.75)
    result = tasks.evaluate(ledger, work, last)
    progress.advance("Writing the outputs", 0.9)
    summary = tasks.write_outputs(ledger, result, _out_folder(ledger))
    if name := ledger.settings.register_as:
        tasks.stage("register")(register)(name, ledger, result)
    if ledger.settings.keep:
        tasks.stage("prune")(prune)(ledger)
    links.show_verdict(ledger, summary)


def _out_folder(ledger: Ledger) -> Path:
    if not ledger.tags.get(tags.OUT):
        started = datetime.fromtimestamp(ledger.run.info.start_time / 1000)
        new_folder = Path(DEFAULT_PARENT, f"{started:%Y-%m-%d-%H%M}-{ledger.id[:8]}")
        ledger.tag({tags.OUT: str(Path(ledger.settings.out or new_folder).absolute())})
    return Path(ledger.tags[tags.OUT])
