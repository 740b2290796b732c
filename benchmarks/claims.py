"""Whether what a run claims is true of the blank rows.

python benchmarks/claims.py answers regression [--folder TABLES]   the error, and intervals or confidence
python benchmarks/claims.py labels classification                  check_label, after spoiling 5% of the labels
python benchmarks/claims.py label-next regression                  the error after its top 20, over that after any 20
python benchmarks/claims.py means regression --runs 200            mean(), over draws of 100 labels
python benchmarks/claims.py verdicts classification                the verdict beside the true gain
python benchmarks/claims.py worlds classification --runs 60        the same, in simulated worlds
"""

from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import Case, cases, command_line
from sklearn.base import clone

from ssl_core import fill
from ssl_core.result import Result

type Figures = Iterator[dict[str, Any]]

BATCH, SPOILT_SHARE, N_DRAWN_LABELS, N_DRAWN_FROM = 20, 0.05, 100, 1000
WORLD_LABELS, WORLD_ROWS = (30, 60, 120), 520


def run(options: Namespace, X: pd.DataFrame, y: pd.Series) -> Result:
    return fill(X.assign(target=y), "target", task=options.task, method=options.method)


def tables(options: Namespace) -> Iterator[tuple[Case, pd.DataFrame, pd.Series, pd.Series]]:
    """Each case, its training rows, their labels and their truth."""
    for case in cases(options.suite, options.folder, options.only, options.splits):
        X, y = case.training()
        kept = y.notna() | (y.isna().cumsum() <= options.unlabeled)
        yield case, X[kept], y[kept], case.y[X.index][kept]


def error(task: str, answers: pd.Series, truth: pd.Series) -> float:
    if task == "regression":
        return float(np.sqrt(np.mean((answers - truth) ** 2)))
    return (np.sum(answers.astype(str) != truth.astype(str)) + 0.5) / len(truth)  # so that a ratio is finite


def answers(options: Namespace) -> Figures:
    for case, X, y, truth in tables(options):
        result = run(options, X, y)
        blank, truth = result.predictions[y.isna()], truth[y.isna()]
        figures = {"claimed/true": result.summary["metrics"]["error"] / error(options.task, blank["prediction"], truth)}
        if options.task == "regression":
            figures["covered"] = truth.between(blank["lower"], blank["upper"]).mean()
            figures["width/spread"] = (blank["upper"] - blank["lower"]).mean() / truth.std()
        else:
            gaps = blank["confidence"] - (blank["prediction"].astype(str) == truth.astype(str))
            figures["confidence - accuracy"] = gaps.mean()
            bins = pd.qcut(blank["confidence"].rank(method="first"), 5)
            figures["calibration error"] = gaps.groupby(bins).mean().abs().mean()
        yield {
            "table": case.name,
            **figures,
            "sound labels marked": result.predictions["check_label"][y.notna()].mean(),
        }


def labels(options: Namespace) -> Figures:
    for case, X, y, truth in tables(options):
        rng, classes = np.random.default_rng(case.split), y.dropna().unique()
        spoilt = y[y.notna() & (y != 0 if options.task == "regression" else True)]
        spoilt = spoilt.sample(int(np.ceil(SPOILT_SHARE * y.count())), random_state=rng)
        if options.task == "regression":
            wrong = spoilt * 10
        else:
            wrong = pd.Series([rng.choice(classes[classes != label]) for label in spoilt], spoilt.index)
        filled = run(options, X, y.mask(y.index.isin(spoilt.index), wrong)).predictions
        marked, clean = filled["check_label"][y.notna()], run(options, X, y).predictions
        errors = [error(options.task, of["prediction"][y.isna()], truth[y.isna()]) for of in (filled, clean)]
        yield {
            "table": case.name,
            "spoilt marked": marked[spoilt.index].mean(),
            "sound marked": marked.drop(spoilt.index).mean(),
            "error/clean": errors[0] / errors[1],
        }


def label_next(options: Namespace) -> Figures:
    for case, X, y, truth in tables(options):
        result = run(options, X, y)
        estimator, ranks = result.assessments[0].predictor.estimator, result.predictions["label_next"].dropna()
        scored = ranks.index.difference(ranks.nsmallest(BATCH).index)
        batches = [ranks.nsmallest(BATCH), *(ranks.sample(BATCH, random_state=seed) for seed in range(2))]
        fits = (clone(estimator).fit(X, truth.where(y.notna() | y.index.isin(batch.index))) for batch in batches)
        picked, *others = (
            error(options.task, pd.Series(fit.transduction_, X.index)[scored], truth[scored]) for fit in fits
        )
        yield {"table": case.name, "error/random": picked / np.mean(others)}


