"""Read a million rows of 20 columns, clean and as people save them, beside pandas and pyarrow on the clean file.

    python benchmarks/reading.py [--rows N] [--cpu]

The target is at most 1.5 times pandas, on the clean file.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ssl_core.io.reading import open_table, read_table
from ssl_core.io.writing import write_table


def make_table(n_rows: int) -> pa.Table:
    """Fourteen measurements, three counts, two categories, and a target that one row in a hundred has."""
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.normal(0, 10 ** (i % 4), n_rows).round(4) for i in range(14)}
    columns |= {f"count{i}": rng.integers(0, 10 ** (i + 1), n_rows) for i in range(3)}
    columns |= {name: pa.array(["north", "south", "east"]).take(rng.integers(0, 3, n_rows)) for name in ("site", "lab")}
    return pa.table(columns | {"y": pa.array(rng.normal(size=n_rows).round(3), mask=rng.random(n_rows) > 0.01)})


def save_forms(table: pa.Table, folder: Path) -> dict[str, Path]:
    def text(table: pa.Table, delimiter: str = ",") -> bytes:
        sink = pa.BufferOutputStream()
        csv.write_csv(table, sink, csv.WriteOptions(delimiter=delimiter, quoting_style="none"))
        return sink.getvalue().to_pybytes()

    holes = np.random.default_rng(1).random(len(table)) < 0.02
    marked = [pc.if_else(holes, "NA", column.cast(pa.string())).fill_null("?") for column in table.columns]
    contents = {
        "clean": lambda: text(table),
        "semicolons, decimal commas, title, total": lambda: (
            "Messwerte für März\n\n".encode("cp1252") + text(table, ";").replace(b".", b",") + b"Total;1,5\n"
        ),
        "NA in every column": lambda: text(pa.table(marked, table.column_names)),
    }
    paths = {form: folder / f"{i}.csv" for i, form in enumerate(contents)}
    for form, path in paths.items():
        path.write_bytes(contents[form]())
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a machine that is busy")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu else time.perf_counter

    def seconds(work: Callable[..., object], *inputs: object) -> float:
        times = []
        for _ in range(5):
            start = clock()
            work(*inputs)
            times.append(clock() - start)
        return min(times)

    with tempfile.TemporaryDirectory() as folder:
        paths = save_forms(make_table(arguments.rows), Path(folder))
        peers = {"pandas": seconds(pd.read_csv, paths["clean"]), "pyarrow": seconds(csv.read_csv, paths["clean"])}
        for name, taken in peers.items():
            print(f"{name + ', clean':52} {taken:5.2f} s")
        for form, path in paths.items():
            taken = seconds(read_table, path)
            print(f"{'fewlabel, ' + form:52} {taken:5.2f} s  {taken / peers['pandas']:.2f} x pandas")
        table = open_table(paths["clean"])
        answers = pd.DataFrame(np.random.default_rng(2).normal(size=(arguments.rows, 3)), columns=[*"abc"])
        for suffix in ("csv", "parquet"):
            taken = seconds(write_table, Path(folder) / f"out.{suffix}", [(table, answers)])
            print(f"{'fewlabel, writing it with answers as ' + suffix:52} {taken:5.2f} s")


if __name__ == "__main__":
    main()
