"""Tables as people really label them: the run's claims beside the truth on the blank rows.

    python benchmarks/traps.py [--folder TABLES] [--only NAME...] [--traps NAME...]

Each trap is laid on each table of the regression suite. A claim is sound if claimed/true is near 1 and 90% is covered.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from harness import cases, command_line

from ssl_core import fill

type Trap = tuple[pd.DataFrame, pd.Series, pd.Series]
"""The features, the true target, and the target as it is typed."""

N_ROWS, N_LABELS = 600, 120


def first_labels(y: pd.Series) -> pd.Series:
    return y.where(y.index < N_LABELS)


def scans(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator, each: int = 3) -> Trap:
    """Each sample was scanned three times."""
    samples = np.arange(len(y)) // each
    X, y = X.iloc[samples].reset_index(drop=True), y.iloc[samples].reset_index(drop=True)
    return X + rng.normal(0, 0.05, X.shape) * X.std().to_numpy(), y, y.where(y.index < 1.5 * N_LABELS)


def some_scans_measured(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> Trap:
    """Half of the blank rows are further scans of measured samples."""
    X, y, _ = scans(X, y, rng, each=6)
    return X, y, y.where((y.index < 0.67 * len(y)) & (y.index % 6 < 3))


def farms(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> Trap:
    """Each farm has a level of its own, and only some were visited. Their altitude gives them away."""
    farm = np.arange(len(y)) // 10
    y = y + y.std() * rng.normal(size=len(y))[farm]
    return X.assign(altitude=rng.uniform(0, 900, len(y))[farm].round()), y, y.where(y.index < 2 * N_LABELS)


def later_dates(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> Trap:
    """The target drifts, and the blank rows are the later ones."""
    days = np.sort(rng.integers(300, size=len(y)))
    y = y - 5 * y.std() * days / 300
    return X.assign(sampled=pd.Timestamp("2025-01-01") + pd.to_timedelta(days, "D")), y, y.where(y.index < 200)


def numbered(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> Trap:
    """The rows were sorted by their label and then numbered, so the number must not be trusted."""
    order = first_labels(y).sort_values().index
    X, y = X.loc[order].reset_index(drop=True), y[order].reset_index(drop=True)
    return X.assign(run=y.index + 1), y, first_labels(y)


def easy_ones_first(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> Trap:
    """Only rows that are low in the most telling column were measured."""
    telling = X[X.corrwith(y).abs().idxmax()].rank(pct=True)
    return X, y, y.where((telling < 0.7) & ((telling < 0.7).cumsum() <= N_LABELS))


def second_assay(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> Trap:
    """A close relative of the target is known for the labelled rows, and for a third of the others."""
    known = (y.index < N_LABELS) | (rng.random(len(y)) < 1 / 3)
    return X.assign(second=(y + rng.normal(0, 0.1 * y.std(), len(y))).where(known)), y, first_labels(y)


def long_tail(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> Trap:
    y = np.exp(0.8 * (y - y.mean()) / y.std())
    return X, y, first_labels(y)


def saturated(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> Trap:
    """The top quarter of the results are typed as >LIMIT."""
    limit = float(y.quantile(0.75))
    return X, y, first_labels(y.astype(object).where(y <= limit, f">{limit}"))


def typos(X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> Trap:
    """Two decimal points slipped, and a fifth of the measurements failed with the code 9999."""
    y = 10 + 3 * (y - y.mean()) / y.std()
    return X, y, first_labels(y.mask(y.index < 2, 100 * y).mask((y.index > 2) & (y.index % 5 == 0), 9999))


TRAPS = [
    scans,
    some_scans_measured,
    farms,
    later_dates,
    numbered,
    easy_ones_first,
    second_assay,
    long_tail,
    saturated,
    typos,
]


def judge(X: pd.DataFrame, truth: pd.Series, typed: pd.Series) -> dict[str, float]:
    result = fill(X.assign(target=typed), "target", task="regression")
    blank, spread, truth = result.predictions[typed.isna()], truth.std(), truth[typed.isna()]
    error, covered = np.sqrt(np.mean((blank["prediction"] - truth) ** 2)), truth.between(blank["lower"], blank["upper"])
    return {
        "claimed/true": result.summary["metrics"]["error"] / error,
        "true/spread": error / spread,
        "covered": covered.mean(),
        "top quarter": covered[blank["prediction"] >= blank["prediction"].quantile(0.75)].mean(),
    }


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--folder", type=Path, help="of tables, as harness.py describes")
    parser.add_argument("--only", nargs="+", default=[], help="these tables")
    parser.add_argument("--traps", nargs="+", default=[trap.__name__ for trap in TRAPS])
    options = parser.parse_args()
    rows = []
    for seed, case in enumerate(cases("regression", options.folder, options.only, splits=1)):
        X, y = case.X.head(N_ROWS).select_dtypes("number"), case.y.head(N_ROWS).astype(float)
        for trap in (trap for trap in TRAPS if trap.__name__ in options.traps):
            rows.append({"trap": trap.__name__} | judge(*trap(X, y, np.random.default_rng(seed))))
    by_trap = pd.DataFrame(rows).groupby("trap", sort=False)
    print(by_trap.mean().join(by_trap["claimed/true"].agg(["min", "max"])).round(2).to_string())


if __name__ == "__main__":
    main()