def means(options: Namespace) -> Figures:
    chosen = list(cases(options.suite, options.folder, options.only, splits=1))
    for seed in range(options.runs):
        case = chosen[seed % len(chosen)]
        truth = case.y.sample(min(N_DRAWN_FROM, len(case.y)), random_state=seed)
        found = run(options, case.X.loc[truth.index], truth.where(np.arange(len(truth)) < N_DRAWN_LABELS)).mean()
        true = truth.mean() if options.task == "regression" else truth.value_counts(normalize=True)[found.index]
        widths = (found["upper"] - found["lower"]) / (found["labels_only_upper"] - found["labels_only_lower"])
        yield {
            "table": case.name,
            "covered": np.mean((found["lower"] <= true) & (true <= found["upper"])),
            "labels only covered": np.mean((found["labels_only_lower"] <= true) & (true <= found["labels_only_upper"])),
            "width/labels only": widths.median(),
        }


def judged(options: Namespace, X: pd.DataFrame, y: pd.Series, truth: pd.Series) -> dict[str, float]:
    result, blank = run(options, X, y), y.isna()
    twin = clone(result.assessments[0].predictor.estimator).fit(X[~blank], y[~blank])
    without = error(options.task, pd.Series(twin.predict(X[blank]), X.index[blank]), truth[blank])
    gain = 1 - error(options.task, result.predictions["prediction"][blank], truth[blank]) / without
    return {"true gain": gain, **{outcome: result.summary["verdict"] == outcome for outcome in ("helped", "hurt")}}


def verdicts(options: Namespace) -> Figures:
    return ({"table": case.name, **judged(options, *rows)} for case, *rows in tables(options))


def worlds(options: Namespace) -> Figures:
    """Only in the last does the features' distribution say anything about the target."""
    for seed in range(options.runs):
        rng, n_labels = np.random.default_rng(seed), WORLD_LABELS[seed % len(WORLD_LABELS)]
        normal, even, noise = (
            rng.normal(size=(WORLD_ROWS, 100)),
            rng.uniform(-1, 1, (WORLD_ROWS, 5)),
            rng.normal(size=WORLD_ROWS),
        )
        linear, side = normal[:, :3] @ [2, -1, 0.5] + noise, rng.choice([-1.0, 1.0], WORLD_ROWS)
        sample = np.arange(WORLD_ROWS) // 3
        for name, (X, values) in {
            "noise": (normal[:, :5], noise),
            "linear": (normal[:, :5], linear),
            "curved": (even, np.sin(3 * even[:, 0]) + even[:, 1] * even[:, 2] + 0.3 * noise),
            "replicates": (normal[sample, :5] + 0.05 * even, linear[sample]),
            "two clusters": (normal + 0.22 * side[:, None], side + 0.1 * noise),
        }.items():
            if not options.only or name in options.only:
                truth = pd.Series(values if options.task == "regression" else np.where(values > 0.3, "high", "low"))
                frame = pd.DataFrame(X).add_prefix("x")
                yield {"table": name, **judged(options, frame, truth.where(truth.index < n_labels), truth)}


def main() -> None:
    claims: dict[str, Callable[[Namespace], Figures]] = {
        claim.__name__.replace("_", "-"): claim for claim in (answers, labels, label_next, means, verdicts, worlds)
    }
    parser = command_line(__doc__)
    parser.add_argument("claim", choices=claims)
    parser.add_argument("suite", help="regression, classification, or another suite in the folder")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--folder", type=Path, help="of tables, as harness.py describes")
    parser.add_argument("--only", nargs="+", default=[], help="these tables or worlds")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--unlabeled", type=int, default=1500, help="the most unlabelled rows to use of a table")
    options = parser.parse_args()
    options.task = "regression" if options.suite in ("regression", "spectra", "ratings") else "classification"
    runs = pd.DataFrame(claims[options.claim](options)).set_index("table").astype(float)
    by_table = runs.groupby("table", sort=False).mean()
    print(pd.concat([by_table, runs.agg(["mean", "median"])]).round(3).to_string())


if __name__ == "__main__":
    main()
