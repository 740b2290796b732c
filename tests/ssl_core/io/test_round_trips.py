"""Write a random table in each form that people keep one in, and read it back."""

import csv
import io
import json
from datetime import date, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ssl_core.io.reading import open_table
from ssl_core.io.writing import write_table

SEEDS = range(6)
LEVELS = {
    "utf-8-sig": ["groß", "東京"],
    "cp1251": ["Москва", "Казань"],
    "cp932": ["東京都", "大阪府"],
    "cp1252": ["café", "Zürich"],
}
AMOUNTS = ["{}", "{}", "${}", "US$ {}", "{} €", "EUR {}", "{} kg", "{}*"]


def random_table(rng, levels=("north", "south")):
    n_rows = rng.integers(8, 40)
    columns = {f"x{i}": rng.normal(0, 10 ** rng.integers(5), n_rows).round(2) for i in range(rng.integers(2, 6))}
    y = rng.normal(5, 2, n_rows).round(2)
    y[rng.permutation(n_rows)[: n_rows // 2]] = np.nan
    return pd.DataFrame(columns | {"site": rng.permutation(np.resize(levels, n_rows)), "y": y})


def around(rng, names):
    """The rows above the data."""
    above = [[], [["Assays of March"], []], [["Logger", "Hill", "5120"]], [["# made by a script"]]]
    units, questions = [["mg/l", "%"][i % 2] for i in range(len(names))], [f"How much {name}?" for name in names]
    below = [[], [units], [units, ["Avg"] * len(names)], [questions, [json.dumps({"id": name}) for name in names]]]
    return [*above[rng.integers(4)], list(names), *below[rng.integers(4)]]


def spelled(rng, column, mark):
    if column.dtype.kind != "f":
        return column.tolist()
    amount, blank, grouping = rng.choice(AMOUNTS), rng.choice(["", "NA", "?"]), rng.choice(["", ","])
    digits = [f"{value:{grouping}.2f}".translate({44: ".", 46: ","} if mark == "," else {}) for value in column]
    return [blank if text == "nan" else amount.format(text) for text in digits]


def as_csv(rng):
    encoding = rng.choice(list(LEVELS))
    table, (separator, mark) = random_table(rng, LEVELS[encoding]), rng.choice([",.", ";,", "\t.", "\t,"])
    columns = [spelled(rng, table[name], mark) for name in table]
    table["took"] = pd.to_timedelta(seconds := rng.integers(90_000, 400_000, len(table)), "s")
    columns.append(
        [f"{n // 3600}:{n // 60 % 60:02}:{n % 60:02}" if mark == "." else timedelta(seconds=int(n)) for n in seconds]
    )
    writer = csv.writer(file := io.StringIO(), delimiter=separator, quoting=rng.choice([0, 1]).item())
    writer.writerows([*around(rng, table.columns), *zip(*columns, strict=True)])
    return table, file.getvalue().replace("€", "EUR" if encoding == "cp932" else "€").encode(encoding)


def as_workbook(rng):
    table, book = random_table(rng), openpyxl.Workbook()
    for row in [*around(rng, table.columns), *table.astype(object).where(table.notna(), None).to_numpy().tolist()]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return table, file.getvalue()


def as_aligned(rng):
    table = random_table(rng)
    top = rng.choice(["", "# Means, by month\n#\n", "Hill station\nThe values are means of the month.\n"])
    return table, top + table.to_string(index=False, na_rep=rng.choice(["---", "NaN"]))


def as_keel(rng):
    table = random_table(rng)
    table["day"] = pd.to_datetime([date(2024, 3, day) for day in rng.integers(1, 13, len(table))])
    kinds = dict.fromkeys(table, "real") | {"site": "{north, south}", "day": 'date "dd/MM/yy" % local'}
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    rows = table.to_csv(header=False, index=False, na_rep="unlabeled", date_format="%d/%m/%y")
    return table, f"@relation r\n{header}# checked\n@outputs y\n@data\n{rows}"


def as_svmlight(rng):
    table = random_table(rng).filter(like="x").rename(columns=lambda name: f"feature_{int(name[1:]) + 1}")
    labels = rng.permutation(np.resize([1, 0, -1], len(table)))
    rows = [" ".join(f"{i}:{value}" for i, value in enumerate(row, 1)) for row in table.to_numpy()]
    table.insert(0, "label", np.where(labels, labels, np.nan))
    return table, "".join(f"{label:+} {row}\n" for label, row in zip(labels, rows, strict=True))


def as_json_lines(rng):
    return (table := random_table(rng)), table.to_json(orient="records", lines=True)


@pytest.mark.parametrize("form", [as_csv, as_workbook, as_aligned, as_keel, as_svmlight, as_json_lines])
def test_a_table_reads_back_and_so_does_our_copy_of_it(save, tmp_path, form):
    for seed in SEEDS:
        expected, content = form(np.random.default_rng(seed))
        table = open_table(save(content))
        pd.testing.assert_frame_equal(table.frame, expected, check_dtype=False, obj=f"seed {seed}")
        if form is not as_keel:  # in CSV, its marker of a blank is a word
            answers = pd.DataFrame({"prediction": np.arange(len(expected)) + 0.125})
            write_table(copy := tmp_path / f"out.{'xlsx' if table.is_workbook else 'csv'}", [(table, answers)])
            pd.testing.assert_frame_equal(open_table(copy).frame, expected.join(answers), check_dtype=False)
