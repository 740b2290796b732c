"""How often the verdict says `helped` where unlabelled rows cannot help, and where they can.

    python benchmarks/verdict_calibration.py --method mssra --runs 200
    python benchmarks/verdict_calibration.py --method auto --task classification

In the first worlds the features are independent and uniform, or Gaussian, whatever the target is: their distribution
says nothing about it. A method may still gain there by smoothing its twin, so the true gain is shown too, from
fresh rows. The last world of each task has clusters that only the unlabelled rows reveal.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd
from runs import assess_table, new_estimator

from ssl_core.evaluation.baselines import fit_twin
from ssl_core.evaluation.scores import encode_truth, error

N_UNLABELED, N_FRESH = 400, 1000
LABEL_COUNTS = (30, 60, 120)


def noise(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.normal(size=(n, 5)), rng.normal(size=n)


def linear(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    X = rng.normal(size=(n, 5))
    return X, X @ [2, -1, 0.5, 0, 0] + rng.normal(size=n)


def curved(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    X = rng.uniform(-1, 1, size=(n, 5))
    return X, np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2] + 0.3 * rng.normal(size=n)


def clusters(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    side = rng.choice([-1.0, 1.0], n)
    return rng.normal(size=(n, 100)) + 0.22 * side[:, None], side + 0.1 * rng.normal(size=n)


def simulate(world, task: str, method: str, seed: int) -> tuple[str, float]:  # noqa: ANN001
    """The verdict, and the gain over the twin on fresh rows."""
    n_labeled = LABEL_COUNTS[seed % len(LABEL_COUNTS)]
    X, y = world(np.random.default_rng(seed), n_labeled + N_UNLABELED + N_FRESH)
    if task == "classification":
        y = np.where(y > 0.3, "high", "low")
    X, y = pd.DataFrame(X).add_prefix("x"), pd.Series(y)
    X_train, y_train = X[:-N_FRESH], y.where(y.index < n_labeled)[:-N_FRESH]
    estimator = new_estimator(task, method, seed)
    verdict = assess_table(estimator, X_train, y_train).verdict

    target, fresh = estimator.read_target(y_train), X[-N_FRESH:]
    truth = encode_truth(y[-N_FRESH:], target)
    answers, twin_answers = (
        estimator.model_.predict(estimator.encode(fresh)),
        fit_twin(estimator, X_train, target)(fresh),
    )
    return verdict.outcome, 1 - error(truth, answers) / error(truth, twin_answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--task", choices=["regression", "classification"], default="regression")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--runs", type=int, default=100, help="for each world")
    options = parser.parse_args()
    print(f"{'world':10}{'helped':>8}{'hurt':>8}{'true gain':>11}")
    for world in (noise, linear, curved, clusters):
        runs = [simulate(world, options.task, options.method, seed) for seed in range(options.runs)]
        counts, gain = Counter(outcome for outcome, _ in runs), np.median([gain for _, gain in runs])
        shares = "".join(f"{counts[outcome] / len(runs):8.1%}" for outcome in ("helped", "hurt"))
        print(f"{world.__name__:10}{shares}{gain:+11.1%}", flush=True)


if __name__ == "__main__":
    main()
