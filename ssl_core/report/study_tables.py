"""The tables of a study: in full for a program, and rounded under readable headings for a page or a paper."""

from typing import NamedTuple

import pandas as pd

from ssl_core.evaluation.comparison import Comparison
from ssl_core.evaluation.measurement import is_loss
from ssl_core.evaluation.ranking import Ranking
from ssl_core.report.formats import SHARES, capitalized, metric_name, p_value, percent, rounded
from ssl_core.report.tables import Entry, Table

FROM_0_TO_1 = {"r2", "pearson", "macro_f1"}
RECORD = ["wins", "ties", "losses"]


class Export(NamedTuple):
    data: pd.DataFrame
    table: Table


def tables_of(comparison: Comparison, datasets: pd.DataFrame) -> dict[str, Export]:
    """By the name of their files. `datasets` has a row for each: `dataset`, and counts such as `rows`."""
    error = comparison.metrics[0]
    tables = {f"scores-{metric}": _scores(comparison, metric) for metric in comparison.metrics}
    tables |= {
        "errors": _means(comparison.errors, error, "over all ratios and splits"),
        "errors-by-ratio": _means(comparison.by_ratio, error, "over the splits"),
        "twins": _twins(comparison.twins),
        "datasets": Export(datasets, Table.of(datasets.rename(columns=_heading), "The data sets.")),
    }
    if len(comparison.wins):
        tables["wins"] = _wins(comparison)
    if ranking := comparison.ranking:
        ranks = ranking.mean_ranks.rename("mean_rank").reset_index()
        shown = ranks.assign(mean_rank=_marked(ranks["mean_rank"], "rank")).rename(columns=_heading)
        tables["ranks"] = Export(ranks, Table.of(shown, "Mean rank over all ratios."))
        tables["pairs"] = _pairs(ranking.pairs)
    if rankings := comparison.rankings:
        pairs = pd.concat({ratio: ranking.pairs for ratio, ranking in rankings.items()}, names=["ratio"])
        tables["ranks-by-ratio"] = _ranks_by_ratio(rankings, comparison.errors.columns)
        tables["pairs-by-ratio"] = _pairs(pairs.reset_index("ratio"))
    return tables


def ratio_name(ratio: float) -> str:
    return f"{100 * ratio:.3g}%"


def _scores(comparison: Comparison, metric: str) -> Export:
    means, spreads, counts = (comparison.table(metric, statistic) for statistic in ("mean", "std", "count"))
    best = means.eq(means.min(axis=1) if is_loss(metric) else means.max(axis=1), axis=0)
    columns = {"mean": means, "sd": spreads, "splits": counts, "best": best}
    data = pd.DataFrame({name: table.stack() for name, table in columns.items()}).reset_index()
    rows = [_marked(row, metric, spreads.loc[place]) for place, row in means.iterrows()]
    caption = f"{_measure(metric)}: mean ± SD over the splits. The best of each row is bold."
    return Export(data, _by_place(pd.DataFrame(rows, means.index, means.columns), caption))


def _means(errors: pd.DataFrame, metric: str, scope: str) -> Export:
    shown = pd.DataFrame([_marked(row, metric) for _, row in errors.iterrows()], errors.index, errors.columns)
    caption = f"{_measure(metric)}: mean {scope}. The best of each row is bold."
    return Export(errors.reset_index(allow_duplicates=True), _by_place(shown, caption))


