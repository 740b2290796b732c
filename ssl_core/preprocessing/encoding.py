"""Turn a table as it comes into the finite matrix that a method needs, and new rows in the same way."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ssl_core.errors import InputError
from ssl_core.io.cells import UNITS, ZERO_IF_ABSENT
from ssl_core.io.frames import as_pandas, is_frame
from ssl_core.io.names import find_name, fold, match_name, unique_names
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing import imputation
from ssl_core.preprocessing.audit import Cause, Trouble
from ssl_core.preprocessing.categories import CategoryCode
from ssl_core.preprocessing.columns import Column, is_plain_number
from ssl_core.preprocessing.dates import DateCode
from ssl_core.preprocessing.features import FeatureKind, Features, TextEncoding
from ssl_core.preprocessing.imputation import Imputer
from ssl_core.preprocessing.numbers import Data, NumberCode, dense_cells, with_blanks
from ssl_core.preprocessing.pretrained import SUGGESTED
from ssl_core.preprocessing.selection import Settled, TypedTable, blank_cells, type_columns
from ssl_core.preprocessing.text import TextCode
from ssl_core.preprocessing.vectors import VectorCode
from ssl_core.utils.arrays import Array, Matrix

Code = CategoryCode | DateCode | TextCode | VectorCode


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
    by_name : whether a frame's columns are found by name, as they are if training had names.
    dense : whether the method needs a dense matrix.
    was_sparse : whether the training matrix was sparse, so that new rows are too.
    imputer : estimates the blanks of numbers that are often blank.
    hidden : the labelled training rows whose cells were hidden, by the column's position.
    notes : what a run should tell its user about the encoding.
    """

    columns: tuple[Column, ...]
    features: Features
    numbers: NumberCode
    codes: dict[str, Code]
    by_name: bool
    dense: bool
    was_sparse: bool
    imputer: Imputer | None = None
    hidden: dict[int, Array] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def n_columns(self) -> int:
        return len(self.columns)

    @property
    def required(self) -> tuple[str, ...]:
        """The columns that `transform` needs."""
        return tuple(column.name for column in self.columns if column.used)

    def transform(self, X: Any) -> Matrix:
        """Encode new rows of any dtypes. Each is independent of the others, unless a column is in other units."""
        data, numbers, others = self._read(X)
        if len(foreign := numbers[self._in_other_units(data, numbers)]):
            data = with_blanks(data, foreign, np.ones((data.shape[0], len(foreign)), dtype=bool))
        parts = [code.encode(data.iloc[:, i]) for code, i in zip(self.codes.values(), others, strict=True)]
        return self._impute(self._assemble(data, numbers, parts), data, numbers)

    def audit(self, X: Any) -> list[Trouble]:
        """The cells of new rows that the model cannot use, by column and cause. An absent column is blank."""
        data, numbers, others = self._read(X, absent_is_blank=True)
        names, foreign = self.features.names, self._in_other_units(data, numbers)
        found = {(names[i], Cause.OTHER_UNITS): np.ones(data.shape[0], dtype=bool) for i in np.flatnonzero(foreign)}
        for i, blank, wild in self.numbers.odd_cells(data, numbers):
            found[names[i], Cause.BLANK] = blank
            found[names[i], Cause.OTHER_UNITS if foreign[i] else Cause.WILD] = ~blank if foreign[i] else wild
        columns = {column.name: column for column in self.columns}
        for (name, code), i in zip(self.codes.items(), others, strict=True):
            if isinstance(code, DateCode):
                found[name, Cause.BLANK] = code.blank(data.iloc[:, i])
            else:
                found[name, Cause.BLANK] = blank_cells(data, i, columns[name])
            if isinstance(code, CategoryCode):
                found[name, Cause.UNSEEN] = code.unseen(data.iloc[:, i])
        return [Trouble(name, cause, rows) for (name, cause), rows in found.items() if rows.any()]

    def hide(self, X: Any) -> Any:
        """The training table, blank where its cells were hidden. An encoder that is fitted on that hides no more."""
        if not self.hidden:
            return X
        data = _as_data(X)
        cells = np.transpose([np.isin(np.arange(data.shape[0]), rows) for rows in self.hidden.values()])
        data = with_blanks(data, np.array([*self.hidden]), cells)
        return data if is_frame(X) or sparse.issparse(X) else data.to_numpy()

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

    def _read(self, X: Any, absent_is_blank: bool = False) -> tuple[Data, Array, Array]:
        """`X` with its numbers and dates as plain numbers; where its used numbers are; and its other used columns."""
        data = _as_data(X)
        if isinstance(data, pd.DataFrame) and (start := data.attrs.get(ZERO_IF_ABSENT)):
            absent = [name for name in self.required if name.startswith(start) and name not in data]
            data = data.reindex(columns=[*data.columns, *absent], fill_value=0.0)
        units = {} if sparse.issparse(data) else data.attrs.get(UNITS, {})
        positions = self._locate(data, by_name=self.by_name and is_frame(X))
        if absent := [name for name, i in zip(self.required, positions, strict=True) if i < 0]:
            if not absent_is_blank:
                raise InputError(
                    f"The model needs columns that are missing: {_some(absent)}. Add them; cells may be blank."
                )
            data = pd.concat([data, pd.Series(np.nan, data.index)], axis=1)
            positions[positions < 0] = data.shape[1] - 1
        if sparse.issparse(data) and self.codes:
            data = pd.DataFrame(data.toarray())
        used = [column for column in self.columns if column.used]
        if isinstance(data, pd.DataFrame):
            data, dtypes = data.copy(deep=False), data.dtypes.tolist()
            for column, i in zip(used, positions, strict=True):
                if column.kind == "date" or (column.kind == "number" and not is_plain_number(dtypes[i])):
                    data.isetitem(i, column.measure(data.iloc[:, i]))
                elif isinstance(code := self.codes.get(column.name), CategoryCode) and data.columns[i] in units:
                    data.isetitem(i, code.with_unit(data.iloc[:, i], units[data.columns[i]]))
        is_number = np.array([column.kind == "number" for column in used])
        return data, positions[is_number], positions[~is_number]

    def _locate(self, data: Data, by_name: bool) -> Array:
        """Where each used column is in `data`, or -1."""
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
        return np.array([positions.get(name, -1) for name in self.required])

    def _in_other_units(self, data: Data, numbers: Array) -> Array:
        if sparse.issparse(data) or len(data) == 1:
            return np.zeros(len(numbers), dtype=bool)
        return self.numbers.in_other_units(data, numbers)

    def _impute(self, matrix: Matrix, data: Data, numbers: Array) -> Matrix:
        if self.imputer is None:
            return matrix
        return self.imputer.fill(matrix, self._blank_numbers(data, numbers, self.imputer.outputs))

    def _blank_numbers(self, data: Data, numbers: Array, features: Array) -> Array:
        return self.numbers.are_blank(dense_cells(data, slice(None), numbers[features]), features)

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
    settled: Settled | None = None,
    y: Any = None,
    encoder: str | None = None,
) -> tuple[Encoder, Matrix]:
    """Learn to encode `X` from all of its rows, and encode it.

    Parameters
    ----------
    X : a pandas, polars or Arrow table, an array, a list of rows, or a sparse matrix.
    labeled : which rows have a target. They are given the missing cells of the other rows.
    text : what text becomes. A dense matrix always gets topics.
    dense : whether the matrix must be dense. If not, it is sparse where `X` is, or where it holds words.
    column_types : the kinds of some columns, by name, in place of the guesses.
    settled : the same, each with its reason, for columns that `column_types` does not name.
    y : the labels as the table has them. Only used to recognise a column of our own earlier answers.
    encoder : a sentence-transformers model for the text, by hub name or folder.
    """
    if encoder and text == "counts":
        raise InputError("This method counts words, so it cannot use an encoder. Leave that out, or choose auto.")
    data = _as_data(X)
    labeled = np.ones(data.shape[0], dtype=bool) if labeled is None else np.asarray(labeled, dtype=bool)
    if len(labeled) != data.shape[0]:
        raise InputError(f"X and y have inconsistent numbers of samples: {data.shape[0]} and {len(labeled)}.")
    by_name = is_frame(X)
    names = unique_names(data.columns) if by_name else [f"x{i}" for i in range(data.shape[1])]
    typed = type_columns(data, names, labeled, column_types, settled, y)

    numbers = np.flatnonzero([column.used and column.kind == "number" for column in typed.columns])
    feature_names = [names[i] for i in numbers]
    sources = list(feature_names)
    kinds: list[FeatureKind] = ["number"] * len(numbers)
    codes: dict[str, Code] = {}
    parts = []
    for i, column in enumerate(typed.columns):
        if column.used and column.kind != "number":
            code, part = _fit_code(column, typed.data.iloc[:, i], "topics" if dense else text, encoder)
            codes[column.name] = code
            parts.append(part)
            feature_names += code.names(column.name)
            sources += [column.name] * part.shape[1]
            kinds += code.kinds if isinstance(code, TextCode) else [code.kind] * part.shape[1]
    if not feature_names:
        if data.shape[0] == 1:
            raise InputError("There is only 1 sample, and nothing can be learnt from one row.")
        raise InputError(f"No column can serve as a feature{_reasons(typed.columns)}. Add one that describes the rows.")

    fitted = Encoder(
        typed.columns,
        Features(tuple(feature_names), tuple(sources), tuple(kinds)),
        NumberCode.fit(typed.data, numbers, typed.lowest[numbers], typed.highest[numbers], typed.codes),
        codes,
        by_name,
        dense,
        was_sparse=not dense and (sparse.issparse(data) or "word" in kinds),
        hidden=typed.hidden,
    )
    matrix = fitted._assemble(typed.data, numbers, parts)
    imputer = _fit_imputer(fitted, matrix, typed.data, numbers)
    fitted = replace(
        fitted, imputer=imputer, notes=(*_notes(typed, fitted.numbers, numbers), *_text_notes(codes, text, encoder))
    )
    return fitted, fitted._impute(matrix, typed.data, numbers)


