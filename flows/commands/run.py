"""`fewlabel run` and `fewlabel resume`."""

from importlib import import_module
from pathlib import Path

from flows import progress
from flows.pipeline.out_folder import DEFAULT_PARENT, OutFolder, output_names
from flows.settings import RunSettings
from flows.stores import tags
from flows.stores.mlflow_store import Store
from flows.stores.prefect_server import standby
from flows.stores.session import session
from ssl_core.errors import InputError
lazy from flows.commands.result import format_result
lazy from flows.flow import fill_in
lazy from flows.pipeline.destination import obstacle
lazy from flows.pipeline.inputs import read_inputs
lazy from flows.pipeline.ledger import Ledger


def run(settings: RunSettings) -> None:
    with standby() as process, progress.progress_bar():  # it does its imports while we do our lazy ones
        inputs = read_inputs(settings)
        inputs.rehearse()
        folder = OutFolder(Path(settings.out or Path(DEFAULT_PARENT, "new")))
        if not (settings.is_experiment and obstacle(folder, settings)):
            folder.check(output_names(inputs.table.is_workbook), settings.files)
        with session(process) as store:
            ledger = _call_flow(store, settings)
    _print_result(ledger)


def resume(run_id: str, from_iteration: int | None, out: Path | None = None) -> None:
    with standby() as process, progress.progress_bar():
        ledger = Ledger.open(Store.open(), run_id)
        ledger.require_stopped()
        if out:
            OutFolder(out).check(output_names(from_workbook=False), ledger.settings.files)
            if reason := obstacle(OutFolder(out), ledger.settings, ledger):
                raise InputError(f"The outputs in {out} stay, since {reason}. Choose another --out.")
        if from_iteration is None and ledger.run.info.status == "FINISHED":
            progress.say(f"Run {ledger.id} has already finished.")
            if out:
                _fetch_outputs(ledger, OutFolder(out))
        else:
            if from_iteration is not None:
                ledger = ledger.branch(from_iteration)
            if out:
                ledger.tag({tags.OUT: str(out.absolute())})
            with session(process) as store:
                ledger = _call_flow(store, ledger.settings, ledger.id)
    _print_result(ledger)


def _call_flow(store: Store, settings: RunSettings, resume: str | None = None) -> Ledger:
    import_module("matplotlib.figure")  # for the report, while Prefect's server is not ready yet
    run_id = fill_in(settings, resume)
    return Ledger(store, store.client.get_run(resume or run_id))


def _fetch_outputs(ledger: Ledger, folder: OutFolder) -> None:
    if tags.PRUNED in ledger.tags:
        raise InputError(f"`keep` has removed the outputs of run {ledger.id}. Start a new run.")
    with folder.claimed(), folder.replacing(ledger.id, ledger.read_at, ledger.settings.is_experiment) as draft:
        for name in ledger.summary()["files"]:
            ledger.store.client.download_artifacts(ledger.id, name, str(draft))
    ledger.tag({tags.OUT: str(folder.path)})


def _print_result(ledger: Ledger) -> None:
    summary = ledger.summary()
    print(format_result(summary, Path(ledger.tags[tags.OUT]), ledger.tags.get(tags.REGISTRATION)))
    for note in filter(None, [*summary.get("writing_notes", []), ledger.tags.get(tags.DIVERTED)]):
        print(note)
