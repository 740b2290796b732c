"""A study's `report.html`, and the tables, figures and paragraph that it exports for a paper."""

import platform
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version

import pandas as pd

from ssl_core.evaluation.comparison import Comparison
from ssl_core.evaluation.measurement import Protocol
from ssl_core.evaluation.ranking import SIGNIFICANCE
from ssl_core.report.charts import Chart
from ssl_core.report.formats import count, listed, metric_name, p_value
from ssl_core.report.pages import render_page
from ssl_core.report.study_figures import critical_difference, error_against_ratio, relative_error_against_ratio
from ssl_core.report.study_tables import Export, ratio_name, tables_of
from ssl_core.report.tables import Table, to_csv, to_latex_text

LIBRARIES = {"NumPy": "numpy", "SciPy": "scipy", "scikit-learn": "scikit-learn"}
POST_HOC = {
    "wilcoxon-holm": "Wilcoxon’s signed-rank test with Holm’s correction",
    "nemenyi": "Nemenyi’s test",
}
SPLITS = {
    Protocol.RANDOM_SPLIT: "A random quarter of each data set was set aside for testing.",
    Protocol.K_FOLD: "Each data set was split into {folds} folds, and each fold in turn was set aside for testing.",
    Protocol.TRANSDUCTIVE: (
        "Each data set was split into {folds} folds. Each fold in turn was scored, and its rows were given to the "
        "methods without their labels."
    ),
    Protocol.INVERTED: (
        "Each data set was split into {folds} folds. Each fold in turn kept its labels, and the other folds were both "
        "the unlabelled rows and the rows that were scored."
    ),
}


@dataclass(frozen=True)
class Design:
    """How a study was set up.

    Attributes
    ----------
    datasets : a row for each: `dataset`, `rows`, `columns`, `classes`, and whether it is `grouped` and `timed`.
    methods : what each name in the tables stands for.
    """

    protocol: Protocol
    folds: int | None
    seeds: list[int]
    datasets: pd.DataFrame
    methods: dict[str, str]


