"""Recognise the columns that an earlier run added. Users type new labels into our output, and run again."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from ssl_core.preprocessing.categories import TRUTHS, distinct_values, level_key
from ssl_core.utils.arrays import Array, at_most

MOST_ROWS = 5000
SOURCES = frozenset({"given", "pseudo", "predicted", "test"})
_ANSWER = re.compile(
    r"(?:(?P<target>.+?)_)??"
    r"(?P<role>prediction|source|source_file|iteration|lower|upper|confidence|label_next|check_label"
    r"|second_choice|third_choice|p_.+?)"
    r"(?P<round>(?:_input)*)"
)


def earlier_answers(data: pd.DataFrame, names: list[str], labeled: Array, y: Any = None) -> list[str]:
    """They would give the old labels away. A name alone is no proof: the cells must be such as we write."""
    outputs: dict[tuple[str | None, str], dict[str, int]] = defaultdict(dict)
    for position, name in enumerate(names):
        if match := _ANSWER.fullmatch(name):
            outputs[match["target"], match["round"]][match["role"]] = position
    found = []
    rows = np.concatenate([at_most(np.flatnonzero(side), MOST_ROWS) for side in (labeled, ~labeled)])
    for (target, _), positions in outputs.items():
        targets = [] if y is None else [pd.Series(np.ravel(y)[rows]).where(labeled[rows])]
        targets += [data.iloc[rows, names.index(target)]] if target in names else []
        output = _Output({role: data.iloc[rows, i] for role, i in positions.items()}, labeled[rows], targets)
        if proven := set(filter(output.is_proven, positions)):
            found += [names[i] for role, i in positions.items() if role in proven or output.fits_in(role)]
    return found


class _Output:
    """Columns that are named like the answers of one run, by their roles."""

    def __init__(self, columns: dict[str, pd.Series], labeled: Array, targets: list[pd.Series]) -> None:
        self.keys = {role: _keys(values) for role, values in columns.items() if not role.startswith("p_")}
        self.numbers = {role: _numbers(values) for role, values in columns.items()}
        self.labels = [_keys(target) for target in targets]
        self.label_masks = [labeled, *(labels != "" for labels in self.labels)]

    def is_proven(self, role: str) -> bool:
        """Whether the column is ours, whichever of the others were deleted."""
        numbers = self.numbers[role]
        if role == "confidence" or role.startswith("p_"):
            return _are_shares(numbers) and self._marks_labels(~(numbers % 1 > 0))
        keys = self.keys[role]
        match role:
            case "source":
                return bool(set(keys) - {"", "test"}) and set(keys) <= {"", *SOURCES}
            case "check_label":
                return set(keys) <= {"", *TRUTHS}
            case "label_next":
                filled = numbers[keys != ""]
                return bool(np.all((filled >= 1) & (filled % 1 == 0))) and len(set(filled)) == len(filled)
            case "second_choice" | "third_choice":
                return self._marks_labels(keys == "")
            case "iteration":
                return self._marks_labels(numbers == 0)
            case "prediction" | "lower" | "upper":
                others = (self.numbers[other] for other in {"prediction", "lower", "upper"} - {role} & self.keys.keys())
                return self._copies_labels(keys) or any(self._marks_labels(numbers == other) for other in others)
        return False

    def fits_in(self, role: str) -> bool:
        """Whether the column could be ours, given that another one is."""
        numbers = self.numbers[role]
        prediction = self.numbers.get("prediction", np.full(len(numbers), np.nan))
        match role:
            case "prediction" | "iteration" | "label_next" | "source_file":
                return True
            case _ if role.endswith(("second_choice", "third_choice")):
                return True
            case "lower" | "upper":
                inside = prediction - numbers if role == "lower" else numbers - prediction
                return bool((inside >= 0).any() and not (inside < 0).any())
            case "source" | "check_label":
                return False
            case "confidence":
                return _are_shares(numbers) and not self.keys.keys() >= {"lower", "upper"}
        classes = {key for keys in (self.keys.get("prediction", ()), *self.labels) for key in keys}
        return _are_shares(numbers) and level_key(role.removeprefix("p_")) in classes

    def _marks_labels(self, cells: Array) -> bool:
        """Whether these cells are common among the labelled rows, and rare among the others."""
        return any(
            cells[known].sum() >= max(3, 0.2 * known.sum()) and cells[~known].mean() < 0.2 * cells[known].mean()
            for known in self.label_masks
            if not known.all()
        )

    def _copies_labels(self, keys: Array) -> bool:
        """Whether it equals more labels than a good guess would. Few distinct labels are easy to hit."""
        for labels in self.labels:
            known = labels != ""
            share = 0.2 if len(set(labels[known])) > max(10, known.sum() / 3) else 0.8
            if (keys == labels)[known].sum() >= max(3, share * known.sum()):
                return True
        return False


def _keys(values: pd.Series) -> Array:
    codes, distinct = distinct_values(values)
    return np.array([level_key(value) for value in distinct], dtype=object)[codes]


def _numbers(values: pd.Series) -> Array:
    if values.dtype.kind in "iuf":
        return values.to_numpy(np.float64, na_value=np.nan)
    return pd.to_numeric(_keys(values), errors="coerce")


def _are_shares(numbers: Array) -> bool:
    return not ((numbers < 0) | (numbers > 1)).any() and bool((numbers % 1 > 0).any())
