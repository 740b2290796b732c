"""Time and memory on generated tables, as Markdown.

    python benchmarks/speed.py estimator --methods all --peers      `fit`, with an answer for every row
    python benchmarks/speed.py fill --sizes usual mid text-100      `fill`
    python benchmarks/speed.py command --beside ../other-checkout   `fewlabel run`, from the CSV file to the report
    python benchmarks/speed.py predict --sizes million              `fewlabel predict`, and one row from a loaded model
    python benchmarks/speed.py others                               `inspect`, `resume` and `compare`
    python benchmarks/speed.py history                              `--help`, and `dashboard` and `runs` on many runs

Each figure comes from a process of its own, with compiled kernels and existing stores. A checkout that is named by
`--beside` runs from its own `.venv`. One of the peers needs `uv run --group benchmarks`.
"""

import json
import os
import sqlite3
import sys
import uuid
from argparse import Namespace
from collections.abc import Callable
from contextlib import chdir, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml
from harness import (
    SIZES,
    Usage,
    command_line,
    documents,
    print_heading,
    print_row,
    time_command,
    time_program,
    workload,
)
from timed import PEERS

from ssl_core.registry import METHODS

TIMED = Path(__file__).resolve().with_name("timed.py")
TABLES = SIZES | {"100k": (1_000, 100_000, 20), "million": (1_000, 1_000_000, 20)}
TEXTS = {f"text-{n}": (500, 2_000, n) for n in (4, 30, 100)} | {"documents": (20, 100_000, 2, 2)}
RUN_TABLES = ("runs", "tags", "params", "latest_metrics")
N_JOBS, N_RUNS = 10, (50, 500, 5000)

type Timings = dict[str, Usage]


def table_file(task: str, size: str, suffix: str) -> str:
    """Written when it is first asked for. Beside a CSV file lies a Parquet file that has every label."""
    if not Path(name := f"{task}-{size}.{suffix}").exists():
        table, truth = documents(*TEXTS[size]) if size in TEXTS else workload(task, *TABLES[size])
        write = pd.DataFrame.to_csv if suffix == "csv" else pd.DataFrame.to_parquet
        write(table, name, index=False)
        if suffix == "csv":
            table.assign(y=truth).to_parquet(f"full-{task}-{size}.parquet")
    return name


def in_python(job: str, task: str, method: str, size: str, checkout: Path | None) -> Timings:
    file = table_file(task, size, "parquet")
    usage, output = time_program(sys.executable, TIMED, job, task, method, file, checkout=checkout)
    return {"": replace(usage, **json.loads(output.splitlines()[-1]))}


def command(task: str, method: str, size: str, checkout: Path | None) -> Timings:
    flags = "--target", "y", "--method", method, "--out", "beside" if checkout else "out"
    return {"": time_command("run", table_file(task, size, "csv"), *flags, checkout=checkout)}


def predict(task: str, method: str, size: str, checkout: Path | None) -> Timings:
    """The tables that are larger than the usual one are answered by its model."""
    command(task, method, "usual" if size in ("tall", "100k", "million") else size, checkout)
    model, rows = "beside/model" if checkout else "out/model", table_file(task, size, "parquet")
    return {
        "every row": time_command("predict", model, rows, "--out", "answers.parquet", checkout=checkout),
        "one row": in_python("row", task, model, size, checkout)[""],
    }


def others(task: str, method: str, size: str, checkout: Path | None) -> Timings:
    command(task, method, size, checkout)
    run_id = json.loads(Path("beside" if checkout else "out", "summary.json").read_text())["run_id"]
    n_labels, n_rows = (TABLES | TEXTS)[size][:2]
    study = {"datasets": [{"path": f"full-{task}-{size}.parquet", "target": "y"}], "ratios": [n_labels / n_rows]}
    file = Path(f"{task}-{method}-{size}{'-beside' * bool(checkout)}.yaml")
    file.write_text(yaml.safe_dump(study | {"methods": [method], "seeds": [0, 1, 2, 3]}))
    timed = partial(time_command, checkout=checkout)
    return {
        "`inspect`": timed("inspect", table_file(task, size, "csv"), "--target", "y"),
        "`resume` from iteration 1": timed("resume", run_id, "--from-iteration", 1),
        "`compare`, four cells": timed("compare", file),
    }


