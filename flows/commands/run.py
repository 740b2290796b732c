"""`fewlabel run` and `fewlabel resume`."""

from pathlib import Path

from flows import progress
from flows.pipeline import out_folder, tags
from flows.settings import RunSettings
from flows.stores.mlflow_store import Store
from flows.stores.prefect_server import standby
from flows.stores.session import session
from ssl_core.errors import InputError
lazy from flows.commands.result import format_result
lazy from flows.flow import fill_in
lazy from flows.pipeline.inputs import read_inputs
lazy from flows.pipeline.ledger import Ledger


def run(settings: RunSettings) -> None:
    with standby() as process, progress.progress_bar():  # it does its imports while we do our lazy ones
        check(settings)
        with session(process) as store:
            ledger = _call_flow(store, settings)
    _print_result(ledger)


def check(settings: RunSettings) -> None:
    """Raise InputError for anything that is wrong with the table, the settings or the output folder."""
    inputs = read_inputs(settings)
    inputs.rehearse()
    folder = Path(settings.out or Path(out_folder.DEFAULT_PARENT, "new"))
    out_folder.check_out_folder(folder, out_folder.output_names(inputs.table.is_workbook), Path(settings.data))


def resume(run_id: str, from_iteration: int | None, out: Path | None = None) -> None:
    with standby() as process, progress.progress_bar():
        ledger = Ledger.open(Store.open(), run_id)
        ledger.require_stopped()
        if from_iteration is None and ledger.run.info.status == "FINISHED":
            progress.say(f"Run {ledger.id} has already finished.")
            if out:
                _fetch_outputs(ledger, out.absolute())
        else:
            if out:
                names = out_folder.output_names(from_workbook=False)
                out_folder.check_out_folder(out.absolute(), names, Path(ledger.settings.data))
            if from_iteration is not None:
                ledger = ledger.branch(from_iteration)
            if out:
                ledger.tag({tags.OUT: str(out.absolute())})
            with session(process) as store:
                ledger = _call_flow(store, ledger.settings, ledger.id)
    _print_result(ledger)


def _call_flow(store: Store, settings: RunSettings, resume: str | None = None) -> Ledger:
    run_id = fill_in(settings, resume)
    return Ledger(store, store.client.get_run(resume or run_id))


def _fetch_outputs(ledger: Ledger, folder: Path) -> None:
    if tags.PRUNED in ledger.tags:
        raise InputError(f"`keep` has removed the outputs of run {ledger.id}. Start a new run.")
    names = ledger.summary()["files"]
    out_folder.check_out_folder(folder, names, Path(ledger.settings.data))
    with out_folder.replacing(folder, ledger.id) as draft:
        for name in names:
            ledger.store.client.download_artifacts(ledger.id, name, str(draft))
    ledger.tag({tags.OUT: str(folder)})


def _print_result(ledger: Ledger) -> None:
    print(format_result(ledger.summary(), Path(ledger.tags[tags.OUT]), ledger.tags.get(tags.REGISTRATION)))