def _fit_imputer(encoder: Encoder, matrix: Matrix, data: Data, numbers: Array) -> Imputer | None:
    """Columns that are often blank tend to be so together, so none of them is estimated from another."""
    shares = {column.name: column.blank_share for column in encoder.columns}
    often_blank = np.array([shares[source] for source in encoder.features.sources]) >= imputation.OFTEN_BLANK
    outputs = np.flatnonzero(often_blank[: len(numbers)])[: imputation.MOST_COLUMNS]
    if not len(outputs):
        return None
    inputs = np.flatnonzero(~often_blank & encoder.features.of_kind("number", "indicator", "vector"))
    return Imputer.fit(matrix, inputs, outputs, encoder._blank_numbers(data, numbers, outputs))


def _notes(typed: TypedTable, code: NumberCode, numbers: Array) -> Iterator[str]:
    names, coded = [column.name for column in typed.columns], defaultdict(list)
    for i, codes in typed.codes.items():
        coded[" and ".join(f"{value:.10g}" for value in codes)].append(names[i])
    for values, columns in coded.items():
        yield f"Read {values} in {_some(columns)} as blank: a code for a missing value, far from the other values."
    if wild := [names[i] for i in numbers[(code.ends != [typed.lowest[numbers], typed.highest[numbers]]).any(axis=0)]]:
        yield f"A few values of {_some(wild)} lie far beyond the others, so each counts as the nearest of those."
    if typed.hidden:
        yield (
            f"The unlabelled rows lack {_some([names[i] for i in typed.hidden])} more often than the labelled rows do, "
            f"so {sum(map(len, typed.hidden.values())):,} cells of labelled rows were hidden to match. "
            "The model and its error then hold for rows like the unlabelled ones."
        )


