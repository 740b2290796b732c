"""The command line. A command's work is imported when it is called, so that `--help` is instant."""

import os
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperCommand

from flows import spare_the_collector
from ssl_core.errors import InputError
lazy import flows.commands.predict
lazy import flows.commands.run
lazy import flows.commands.runs
lazy import flows.commands.up
lazy import flows.study.command
lazy from flows.dashboard.site import write_site
lazy from flows.inspection import inspect_table
lazy from flows.pipeline.inputs import read_table
lazy from flows.settings import load_settings
lazy from flows.stores.addresses import without_credentials
lazy from flows.stores.mlflow_store import Store
lazy from flows.yaml_files import parse_value

BAD_INPUT, FAILED, INTERRUPTED = 2, 1, 130

app = typer.Typer(
    help="Fill in the blank targets of a table, and learn whether the unlabelled rows helped.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of a flag that takes one value, the last would silently win."""
        for flag, count in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if count > 1 and not flag.multiple:
                ctx.fail(f"{'/'.join([*flag.opts, *flag.secondary_opts])} is given {count} times. It takes one value.")
        return super().parse_args(ctx, args)


def command(*groups: Mapping[str, Any]) -> Callable[[Callable[..., None]], object]:
    """Add a command that ends with a message and an exit code. The given flags of `groups` go to `**flags`."""
    shared = {name: annotation for group in groups for name, annotation in group.items()}

    def add(function: Callable[..., None]) -> object:
        @wraps(function)
        def explained(**flags: Any) -> None:
            try:
                function(**{name: value for name, value in flags.items() if value is not None or name not in shared})
            except BrokenPipeError:
                raise  # as in `fewlabel runs | head`, which Typer ends quietly
            except (Exception, KeyboardInterrupt) as error:
                if os.environ.get("FEWLABEL_DEBUG"):
                    raise
                sys.exit(_explain(error))

        own = [each for each in signature(function).parameters.values() if each.kind != Parameter.VAR_KEYWORD]
        more = [Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=shared[name]) for name in shared]
        explained.__signature__ = Signature([*own, *more])  # type: ignore[attr-defined]
        return app.command(cls=_Command)(explained)

    return add


def _explain(error: BaseException) -> int:
    if isinstance(error, InputError):
        code, lines = BAD_INPUT, [f"Error: {error}"]
    elif isinstance(error, KeyboardInterrupt):
        code, lines = INTERRUPTED, ["Stopped."]
    else:
        code, lines = FAILED, [f"Failed: {type(error).__name__}: {error}", "FEWLABEL_DEBUG=1 shows the traceback."]
    print(without_credentials("\n".join([*lines, *getattr(error, "__notes__", [])])), file=sys.stderr)
    return code


def _flag(metavar: str, help: str, kind: Any = str, *names: str) -> Any:
    return Annotated[kind | None, Option(*names, metavar=metavar, help=help, show_default=False)]


DATA = "A file, several to stack, or a database's URL."
TARGET = {
    "target": _flag("COL", "The column to fill in. May be repeated.", list[str]),
    "task": _flag("regression|classification", "By default, the target's values decide."),
}
LEARNING = {
    "method": _flag("NAME", "auto (the default), mssra, graph, co_em_svm, ..., or package.Class."),
    "assignments": _flag("KEY=VALUE", "A parameter of the method.", list[str], "--set"),
    "ratio": _flag("R", "Run an experiment that keeps this share of the labels.", float),
    "seed": _flag("N", "The seed of all randomness.", int),
    "level": _flag("SHARE", "The intervals' coverage, 0.9 by default.", float),
    "positive": _flag("CLASS", "The class that matters. By default, one that is rare."),
    "metric": _flag("NAME", "What to score and decide by, such as mae, balanced_accuracy or f1."),
    "by": _flag("COL", "Give the target's mean for each value of this column."),
    "weight": _flag("COL", "The column that says how much each label counts."),
    "encoder": _flag("NAME", "A sentence-transformers model for the text columns, by hub name or folder."),
    "group": _flag("COL", "Keep rows that share this column's value in one fold."),
    "time": _flag("COL", "Validate on rows that are later in this column."),
    "views": _flag("COL,COL", "The columns or patterns of one view. Give it twice.", list[str], "--view"),
    "register": _flag("NAME", "Enter the model in MLflow's registry."),
}
COLUMNS = {
    "drop": _flag("COL", "A column that is not a feature. May be repeated.", list[str]),
    "id": _flag("COL", "A column that identifies rows. May be repeated.", list[str]),
    "types": _flag("COL=TYPE", "One of number, category, date, text, vector and identifier.", list[str], "--type"),
}
READING = {
    "sheet": _flag("NAME", "The workbook's sheet."),
    "missing": _flag("VALUE", "A further marker of a missing value. May be repeated.", list[str]),
    "decimal": _flag(".|,", "The decimal mark, where the file leaves it open."),
    "day_first": _flag("", "How to read 01/02/2024, where the file leaves it open.", bool, "--day-first/--month-first"),
    "encoding": _flag("NAME", "The text encoding, such as cp1251."),
    "header": _flag("ROW", "The row that holds the column names, or 0 if none does.", int),
}
QUERY = {"query": _flag("SQL", "The query that gives the table, where the data is a database's URL.")}
LABELS = {"labels": _flag("FILE", "A second table that holds the target, joined on --id.")}
PARAMS = {"params": _flag("FILE", "A YAML file of settings. Flags override it.", Path)}
OUT = {"out": _flag("DIR", "The folder for the outputs.", Path)}
DASK = {"dask": _flag("ADDRESS", "Work on this Dask cluster.")}
TRUST = {"trust": _flag("MODULE", "Load a model that holds this module's estimators.", list[str])}


