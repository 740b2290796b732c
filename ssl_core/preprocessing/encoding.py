"""Turn a table as it comes into the finite matrix that a method needs, and new rows in the same way."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ssl_core.errors import InputError
from ssl_core.io.cells import ZERO_IF_ABSENT
from ssl_core.io.names import find_name, fold, match_name, unique_names
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.categories import CategoryCode
from ssl_core.preprocessing.columns import Column, is_plain_number
from ssl_core.preprocessing.dates import DateCode
from ssl_core.preprocessing.features import FeatureKind, Features, TextEncoding
from ssl_core.preprocessing.numbers import Data, NumberCode
from ssl_core.preprocessing.selection import type_columns
from ssl_core.preprocessing.text import TextCode
from ssl_core.utils.arrays import Array, Matrix

Code = CategoryCode | DateCode | TextCode


@stored("encoder")
@dataclass(frozen=True)
class Encoder:
    """The matrix has the table's numbers first, then the features of each other column in turn.

    Attributes
    ----------
    columns : how each column of the training table was typed, and why.
    features : what each column of the matrix stands for.
    numbers : encodes the used columns of numbers.
    codes : encodes each other used column, by its name.
    by_name : whether a DataFrame's columns are found by name, as they are if training had names.
    dense : whether the method needs a dense matrix.
    was_sparse : whether the training matrix was sparse, so that new rows are too.
    """

    columns: tuple[Column, ...]
    features: Features
    numbers: NumberCode
    codes: dict[str, Code]
    by_name: bool
    dense: bool
    was_sparse: bool

    @property
    def n_columns(self) -> int:
        return len(self.columns)

    @property
    def required(self) -> tuple[str, ...]:
        """The columns that `transform` needs."""
        return tuple(column.name for column in self.columns if column.used)

    def transform(self, X: Any) -> Matrix:
        """Encode new rows. Each row's result is independent of the others, and of its columns' dtypes."""
        data = self._with_absent_zeros(_as_data(X))
        positions = self._locate(data, by_name=self.by_name and isinstance(X, pd.DataFrame))
        if sparse.issparse(data) and self.codes:
            data = pd.DataFrame(data.toarray())
        used = [column for column in self.columns if column.used]
        if isinstance(data, pd.DataFrame):
            data, dtypes = data.copy(deep=False), data.dtypes.tolist()
            for column, i in zip(used, positions, strict=True):
                if column.kind == "date" or (column.kind == "number" and not is_plain_number(dtypes[i])):
                    data.isetitem(i, column.measure(data.iloc[:, i]))
        is_number = np.array([column.kind == "number" for column in used])
        parts = [
            code.encode(data.iloc[:, i]) for code, i in zip(self.codes.values(), positions[~is_number], strict=True)
        ]
        return self._assemble(data, positions[is_number], parts)

    def select(self, view: Iterable[str | int] | str) -> list[int]:
        """The features made from some columns, given by name, by a pattern such as ``title_*``, or by position."""
        chosen = {name for item in ([view] if isinstance(view, str) else view) for name in self._columns_of(item)}
        selected = [i for i, source in enumerate(self.features.sources) if source in chosen]
        if not selected:
            left_out = _reasons(column for column in self.columns if column.name in chosen)
            raise InputError(f"The view {view!r} has no feature{left_out}. Give it another column.")
        return selected

    def _columns_of(self, item: str | int) -> list[str]:
        names = [column.name for column in self.columns]
        if not isinstance(item, str):
            if not -len(names) <= item < len(names):
                raise InputError(f"There is no column at position {item}: positions run from 0 to {len(names) - 1}.")
            return [names[item]]
        matching = [] if item in names else [name for name in names if fnmatchcase(fold(name), fold(item))]
        return matching or [find_name(item, names)]

    def _with_absent_zeros(self, data: Data) -> Data:
        if sparse.issparse(data) or not (start := data.attrs.get(ZERO_IF_ABSENT)):
            return data
        absent = [name for name in self.required if name.startswith(start) and name not in data]
        return data.reindex(columns=[*data.columns, *absent], fill_value=0.0)

    def _locate(self, data: Data, by_name: bool) -> Array:
        """Where each used column is in `data`."""
        if not by_name:
            if data.shape[1] != self.n_columns:
                raise InputError(
                    f"X has {data.shape[1]} features, but FewLabel is expecting {self.n_columns} features as input."
                )
            return np.flatnonzero([column.used for column in self.columns])
        positions = {name: i for i, name in enumerate(unique_names(data.columns))}
        if absent := [name for name in self.required if name not in positions]:
            spare = sorted(positions.keys() - {column.name for column in self.columns})
            positions |= {name: positions[alike] for name in absent if (alike := match_name(name, spare))}
            if absent := [name for name in absent if name not in positions]:
                listed = ", ".join(map(repr, absent[:10])) + f" and {len(absent) - 10} more" * (len(absent) > 10)
                raise InputError(f"The model needs columns that are missing: {listed}. Add them; cells may be blank.")
        return np.array([positions[name] for name in self.required])

    def _assemble(self, data: Data, number_positions: Array, parts: list[Matrix]) -> Matrix:
        if sparse.issparse(data):
            matrix = self.numbers.encode_sparse(data, number_positions)
            return matrix.toarray() if self.dense else matrix
        start = len(number_positions)
        matrix = np.empty((len(data), start if self.was_sparse else len(self.features.names)))
        self.numbers.write(data, number_positions, matrix[:, :start])
        if self.was_sparse:
            return sparse.hstack([sparse.csr_array(part, dtype=np.float64) for part in (matrix, *parts)], format="csr")
        for part in parts:
            matrix[:, start : start + part.shape[1]] = part.toarray() if sparse.issparse(part) else part
            start += part.shape[1]
        return matrix


def fit_encoder(
    X: Any,
    *,
    labeled: Array | None = None,
    text: TextEncoding = "topics",
    dense: bool = True,
    column_types: Mapping[str, str] | None = None,
) -> tuple[Encoder, Matrix]:
    """Learn to encode `X` from all of its rows, and encode it.

    Parameters
    ----------
    X : a DataFrame, an array, a list of rows, or a sparse matrix.
    labeled : which rows have a target. Only used to leave out a column that is filled in there alone.
    text : what text becomes. A dense matrix always gets topics.
    dense : whether the matrix must be dense. If not, it is sparse where `X` is, or where it holds words.
    column_types : the kinds of some columns, by name, in place of the guesses.
    """
    data = _as_data(X)
    labeled = np.ones(data.shape[0], dtype=bool) if labeled is None else np.asarray(labeled, dtype=bool)
    if len(labeled) != data.shape[0]:
        raise InputError(f"X and y have inconsistent numbers of samples: {data.shape[0]} and {len(labeled)}.")
    by_name = isinstance(X, pd.DataFrame)
    names = unique_names(X.columns) if by_name else [f"x{i}" for i in range(data.shape[1])]
    typed = type_columns(data, names, labeled, column_types)

    numbers = np.flatnonzero([column.used and column.kind == "number" for column in typed.columns])
    feature_names = [names[i] for i in numbers]
    sources = list(feature_names)
    kinds: list[FeatureKind] = ["number"] * len(numbers)
    codes: dict[str, Code] = {}
    parts = []
    for i, column in enumerate(typed.columns):
        if column.used and column.kind != "number":
            code, part = _fit_code(column, typed.data.iloc[:, i], "topics" if dense else text)
            codes[column.name] = code
            parts.append(part)
            feature_names += code.names(column.name)
            sources += [column.name] * part.shape[1]
            kinds += [code.kind] * part.shape[1]
    if not feature_names:
        if data.shape[0] == 1:
            raise InputError("There is only 1 sample, and nothing can be learnt from one row.")
        raise InputError(f"No column can serve as a feature{_reasons(typed.columns)}. Add one that describes the rows.")

    encoder = Encoder(
        typed.columns,
        Features(tuple(feature_names), tuple(sources), tuple(kinds)),
        NumberCode.fit(typed.data, numbers, typed.lowest[numbers], typed.highest[numbers]),
        codes,
        by_name,
        dense,
        was_sparse=not dense and (sparse.issparse(data) or "word" in kinds),
    )
    return encoder, encoder._assemble(typed.data, numbers, parts)


def _fit_code(column: Column, values: pd.Series, text: TextEncoding) -> tuple[Code, Matrix]:
    if column.kind == "text":
        return TextCode.fit(values, text)
    code = DateCode.fit(values) if column.kind == "date" else CategoryCode.fit(values)
    return code, code.encode(values)


def _reasons(columns: Iterable[Column]) -> str:
    reasons = [f"{column.name!r}: {column.reason}" for column in columns]
    return f" ({'; '.join(reasons[:5])})" if reasons else ""


def _as_data(X: Any) -> Data:
    """A DataFrame or a CSR array. The messages are worded as scikit-learn's, which its users know."""
    if not isinstance(X, pd.DataFrame) and not sparse.issparse(X):
        X = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if X.ndim != 2:
        raise InputError(f"Expected a 2D array, got a {X.ndim}D array instead. Reshape your data to rows by columns.")
    for size, what in zip(X.shape, ("sample", "feature"), strict=True):
        if not size:
            raise InputError(f"Found array with 0 {what}(s) (shape={X.shape}) while a minimum of 1 is required.")
    if isinstance(X, pd.DataFrame):
        return X
    if X.dtype.kind == "c":
        raise InputError("Complex data not supported: give the real and imaginary parts as two columns.")
    if not sparse.issparse(X):
        return pd.DataFrame(X.view(np.uint8) if X.dtype == bool else X, copy=False).infer_objects()
    matrix = sparse.csr_array(X, dtype=np.float64)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix
