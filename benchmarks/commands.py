"""Time the commands other than `run`, on each size of table; and the dashboard on many runs.

uv run python benchmarks/commands.py [--sizes small usual] [--runs 50 5000]
"""

import argparse
import json
import shutil
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import yaml
from workloads import SIZES, Usage, print_heading, print_row, scratch_project, time_command, workload

RUN_TABLES = ("runs", "tags", "params", "latest_metrics")
N_JOBS = 10


def time_on_table(size: str) -> dict[str, Usage]:
    table, truth = workload("regression", *SIZES[size])
    table.to_csv("table.csv", index=False)
    table.assign(y=truth).to_csv("full.csv", index=False)
    study = {"datasets": [{"path": "full.csv", "target": "y"}], "methods": ["mssra", "coreg"], "seeds": [0, 1]}
    Path(f"{size}.yaml").write_text(yaml.safe_dump(study | {"ratios": [SIZES[size][0] / SIZES[size][1]]}))
    time_command("run", "table.csv", "--target", "y", "--method", "mssra", "--out", "out")
    run_id = json.loads(Path("out/summary.json").read_text())["run_id"]
    return {
        "`inspect`": time_command("inspect", "table.csv", "--target", "y"),
        "`predict`, MSSRA": time_command("predict", "out/model", "table.csv", "--out", "answers.csv"),
        "`resume`, MSSRA from iteration 6": time_command("resume", run_id, "--from-iteration", 6),
        "`compare`, four cells": time_command("compare", f"{size}.yaml"),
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", nargs="*", choices=SIZES, default=list(SIZES))
    parser.add_argument("--runs", nargs="*", type=int, default=[50, 500, 5000])
    args = parser.parse_args()
    with scratch_project():
        print(f"`--help`: {min(time_command('--help').seconds for _ in range(5)):.2f} s\n")
        print_heading("Runs", "`dashboard`", "`runs`")
        shutil.copy(".fewlabel/mlflow.db", "one-run.db")
        for n_runs in args.runs:
            copy_the_first_run(n_runs)
            print_row(f"{n_runs:,}", time_command("dashboard", "--out", f"site-{n_runs}"), time_command("runs"))
        shutil.copy("one-run.db", ".fewlabel/mlflow.db")
        timings = [time_on_table(size) for size in args.sizes]
        print()
        print_heading("Command", *args.sizes)
        for command in timings[0] if timings else []:
            print_row(command, *(timing[command] for timing in timings))
