"""Format 1: the encoder and its columns."""

from typing import Any

import numpy as np

from ssl_core.utils.arrays import Array
lazy from ssl_core.preprocessing.numbers import NumberCode
lazy from ssl_core.preprocessing.terms import Term, Vocabulary
lazy from ssl_core.preprocessing.text import TextCode


def _number_code(fill: Array, low: Array, high: Array, wild_low: Array, wild_high: Array) -> NumberCode:
    """These models clip at `low` and `high`. With no spread on record, no column is judged to be in other units."""
    ends, valid = np.array([low, high]), np.array([wild_low, wild_high])
    return NumberCode(np.tile(fill, (3, 1)), ends, ends, valid, np.empty((0, len(fill))), np.zeros(len(fill), bool))


def _text_code(words: tuple[str, ...], idf: Array | None, topics: Array | None) -> TextCode:
    return TextCode((Vocabulary(Term.WORDS, words, idf),), topics=topics, only_topics=topics is not None)


TYPES: dict[str, Any] = {
    "features.Features": "features",
    "tables.categories.CategoryCode": "category_code",
    "tables.dates.DateCode": "date_code",
    "tables.encoding.Encoder": "encoder",
    "tables.kinds.Column": "column",
    "tables.numbers.NumberCode": _number_code,
    "tables.text.TextCode": _text_code,
}