def copy_the_first_run(n_runs: int) -> None:
    """Until the store holds this many, with all tags, parameters, latest metrics and the report."""
    with closing(sqlite3.connect(".fewlabel/mlflow.db")) as database, database:
        database.row_factory = sqlite3.Row
        first, *others = database.execute("SELECT * FROM runs ORDER BY start_time").fetchall()
        query = "SELECT * FROM {} WHERE run_uuid = ?"
        records = {name: database.execute(query.format(name), [first["run_uuid"]]).fetchall() for name in RUN_TABLES}
        for number in range(len(others) + 1, n_runs):
            run_id = uuid.uuid4().hex
            for name, rows in records.items():
                for row in map(dict, rows):
                    row["run_uuid"] = run_id
                    if name == "runs":
                        row["start_time"] += 60_000 * number
                    elif row["key"] in ("fewlabel.job", "fewlabel.job_key"):
                        row["value"] = f"job {number % N_JOBS}"
                    database.execute(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", list(row.values()))


def history() -> None:
    time_command("run")
    print(f"`--help`: {min(time_command('--help').seconds for _ in range(5)):.2f} s\n")
    print_heading("Runs", "`dashboard`", "`runs`")
    for n_runs in N_RUNS:
        copy_the_first_run(n_runs)
        print_row(f"{n_runs:,}", time_command("dashboard", "--out", f"site-{n_runs}"), time_command("runs"))


JOBS: dict[str, Callable[..., Timings]] = {
    "estimator": partial(in_python, "estimator"),
    "fill": partial(in_python, "fill"),
    "command": command,
    "predict": predict,
    "others": others,
}


def print_timings(job: Callable[..., Timings], task: str, method: str, title: str, args: Namespace) -> None:
    rows: dict[str, dict[str, str]] = {}
    for size in (size for size in args.sizes if task == "classification" or size not in TEXTS):
        ours, theirs = job(task, method, size, None), job(task, method, size, args.beside) if args.beside else {}
        for part, usage in ours.items():
            cell = str(usage) + f", CPU {usage.cpu_seconds:.3g} s" * args.cpu
            if other := theirs.get(part):
                ratio = usage.cpu_seconds / other.cpu_seconds if args.cpu else usage.seconds / other.seconds
                cell += f" ({ratio:.2f} of {other.cpu_seconds if args.cpu else other.seconds:.3g} s)"
            rows.setdefault(part, {})[size] = cell
    for part, cells in rows.items():
        print_row(task, f"{title} {part}".strip(), *(cells.get(size, "") for size in args.sizes))


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("job", choices=[*JOBS, "history"])
    parser.add_argument("--sizes", nargs="+", choices=TABLES | TEXTS, default=list(SIZES))
    parser.add_argument("--tasks", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--methods", nargs="+", default=["auto"], help="or `all`")
    parser.add_argument("--beside", type=lambda path: Path(path).resolve(), help="another checkout to compare with")
    parser.add_argument("--peers", action="store_true", help="time other libraries' estimators at the same job")
    parser.add_argument("--cpu", action="store_true", help="show CPU time too, and compare by it")
    args = parser.parse_args()
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["FEWLABEL_HOME"] = str(Path(folder, ".fewlabel"))
        if args.job == "history":
            return history()
        for checkout in {None, args.beside} if args.job not in ("estimator", "fill") else ():
            time_command("run", checkout=checkout)
        print_heading("Task", "Method", *args.sizes)
        alone = Namespace(**vars(args) | {"beside": None})
        for task in args.tasks:
            for method in (name for name in METHODS[task] if {name, "all"} & set(args.methods)):
                print_timings(JOBS[args.job], task, method, f"`{method}`", args)
                for peer in PEERS.get((task, method), ()) if args.peers else ():
                    print_timings(partial(in_python, "peer"), task, peer, peer, alone)
    return None


if __name__ == "__main__":
    main()