def _ranks_by_ratio(rankings: dict[float, Ranking], methods: pd.Index) -> Export:
    ranks = pd.DataFrame({ratio: ranking.mean_ranks[methods] for ratio, ranking in rankings.items()}).T
    tests = pd.DataFrame([(r.statistic, r.p_value) for r in rankings.values()], ranks.index, ["chi2", "friedman_p"])
    shown = pd.DataFrame([_marked(row, "rank") for _, row in ranks.iterrows()], ranks.index, methods)
    shown["Friedman’s χ²"] = [Entry(f"{statistic:.1f}") for statistic in tests["chi2"]]
    shown.insert(shown.shape[1], "p", [Entry(p_value(p)) for p in tests["friedman_p"]], allow_duplicates=True)
    data = pd.concat([ranks, tests], axis=1).rename_axis("ratio").reset_index(allow_duplicates=True)
    caption = "Mean rank over the data sets, and Friedman’s test. Rank 1 is the lowest error."
    return Export(data, _by_place(shown.rename_axis("ratio"), caption))


def _pairs(pairs: pd.DataFrame) -> Export:
    tests = {"p": "Wilcoxon’s p", "holm_p": "After Holm’s correction", "nemenyi_p": "Nemenyi’s p"}
    shown = pairs[["better", "worse"]].rename(columns={"better": "Better rank", "worse": "Worse rank"})
    shown = shown.assign(**{heading: [Entry(p_value(p)) for p in pairs[name]] for name, heading in tests.items()})
    shown["Differ"] = ["yes" if differ else "no" for differ in pairs["differ"]]
    caption = "The test of each pair of methods."
    table = _by_place(shown.set_index(pairs["ratio"]), caption) if "ratio" in pairs else Table.of(shown, caption)
    return Export(pairs, table)


def _wins(comparison: Comparison) -> Export:
    wins = comparison.wins
    records = wins[RECORD].astype(str).agg(" / ".join, axis=1).map(Entry).unstack("ratio")
    shown = records.loc[wins.index.unique("method")].rename(columns=lambda ratio: f"{ratio_name(ratio)} labelled")
    caption = f"Wins / ties / losses against {comparison.baseline}, over the data sets. Errors within 1% are a tie."
    return Export(wins.reset_index(), _by_place(shown, caption))


def _twins(twins: pd.DataFrame) -> Export:
    lost = twins.dropna(subset="worst_dataset")
    shown = twins[RECORD].rename(columns=_heading)
    shown["Median gain"] = [Entry(percent(gain, signed=True)) for gain in twins["median_gain"]]
    shown["Worst loss"] = [Entry(percent(loss)) for loss in twins["worst_loss"]]
    shown["Where"] = pd.Series({r.Index: f"{r.worst_dataset}, {ratio_name(r.worst_ratio)}" for r in lost.itertuples()})
    caption = "Each method against itself on labels only. A data set counts once at each ratio; within 1% is a tie."
    return Export(twins.reset_index(), _by_place(shown, caption))


def _marked(values: pd.Series, metric: str, spreads: pd.Series | None = None) -> list[Entry]:
    """All to the same decimal place. Those that then read like the best are marked with it."""

    def text(value: float) -> str:
        if metric in SHARES:
            return rounded(100 * value, 10)
        return rounded(value, 1 if metric == "rank" else 0.1 if metric in FROM_0_TO_1 else values.abs().min())

    best = text(values.min() if metric == "rank" or is_loss(metric) else values.max())
    shown = [""] * len(values) if spreads is None else ["" if pd.isna(spread) else text(spread) for spread in spreads]
    return [Entry(text(v), spread, pd.notna(v) and text(v) == best) for v, spread in zip(values, shown, strict=True)]


def _by_place(shown: pd.DataFrame, caption: str) -> Table:
    """The index becomes the first columns, in which a name is given once."""
    places = shown.index.to_frame(index=False)
    if "ratio" in places:
        places["ratio"] = places["ratio"].map(ratio_name)
    whole = pd.concat([places.rename(columns=_heading), shown.reset_index(drop=True)], axis=1)
    return Table.of(whole, caption).without_repeats()


def _measure(metric: str) -> str:
    return capitalized(metric_name(metric)) + " (%)" * (metric in SHARES)


def _heading(name: str) -> str:
    return {"dataset": "Data set", "ratio": "Labelled"}.get(name, capitalized(name.replace("_", " ")))
