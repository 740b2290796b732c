"""The flow: ingest → split → a task for each iteration → final model → evaluate."""

from functools import partial
from typing import Any
from uuid import UUID

from prefect import Flow, get_client, runtime
from prefect.settings import get_current_settings
from prefect.states import Completed

from flows import progress
from flows.pipeline.destination import Destination
from flows.pipeline.inputs import forget_reading
from flows.pipeline.ledger import Ledger
from flows.pipeline.out_folder import OutFolder
from flows.pipeline.request import name_flow_run, requested_settings
from flows.settings import RunSettings
from flows.stores import tags
from flows.stores.mlflow_store import Store
from flows.stores.prefect_server import standby
from flows.stores.session import session
from flows.teams.recurring import is_unchanged, with_settled_tasks
from flows.teams.retention import prune
from flows.teams.sweeping import mark_killed_runs
from ssl_core.persistence.trust import import_only_trusted
from ssl_core.settings import validate
lazy import flows.pipeline.links as links  # a run that is skipped loads no learning code
lazy import flows.pipeline.tasks as tasks
lazy from flows.teams.champion import register

LOOP_STARTS, LOOP_ENDS = 0.15, 0.7


class _FlowOnOurServers(Flow[..., Any]):
    """Called from Python, it reports where the command would. Prefect's own stand-in server is open to all."""

    def __call__(self, settings: Any, *arguments: Any, **named: Any) -> Any:  # type: ignore[override]
        if not isinstance(settings, RunSettings):  # before Prefect stores them, as they may hold a password
            settings = validate(RunSettings, settings)
        if get_current_settings().api.url or runtime.flow_run.id:
            return super().__call__(settings, *arguments, **named)
        with standby() as process, session(process):
            return super().__call__(settings, *arguments, **named)

    def validate_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(parameters.get("settings"), RunSettings):  # they come from a server, and may name any code
            import_only_trusted()
        return super().validate_parameters(parameters)


@partial(_FlowOnOurServers, name="fewlabel", persist_result=False)
def fill_in(
    settings: RunSettings,
    resume: str | None = None,
) -> Any:
    """Fill in the blank targets of a table, and say whether the unlabelled rows helped.

    Args:
        settings: Any change makes the run an experiment, which leaves the job's outputs, history and champion alone.
        resume: The id of a stopped MLflow run, to go on with it under its own settings.
    """
    store = Store.open()
    with get_client(sync_client=True) as prefect:
        mark_killed_runs(store, prefect)
        flow_run = prefect.read_flow_run(UUID(runtime.flow_run.id))
        attempt = f"{tags.ATTEMPT}{flow_run.id}"
        if resume is None and flow_run.run_count > 1:  # Prefect is retrying this flow run
            resume = next((run.info.run_id for run in store.search(f"tags.`{attempt}` = 'yes'")), None)
        ledger = Ledger.open(store, resume) if resume else None
        settings = ledger.settings if ledger else requested_settings(prefect, flow_run, settings)
        name = name_flow_run(prefect, flow_run, settings)
    if ledger and ledger.run.info.status == "FINISHED":
        return Completed(name="Skipped", message=f"Run {ledger.id} has already finished.")

    ours = {attempt: "yes", tags.FLOW_RUN: str(flow_run.id)}
    with Destination(settings, ledger) as destination:
        destination.callback(forget_reading)
        if ledger:
            ledger.take_over(ours)
        else:
            if flow_run.deployment_id and not settings.changes:
                if is_unchanged(store, settings, destination.folder):
                    return Completed(name="Skipped", message="The data and the settings are those of the last run.")
                settings = with_settled_tasks(store, settings)
            ledger = Ledger.create(store, settings, name, ours)
        with ledger.running():
            progress.say(f"Run {ledger.id}")
            links.link_runs(ledger)
            _run_stages(ledger, destination.settle(ledger))
    return ledger.id


def _run_stages(ledger: Ledger, folder: OutFolder) -> None:
    progress.advance("Reading the table", 0.05)
    inputs = tasks.ingest(ledger, folder)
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
    summary = tasks.write_outputs(ledger, result, folder)
    if name := ledger.settings.register_as:
        tasks.stage("register")(register)(name, ledger, result)
    if ledger.settings.keep and not ledger.settings.is_experiment:
        tasks.stage("prune")(prune)(ledger)
    links.show_verdict(ledger, summary)
