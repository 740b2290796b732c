"""The command line. Each command imports its work only when it is called, so that `--help` is instant."""

import gc
import os
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ssl_core.errors import InputError

BAD_INPUT, FAILED, INTERRUPTED = 2, 1, 130
GC_THRESHOLD = 200_000  # the libraries make millions of objects on import, and hardly any garbage

app = typer.Typer(
    help="Fill in the blank targets of a table, and learn whether the unlabelled rows helped.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Add a command that ends with a message and an exit code, and not with a traceback."""

    @wraps(function)
    def explained(**flags: Any) -> None:
        try:
            function(**flags)
        except BrokenPipeError:
            raise  # as in `fewlabel runs | head`, which Typer ends quietly
        except (Exception, KeyboardInterrupt) as error:
            if os.environ.get("FEWLABEL_DEBUG"):
                raise
            sys.exit(_explain(error))

    return app.command()(explained)


def _explain(error: BaseException) -> int:
    from flows.stores.addresses import without_credentials

    if isinstance(error, InputError):
        code, lines = BAD_INPUT, [f"Error: {error}"]
    elif isinstance(error, KeyboardInterrupt):
        code, lines = INTERRUPTED, ["Stopped."]
    else:
        code, lines = FAILED, [f"Failed: {type(error).__name__}: {error}", "FEWLABEL_DEBUG=1 shows the traceback."]
    print(without_credentials("\n".join([*lines, *getattr(error, "__notes__", [])])), file=sys.stderr)
    return code


def _text(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False)


Target = Annotated[str | None, _text("COL", "The column to fill in.")]
Task = Annotated[str | None, _text("regression|classification", "By default, the target's values decide.")]
Drop = Annotated[list[str] | None, _text("COL", "A column that is not a feature. May be repeated.")]
Id = Annotated[list[str] | None, _text("COL", "A column that identifies rows. May be repeated.")]
Types = Annotated[
    list[str] | None, _text("COL=TYPE", "Read a column as number, category, date, text or identifier.", "--type")
]
Sheet = Annotated[str | None, _text("NAME", "The workbook's sheet.")]
Missing = Annotated[list[str] | None, _text("VALUE", "A further marker of a missing value. May be repeated.")]
Decimal = Annotated[str | None, _text(".|,", "The decimal mark, where the file leaves it open.")]
DayFirst = Annotated[
    bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024, where the file leaves it open.")
]
Encoding = Annotated[str | None, _text("NAME", "The text encoding, such as cp1251.")]
Header = Annotated[int | None, _text("ROW", "The row that holds the column names, or 0 if none does.")]
Out = Annotated[Path | None, _text("DIR", "The folder for the outputs.")]
Dask = Annotated[str | None, _text("ADDRESS", "Work on this Dask cluster.")]
Trust = Annotated[list[str] | None, _text("MODULE", "Load a model that holds this module's estimators.")]


@command
def run(
    data: Annotated[Path | None, Argument(help="The table. With none, a demo runs.", show_default=False)] = None,
    target: Target = None,
    task: Task = None,
    method: Annotated[str | None, _text("NAME", "auto (the default), mssra, graph, co_em_svm, ...")] = None,
    ratio: Annotated[float | None, _text("R", "Run an experiment that keeps this share of the labels.")] = None,
    seed: Annotated[int | None, _text("N", "The seed of all randomness.")] = None,
    params: Annotated[Path | None, _text("FILE", "A YAML file of settings. Flags override it.")] = None,
    set_: Annotated[list[str] | None, _text("KEY=VALUE", "A parameter of the method.", "--set")] = None,
    out: Out = None,
    group: Annotated[str | None, _text("COL", "Keep rows that share this column's value in one fold.")] = None,
    time: Annotated[str | None, _text("COL", "Validate on rows that are later in this column.")] = None,
    view: Annotated[list[str] | None, _text("COL,COL", "The columns or patterns of one view. Give it twice.")] = None,
    register: Annotated[str | None, _text("NAME", "Enter the model in MLflow's registry.")] = None,
    drop: Drop = None,
    id: Id = None,
    types: Types = None,
    sheet: Sheet = None,
    missing: Missing = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    header: Header = None,
) -> None:
    """Fill in a table's blank targets, save a model, and give the verdict."""
    flags = {name: value for name, value in locals().items() if name not in ("params", "set_", "view")}
    from flows.commands import run
    from flows.yaml_files import parse_value

    flags["params"] = {key: parse_value(value) for key, value in _pairs("--set", set_).items()}
    flags["types"] = _pairs("--type", types)
    flags["views"] = view and [[name.strip() for name in columns.split(",")] for columns in view]
    run.run(params, flags)


@command
def resume(
    run_id: Annotated[str, Argument(help="The run's id, or the start of it.")],
    from_iteration: Annotated[int | None, _text("N", "Rerun from this iteration, as a new, linked run.")] = None,
    out: Out = None,
) -> None:
    """Go on with a run that failed or was stopped."""
    from flows.commands import run

    run.resume(run_id, from_iteration, out)


@command
def predict(
    model: Annotated[str, Argument(help="A model folder, a run id, or models:/NAME@champion.")],
    data: Annotated[Path, Argument(help="The new rows.")],
    out: Annotated[Path, _text("FILE", "Where to write them with their answers: .csv, .xlsx or .parquet.")],
    trust: Trust = None,
    dask: Dask = None,
    sheet: Sheet = None,
    missing: Missing = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    header: Header = None,
) -> None:
    """Answer new rows with a saved model."""
    options = _read_options(locals())
    from flows.commands.predict import predict

    predict(model, data, out, options, trust or [], dask)


@command
def inspect(
    data: Annotated[Path, Argument(help="The table.")],
    target: Target = None,
    task: Task = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    drop: Drop = None,
    id: Id = None,
    types: Types = None,
    sheet: Sheet = None,
    missing: Missing = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    header: Header = None,
) -> None:
    """Show how a file is read, and why."""
    options = _read_options(locals())
    from flows.inspection import inspect_file
    from flows.settings import load_settings

    settings = load_settings(None, {"data": data, "task": task, "id": id, "types": _pairs("--type", types)})
    inspect_file(
        data, options, target=target, task=settings.task, drop=drop or [], column_types=settings.kinds, as_json=as_json
    )


@command
def compare(
    study: Annotated[Path, Argument(help="The study's YAML file.")], out: Out = None, dask: Dask = None
) -> None:
    """Compare methods over tables, ratios and seeds."""
    from flows.study.command import compare

    compare(study, out, dask)


@command
def runs(limit: Annotated[int, Option(metavar="N", min=1, help="How many to list.")] = 20) -> None:
    """List recent runs, with their state and verdict."""
    from flows.commands.runs import list_runs

    list_runs(limit)


@command
def dashboard(out: Annotated[Path, Option(metavar="DIR", help="The site's folder.")] = Path("dashboard")) -> None:
    """Write a static site about all runs."""
    from flows.dashboard.site import write_site
    from flows.stores.mlflow_store import Store

    print(write_site(Store.open(), out))


@command
def up(
    params: Annotated[list[Path] | None, Argument(help="Params files to serve as deployments.")] = None,
    trust: Trust = None,
) -> None:
    """Serve Prefect, MLflow and the dashboard, and run schedules, until Ctrl-C."""
    from flows.commands.up import up

    up(params or [], trust or [])


def _pairs(flag: str, assignments: list[str] | None) -> dict[str, str]:
    for assignment in assignments or []:
        if "=" not in assignment:
            raise InputError(f"{flag} takes NAME=VALUE, and {assignment!r} has no equals sign.")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in assignments or [])}


def _read_options(flags: dict[str, Any]) -> Any:
    from flows.settings import Reading
    from flows.yaml_files import validate

    return validate(
        Reading, {name: flags[name] for name in Reading.model_fields if flags[name] is not None}
    ).read_options


def main() -> None:
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # they are about libraries' internals, which our user cannot act on
    gc.set_threshold(GC_THRESHOLD)
    try:
        app()
    finally:
        gc.freeze()  # or Python spends most of a second collecting the libraries' objects before it exits
