"""`fewlabel predict`."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from flows.cluster import open_workers
from flows.pipeline.model_sources import open_model
from flows.pipeline.out_folder import require_writable
from ssl_core.errors import InputError
from ssl_core.io.options import ReadOptions
from ssl_core.io.reading import Table, iter_tables
from ssl_core.io.writing import write_table, writer_for
from ssl_core.serving import ServedModel

type Answered = tuple[Table, pd.DataFrame]


def predict(source: str, data: Path, out: Path, options: ReadOptions, trust: Collection[str], dask: str | None) -> None:
    _check_out_file(out, data)
    model = open_model(source, trust)
    tables = iter_tables(data, replace(options, missing=(*options.missing, *model.missing)))
    answer, n_rows = partial(_answer, model), 0

    def counted(parts: Iterable[Answered]) -> Iterator[Answered]:
        nonlocal n_rows
        for table, answers in parts:
            n_rows += len(answers)
            yield table, answers

    with open_workers(dask) if dask else nullcontext() as workers:
        parts = workers.map(answer, tables) if workers else ((table, answer(table)) for table in tables)
        out.parent.mkdir(parents=True, exist_ok=True)
        write_table(out, counted(parts))
    print(f"{n_rows:,} rows answered: {out}")


def _answer(model: ServedModel, table: Table) -> pd.DataFrame:
    return model.answer(table.frame)[0]


def _check_out_file(out: Path, data: Path) -> None:
    if out.resolve().is_relative_to(data.resolve()) or (out.exists() and data.exists() and out.samefile(data)):
        raise InputError(f"{out} would replace the input, or become a part of it. Choose another --out.")
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file, such as {out / 'answers.csv'}.")
    writer_for(out)
    require_writable(out.parent)