def _text_notes(codes: dict[str, Code], text: TextEncoding, encoder: str | None) -> Iterator[str]:
    has_text = any(isinstance(code, TextCode) for code in codes.values())
    if encoder and not has_text:
        yield "No column holds free text, so the encoder was not used."
    elif has_text and not encoder and text != "counts":
        yield f"A pretrained encoder often makes fewer errors on text. It is a download: set encoder to {SUGGESTED}."


def _fit_code(column: Column, values: pd.Series, text: TextEncoding, encoder: str | None) -> tuple[Code, Matrix]:
    match column.kind:
        case "text":
            return TextCode.fit(values, text, encoder)
        case "date":
            return DateCode.fit(values)
        case "vector":
            return VectorCode.fit(values)
    return CategoryCode.fit(values)


def _some(names: list[str]) -> str:
    return ", ".join(map(repr, names[:10])) + f" and {len(names) - 10} more" * (len(names) > 10)


def _reasons(columns: Iterable[Column]) -> str:
    reasons = [f"{column.name!r}: {column.reason}" for column in columns]
    return f" ({'; '.join(reasons[:5])})" if reasons else ""


def _as_data(X: Any) -> Data:
    """A DataFrame or a CSR array. The messages are worded as scikit-learn's, which its users know."""
    if is_frame(X):
        X = as_pandas(X)
    elif not sparse.issparse(X):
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
