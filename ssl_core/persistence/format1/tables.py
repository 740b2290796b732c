"""Format 1: the encoder and its columns."""

from typing import Any

TYPES: dict[str, Any] = {
    "features.Features": "features",
    "tables.categories.CategoryCode": "category_code",
    "tables.dates.DateCode": "date_code",
    "tables.encoding.Encoder": "encoder",
    "tables.kinds.Column": "column",
    "tables.numbers.NumberCode": "number_code",
    "tables.text.TextCode": "text_code",
}
