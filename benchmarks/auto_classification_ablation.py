"""Take one part at a time out of the default classifier, and see how its error changes.

    python benchmarks/auto_classification_ablation.py [--folder FOLDER]... [--only a,b] [--splits 3]

Each figure is the error without the part, divided by the error with it: a geometric mean over the tables.
A supervised member is also taken out of the labels-only twin.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, cases

from ssl_core import FewLabelClassifier
from ssl_core.classification import auto
from ssl_core.classification.committee.roster import Roster
from ssl_core.loop import Model, State, drive

MOST_ROWS_SCORED, LOWEST_ERROR = 2000, 0.005
NOTHING = "nothing"


class Without(auto.AutoClassifier):
    """`auto` less one member."""

    def __init__(self, part: str = NOTHING) -> None:
        super().__init__()
        self.part = part

    def _roster(self, geometry: auto.CommitteeGeometry, state: State) -> Roster:
        return {name: recipe for name, recipe in super()._roster(geometry, state).items() if name != self.part}


def errors(case: Case, roles: str) -> dict[str, float]:
    """The error on U without each part, for a fit on the rows with these roles."""
    estimator = FewLabelClassifier()
    problem = estimator.make_problem(*case.training(roles))
    geometry, scored = problem.geometry, np.flatnonzero(case.role == "U")[:MOST_ROWS_SCORED]
    X, truth = estimator.encode(case.X.iloc[scored]), case.y.to_numpy()[scored]

    def fit(part: str) -> Model:
        method = Without(part)
        state = method.start(geometry, problem.target.values)
        return method.finish(geometry, state if part == auto.STUDENT else drive(method, geometry, state))

    models = {NOTHING: (whole := fit(NOTHING))}
    models |= {name: fit(name) for name in whole.names}
    classes = problem.target.classes
    return {part: float(np.mean(classes[model.predict(X).argmax(axis=1)] != truth)) for part, model in models.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, action="append")
    parser.add_argument("--only", default="", help="comma-separated table names")
    parser.add_argument("--splits", type=int, default=3)
    args = parser.parse_args()
    results = [
        {"fit": fit, "table": case.name, **errors(case, roles)}
        for folder in args.folder or [None]
        for case in cases("classification", folder, set(args.only.split(",")) - {""}, args.splits)
        for fit, roles in (("auto", "LU"), ("twin", "L"))
    ]
    means = pd.DataFrame(results).groupby(["fit", "table"]).mean().clip(lower=LOWEST_ERROR)
    ratios = np.log(means.div(means.pop(NOTHING), axis=0)).groupby("fit")
    table = pd.concat({"ratio": np.exp(ratios.mean()).T, "worst table": np.exp(ratios.max()).T}, axis=1)
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
