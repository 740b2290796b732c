"""Make the unlabelled rows misleading, or the labels very few or many, and compare `auto` with its twin.

    python benchmarks/auto_classification_safety.py [--folder FOLDER] [--only digits,wine]

Each figure is auto's error divided by its labels-only twin's, both summed over the splits.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from harness import cases

from ssl_core.classification.auto import AutoClassifier
from ssl_core.preprocessing.encoding import fit_encoder

MOST_ROWS, N_LABELS, LOWEST_ERROR = 2000, 50, 0.005


@dataclass(frozen=True)
class Trial:
    """The rows that a fit sees, which of them keep their label, and the rows and classes that it is scored on."""

    X: np.ndarray
    y: np.ndarray
    X_scored: np.ndarray
    truth: np.ndarray


def trial(X: np.ndarray, y: np.ndarray, labeled: np.ndarray, unlabeled: np.ndarray) -> Trial:
    scored = unlabeled[np.isin(y[unlabeled], y[labeled])]
    visible = np.concatenate([y[labeled], np.full(len(unlabeled), np.nan)])
    return Trial(X[np.concatenate([labeled, unlabeled])], visible, X[scored], y[scored])


def first_of(eligible: np.ndarray, X: np.ndarray, y: np.ndarray, n_labels: int = N_LABELS) -> Trial:
    labeled = np.flatnonzero(eligible)[:n_labels]
    return trial(X, y, labeled, np.setdiff1d(np.arange(len(y)), labeled))


def with_labels(n_labels: int) -> Callable[[np.ndarray, np.ndarray], Trial]:
    def scenario(X: np.ndarray, y: np.ndarray) -> Trial:
        turn = pd.Series(y).groupby(y).cumcount().to_numpy()
        return first_of(turn < np.ceil(min(n_labels / len(y), 0.5) * np.bincount(y))[y], X, y, len(y))

    return scenario


def labels_from_one_side(X: np.ndarray, y: np.ndarray) -> Trial:
    scaled = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-12)
    position = scaled @ np.random.default_rng(0).normal(size=X.shape[1])
    return first_of(position <= pd.Series(position).groupby(y).transform("median").to_numpy(), X, y)


def moved(deviations: float) -> Callable[[np.ndarray, np.ndarray], Trial]:
    def scenario(X: np.ndarray, y: np.ndarray) -> Trial:
        offset = deviations * X.std(axis=0) * np.random.default_rng(0).normal(size=X.shape[1])
        return first_of(np.ones(len(y)), X + (np.arange(len(y)) >= N_LABELS)[:, None] * offset, y)

    return scenario


def other_proportions(X: np.ndarray, y: np.ndarray) -> Trial:
    rows = np.arange(N_LABELS, len(y))
    return trial(X, y, np.arange(N_LABELS), rows[(y[rows] % 2 == 1) | (rows % 8 == 0)])


def unseen_class(X: np.ndarray, y: np.ndarray) -> Trial | None:
    return first_of(y != 0, X, y) if y.max() > 1 else None


def scrambled(X: np.ndarray, y: np.ndarray) -> Trial:
    plain = first_of(np.ones(len(y)), X, y)
    junk = np.random.default_rng(0).permuted(X[N_LABELS:], axis=0)
    return Trial(np.vstack([X[:N_LABELS], junk]), plain.y, plain.X_scored, plain.truth)


SCENARIOS = {
    "10 labels": with_labels(10),
    "300 labels": with_labels(300),
    "labels from one side": labels_from_one_side,
    "U moved by 0.5 sd": moved(0.5),
    "U moved by 1.5 sd": moved(1.5),
    "other proportions": other_proportions,
    "a class that L lacks": unseen_class,
    "U is noise": scrambled,
}


def errors(case: Trial) -> dict[str, float]:
    given = ~np.isnan(case.y)
    fits = {"auto": AutoClassifier().fit(case.X, case.y), "twin": AutoClassifier().fit(case.X[given], case.y[given])}
    return {name: 1 - model.score(case.X_scored, case.truth) for name, model in fits.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, action="append")
    parser.add_argument("--only", default="", help="comma-separated table names")
    parser.add_argument("--scenario", action="append", choices=SCENARIOS)
    parser.add_argument("--splits", type=int, default=3)
    args = parser.parse_args()
    results = []
    for folder in args.folder or [None]:
        for case in cases("classification", folder, set(args.only.split(",")) - {""}, args.splits):
            rows = np.random.default_rng(case.split).permutation(len(case.y))[:MOST_ROWS]
            X, y = fit_encoder(case.X)[1][rows], pd.factorize(case.y)[0][rows]
            for name in args.scenario or SCENARIOS:
                if posed := SCENARIOS[name](X, y):
                    results.append({"scenario": name, "table": case.name, **errors(posed)})
    means = pd.DataFrame(results).groupby(["table", "scenario"], sort=False).mean().clip(lower=LOWEST_ERROR)
    ratios = (means["auto"] / means["twin"]).unstack(sort=False)
    summary = pd.DataFrame({"geometric mean": np.exp(np.log(ratios).mean()), "worst": ratios.max()}).T
    print(pd.concat([ratios, summary]).round(2).to_string())


if __name__ == "__main__":
    main()
