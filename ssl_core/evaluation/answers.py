"""The columns that a run adds to the input."""

import numpy as np
import pandas as pd

from ssl_core.evaluation.predictor import Predictor
from ssl_core.evaluation.splits import Split
from ssl_core.loop import NEVER, State
from ssl_core.utils.arrays import Array


def tabulate_answers(
    predictor: Predictor, answers: Array, stretch: Array, ranking: Array, state: State, split: Split
) -> pd.DataFrame:
    """`answers` and `stretch` are for every input row. `ranking` lists the rows to label, the most useful first."""
    joined = np.full(len(answers), NEVER, dtype=np.int64)
    joined[split.train] = state.joined
    table = predictor.tabulate(answers, stretch)
    for column in table.columns.drop("prediction"):  # nothing is uncertain about a given label
        table[column] = np.where(joined == 0, 1.0 if column == "confidence" else answers, table[column])

    sources = np.sign(joined) + 1
    sources[split.test] = 3
    table.insert(1, "source", pd.Index(["predicted", "given", "pseudo", "test"]).take(sources))
    table.insert(2, "iteration", pd.arrays.IntegerArray(joined, mask=joined == NEVER))
    rank = np.zeros(len(answers), dtype=np.int64)
    rank[ranking] = np.arange(1, len(ranking) + 1)
    return table.assign(label_next=pd.arrays.IntegerArray(rank, mask=rank == 0))