@command(TARGET, OUT, PARAMS, QUERY, LABELS, LEARNING, COLUMNS, READING)
def run(
    data: Annotated[list[str] | None, Argument(help=f"{DATA} With none, a demo runs.", show_default=False)] = None,
    **flags: Any,
) -> None:
    """Fill in a table's blank targets, save a model, and give the verdict."""
    flows.commands.run.run(_settings(data=data or None, **flags))


@command(OUT)
def resume(
    run_id: Annotated[str, Argument(help="The run's id, or the start of it.")],
    from_iteration: Annotated[int | None, Option(metavar="N", help="Rerun from here, as a new, linked run.")] = None,
    **flags: Any,
) -> None:
    """Go on with a run that failed or was stopped."""
    flows.commands.run.resume(run_id, from_iteration, **flags)


@command(QUERY, TRUST, DASK, READING)
def predict(
    model: Annotated[str, Argument(help="A model folder, a run id, or models:/NAME@champion.")],
    data: Annotated[list[str], Argument(help=f"The new rows. {DATA}")],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write them, answered: .csv, .xlsx or .parquet.")],
    **flags: Any,
) -> None:
    """Answer new rows with a saved model."""
    trust, dask = flags.pop("trust", []), flags.pop("dask", None)
    flows.commands.predict.predict(model, _settings(data=data, **flags), out, trust, dask)


@command(TARGET, QUERY, LABELS, COLUMNS, READING)
def inspect(
    data: Annotated[list[str], Argument(help=DATA)],
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    **flags: Any,
) -> None:
    """Show how a table is read, and why."""
    given = _settings(data=data, **flags)
    inspect_table(read_table(given), given, as_json)


@command(OUT, DASK)
def compare(study: Annotated[Path, Argument(help="The study's YAML file.")], **flags: Any) -> None:
    """Compare methods over tables, ratios and seeds."""
    flows.study.command.compare(study, flags.get("out"), flags.get("dask"))


@command()
def runs(limit: Annotated[int, Option(metavar="N", min=1, help="How many to list.")] = 20) -> None:
    """List recent runs, with their state and verdict."""
    flows.commands.runs.list_runs(limit)


@command()
def dashboard(out: Annotated[Path, Option(metavar="DIR", help="The site's folder.")] = Path("dashboard")) -> None:
    """Write a static site about all runs."""
    print(write_site(Store.open(), out))


@command(TRUST)
def up(
    params: Annotated[list[Path] | None, Argument(help="Params files to serve as deployments.")] = None, **flags: Any
) -> None:
    """Serve Prefect, MLflow and the dashboard, and run schedules, until Ctrl-C."""
    flows.commands.up.up(params or [], flags.get("trust", []))


def _settings(params: Path | None = None, assignments: list[str] | None = None, **flags: Any) -> Any:
    flags["params"] = {key: parse_value(value) for key, value in _pairs("--set", assignments or []).items()}
    flags["types"] = _pairs("--type", flags.get("types", []))
    flags["views"] = [[name.strip() for name in view.split(",")] for view in flags.get("views", [])] or None
    return load_settings(params, flags)


def _pairs(flag: str, assignments: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for name, equals, value in (assignment.partition("=") for assignment in assignments):
        if not equals:
            raise InputError(f"{flag} takes NAME=VALUE, and {name!r} has no equals sign.")
        if name.strip() in pairs:
            raise InputError(f"{flag} is given {name.strip()!r} twice. Keep one.")
        pairs[name.strip()] = value
    return pairs


def main() -> None:
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # they are about libraries' internals, which our user cannot act on
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # a console may lack a letter
    spare_the_collector()
    app()
