"""The fgws_* columns that `fgws normalize` and `NormalizeDoFn` add to a row."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fgws_detect.text import fields, row_problem
from fgws_detect.text.corrections import Normalization

if TYPE_CHECKING:
    from .estimators import TextNormalizer

TEXT, PAIR, EDITS, ERROR = "fgws_normalized_text", "fgws_normalized_pair", "fgws_edits", "fgws_error"


def column_names(*, pairs: bool) -> tuple[str, ...]:
    return (TEXT, PAIR, EDITS, ERROR) if pairs else (TEXT, EDITS, ERROR)


def normalized_columns(normalizer: "TextNormalizer", texts: Sequence[Any]) -> list[dict[str, Any]]:
    """Plain Python values for each text. What is no text gets an `fgws_error`, not an exception."""
    problems = [row_problem(text) for text in texts]
    results = iter(normalizer.explain([t for t, problem in zip(texts, problems, strict=True) if not problem]))
    return [{TEXT: None, EDITS: None, ERROR: p} if p else _columns(next(results)) for p in problems]


def _columns(result: Normalization) -> dict[str, Any]:
    sides = dict(zip((TEXT, PAIR), fields(result.normalized), strict=False))
    return {**sides, EDITS: [correction._asdict() for correction in result.corrections], ERROR: None}


def arrow_types() -> dict[str, Any]:
    """The columns' types for Parquet, the same whether or not any row was changed."""
    import pyarrow as pa

    text, offset = pa.string(), pa.int64()
    edit = pa.struct({"start": offset, "end": offset, "replacement": text, "field": offset, "step": text})
    return {TEXT: text, PAIR: text, EDITS: pa.list_(edit), ERROR: text}
