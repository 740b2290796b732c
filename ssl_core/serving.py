"""What a model folder holds. MLflow loads it through `_load_pyfunc`, and `fewlabel predict` through `load_model`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ssl_core.evaluation.predictor import Predictor
from ssl_core.io.frames import as_pandas, like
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
        return list(dict.fromkeys(name for of in self.predictors.values() for name in of.estimator.encoder_.required))

    def predict(self, model_input: Any, params: Any = None) -> Any:
        """For each row of a frame, `prediction`, and then `lower` and `upper`, or `confidence` and `p_CLASS`."""
        return like(model_input, self.answer(as_pandas(model_input)))

    def answer(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.missing:
            numbers = pd.to_numeric(pd.Series(self.missing), errors="coerce").dropna()
            frame = frame.mask(frame.isin([*self.missing, *numbers]))
        return side_by_side({name: predictor.answer(frame) for name, predictor in self.predictors.items()})


def side_by_side(answers: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each target's columns. If there are several, each column starts with its target's name."""
    return pd.concat([of.add_prefix(f"{name}_" * (len(answers) > 1)) for name, of in answers.items()], axis=1)


def _load_pyfunc(path: str) -> ServedModel:
    return load_model(path, trusted_modules())