@dataclass(frozen=True)
class Section:
    """All that is said of one task."""

    comparison: Comparison
    design: Design

    @cached_property
    def datasets(self) -> pd.DataFrame:
        return self.design.datasets[self.design.datasets["dataset"].isin(self.comparison.errors.index)]

    @cached_property
    def tables(self) -> dict[str, Export]:
        return tables_of(self.comparison, self.datasets.drop(columns=["grouped", "timed"]).dropna(axis=1, how="all"))

    @cached_property
    def diagrams(self) -> dict[str, Chart]:
        ranking, rankings = self.comparison.ranking, self.comparison.rankings
        diagrams = {"critical-difference": critical_difference(ranking, "All ratios")} if ranking else {}
        for ratio, ranking in rankings.items() if len(rankings) > 1 else ():
            diagrams[f"critical-difference-{ratio:g}"] = critical_difference(ranking, f"{ratio_name(ratio)} labelled")
        return diagrams

    @cached_property
    def curves(self) -> dict[str, Chart]:
        curves = {"error-by-ratio": relative_error_against_ratio(self.comparison)} if len(self.datasets) > 1 else {}
        for number, (dataset, curve) in enumerate(error_against_ratio(self.comparison).items(), 1):
            curves["-".join([f"error-by-ratio-{number}", *re.findall("[A-Za-z0-9]+", dataset[:40])])] = curve
        return curves

    @property
    def finding(self) -> str:
        if not (ranking := self.comparison.ranking):
            return "Ranks and their tests take at least two methods and two data sets."
        ranks, pairs = ranking.mean_ranks, ranking.pairs
        best = ranks.index[ranks == ranks.iloc[0]]
        sentence = (
            f"{listed(best, 4)} {'has' if len(best) == 1 else 'share'} the best mean rank, {ranks.iloc[0]:.2f}, over "
            f"the {ranking.n_datasets} data sets. Friedman’s test "
            f"{'finds' if ranking.p_value < SIGNIFICANCE else 'does not find'} that the methods differ "
            f"(χ² = {ranking.statistic:.1f}, {f'p = {p_value(ranking.p_value)}'.replace('= <', '< ')})."
        )
        if ranking.p_value >= SIGNIFICANCE:
            return sentence
        beaten = pairs.loc[pairs["differ"] & (pairs["better"] == best[0]), "worse"]
        outcome = f"finds {best[0]} better than {listed(beaten, 6)}"
        if beaten.empty:
            outcome = f"cannot tell {best[0]} from any other method"
        return f"{sentence} {POST_HOC[ranking.post_hoc]} {outcome}."

    @property
    def paragraph(self) -> str:
        """For a paper's section on methods."""
        return " ".join(self._describe())

    def _describe(self) -> Iterator[str]:
        comparison, design, sizes = self.comparison, self.design, self.datasets["rows"]
        methods = [design.methods[name] for name in comparison.errors.columns]
        yield (
            f"We compared {count(len(methods), 'method')} on {count(len(sizes), f'{comparison.task} data set')} of "
            f"{' to '.join(dict.fromkeys([f'{sizes.min():,}', f'{sizes.max():,}']))} rows: {listed(methods)}. "
            "Parameters that are not named kept their defaults."
        )
        yield SPLITS[design.protocol].format(folds=design.folds)
        if design.protocol is not Protocol.INVERTED:
            ratios = listed(map(ratio_name, sorted(comparison.cells["ratio"].unique()))).replace(" and ", " or ")
            yield f"Of the other rows, {ratios} kept their labels, and the rest served as unlabelled rows."
        stratified = "were stratified by class and " * (comparison.task == "classification")
        yield f"The splits {stratified}kept copies of a row together."
        if grouped := listed(self.datasets.loc[self.datasets["grouped"], "dataset"]):
            yield f"In {grouped}, the rows of a group stayed together too."
        if timed := listed(self.datasets.loc[self.datasets["timed"], "dataset"]):
            yield f"In {timed}, the test rows were not drawn at random, but were later than all training rows."
        yield (
            f"Every method saw the same splits: {len(design.seeds) * (design.folds or 1)} for each data set and "
            f"labelled share, from the seed{'s' * (len(design.seeds) > 1)} {listed(design.seeds)}."
        )
        if comparison.n_incomplete:
            yield f"We left out {count(comparison.n_incomplete, 'split')} on which a method failed, for all methods."
        if comparison.ranking:
            scaled = comparison.task == "regression" and comparison.post_hoc == "wilcoxon-holm"
            yield (
                f"Methods were ranked on each data set by their mean {metric_name(comparison.metrics[0])}"
                f"{' (as a multiple of the mean of all methods)' * scaled}, and compared by Friedman’s test and then "
                f"by {POST_HOC[comparison.post_hoc]}, at the {SIGNIFICANCE:.0%} level."
            )
        libraries = listed(f"{name} {version(package)}" for name, package in LIBRARIES.items())
        yield f"We used fewlabel {version('fewlabel')} on Python {platform.python_version()}, with {libraries}."

    def files(self) -> dict[str, bytes]:
        texts = {"methods.txt": self.paragraph + "\n", "methods.tex": to_latex_text(self.paragraph) + "\n"}
        for name, (data, table) in self.tables.items():
            texts |= {f"{name}.csv": to_csv(data), f"{name}.tex": table.to_latex()}
        files = {name: text.encode() for name, text in texts.items()}
        for name, figure in (self.diagrams | self.curves).items():
            files |= {f"{name}.svg": figure.svg, f"{name}.pdf": figure.pdf}
        return {f"{self.comparison.task}-{name}": content for name, content in files.items()}


def render_study_report(title: str, run_id: str, cells: pd.DataFrame, design: Design, sections: list[Section]) -> str:
    """`cells` is the content of `results.csv`."""
    failed = cells[cells["failure"].notna()]
    failures = failed.groupby(["dataset", "method", "failure"], sort=False).size().reset_index()
    return render_page(
        "study.html",
        title=title,
        run_id=run_id,
        cells=cells,
        design=design,
        ratios=", ".join(map(ratio_name, sorted(cells["ratio"].unique()))),
        n_failed=len(failed),
        failures=Table.of(failures.set_axis(["Data set", "Method", "Why", "Cells"], axis=1)),
        sections=sections,
        post_hoc=POST_HOC,
        metric_name=metric_name,
        significance=SIGNIFICANCE,
    )
