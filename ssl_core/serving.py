"""What a model folder holds. MLflow loads it through `_load_pyfunc`, and `fewlabel predict` through `load_model`."""

import contextlib
import warnings
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

import pandas as pd

from ssl_core.errors import in_python_terms
from ssl_core.evaluation.predictor import Predictor, Troubles
from ssl_core.io.frames import as_pandas, is_frame, like
from ssl_core.persistence.archive import load_model
from ssl_core.persistence.tags import stored
from ssl_core.persistence.trust import trusted_modules


@stored("served_model")
@dataclass(frozen=True)
class ServedModel:
    """A predictor for each target, and the markers that meant a missing value in the table that they learnt from."""

    predictors: dict[str, Predictor]
    missing: tuple[str, ...]

    @property
    def required(self) -> list[str]:
        """The columns that new rows must have."""
        needed = ((name, of) for of in self.predictors.values() for name in of.estimator.encoder_.required)
        return list(dict.fromkeys(name for name, predictor in needed if name not in predictor.optional))

    @in_python_terms()
    def predict(self, model_input: Any, params: Any = None) -> Any:
        """For each row of a frame, `prediction`, and then `lower` and `upper`, or `confidence` and `p_CLASS`.

        A warning names each column that could not be used.
        """
        answers, troubles = self.answer(as_pandas(model_input) if is_frame(model_input) else pd.DataFrame(model_input))
        for note in self.review(troubles, len(answers)):
            warnings.warn(
                note,
                skip_file_prefixes=(str(Path(__file__).parent), contextlib.__file__.removesuffix(".py")),
                stacklevel=2,
            )
        return like(model_input, answers)

    def answer(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, Troubles]:
        """For a file that comes in parts: add up their troubles, and `review` the sum."""
        if self.missing:
            numbers = pd.to_numeric(pd.Series(self.missing), errors="coerce").dropna()
            frame = frame.mask(frame.isin([*self.missing, *numbers]))
        answers, troubles = zip(*(predictor.answer(frame) for predictor in self.predictors.values()), strict=True)
        return side_by_side(dict(zip(self.predictors, answers, strict=True))), reduce(or_, troubles)

    def review(self, troubles: Troubles, n_rows: int) -> list[str]:
        """Sentences on the columns that could not be used. Raises `InputError` if the answers would be worthless."""
        return list(dict.fromkeys(note for of in self.predictors.values() for note in of.review(troubles, n_rows)))


def side_by_side(answers: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each target's columns. If there are several, each column starts with its target's name."""
    return pd.concat([of.add_prefix(f"{name}_" * (len(answers) > 1)) for name, of in answers.items()], axis=1)


def _load_pyfunc(path: str) -> ServedModel:
    return load_model(path, trusted_modules())
