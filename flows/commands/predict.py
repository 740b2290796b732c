"""`fewlabel predict`."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from flows.cluster import open_workers
from flows.commands.model_sources import open_model
from flows.pipeline.inputs import read_table
from flows.pipeline.out_folder import OutFolder
from flows.settings import RunSettings
from ssl_core.errors import InputError
from ssl_core.io.reading import iter_tables
from ssl_core.io.table import Table
from ssl_core.io.writing import write_table, writer_for
from ssl_core.serving import ServedModel

type Answers = tuple[pd.DataFrame, Counter[Any]]


def predict(source: str, rows: RunSettings, out: Path, trust: Collection[str], dask: str | None) -> None:
    """`rows` say where the new rows are, and how to read them."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file, such as {out / 'answers.csv'}.")
    writer_for(out)
    (folder := OutFolder(out.parent, kind=out.name)).check([out.name], rows.files)
    model = open_model(source, trust)
    rows = rows.model_copy(update={"missing": [*rows.missing, *model.missing]})
    tables = iter_tables(rows.files[0], rows.read_options) if rows.is_one_file else [read_table(rows)]
    answer, troubles, n_rows = partial(_answer, model), Counter[Any](), 0

    def counted(parts: Iterable[tuple[Table, Answers]]) -> Iterator[tuple[Table, pd.DataFrame]]:
        nonlocal n_rows
        for table, (answers, more) in parts:
            n_rows += len(answers)
            troubles.update(more)
            yield table, answers

    with open_workers(dask) if dask else nullcontext() as workers, folder.claimed(), folder.replacing() as draft:
        parts = workers.map(answer, tables) if workers else ((table, answer(table)) for table in tables)
        notes = write_table(draft / out.name, counted(parts))
        notes += model.review(troubles, n_rows)  # it raises if the answers are worthless, and no file appears
    print(f"{n_rows:,} rows answered: {out}", *notes, sep="\n")


def _answer(model: ServedModel, table: Table) -> Answers:
    return model.answer(table.frame)
