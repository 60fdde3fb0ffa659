"""The columns that `fgws attack` writes."""

from collections.abc import Mapping
from typing import Any

from fgws_detect.text import Edit

from ..engine import AttackResult

_SINGLE = ("source_row", "original", "text", "label", "recipe", "outcome", "prediction", "queries", "edits")
_PAIR = ("original_pair", "text_pair", "pair_edits")
_DETAILS = ("original_confidence", "confidence", "cache_hits", "gradient_calls", "reason")


def column_names(*, pairs: bool) -> list[str]:
    return [*_SINGLE, *(_PAIR if pairs else ()), *_DETAILS]


def arrow_types() -> dict[str, Any]:
    """For Parquet, whose types must not depend on whether a run had any edits or skips."""
    import pyarrow as pa

    edits = pa.list_(pa.struct({"start": pa.int64(), "end": pa.int64(), "replacement": pa.string()}))
    confidences = dict.fromkeys(("original_confidence", "confidence"), pa.float64())
    return {"edits": edits, "pair_edits": edits, "reason": pa.string(), **confidences}


def to_record(result: AttackResult) -> dict[str, Any]:
    """The second side of a pair has columns of its own, so that `edits` always refers to `original`."""
    pair = isinstance(result.original, tuple)
    cells = vars(result) | {"edits": edit_cells(result.edits, 0)}
    if pair:
        cells["original"], cells["original_pair"] = result.original
        cells["text"], cells["text_pair"] = result.text
        cells["pair_edits"] = edit_cells(result.edits, 1)
    return {name: cells[name] for name in column_names(pairs=pair)}


def from_record(record: Mapping[str, Any]) -> AttackResult:
    cells = {name: record[name] for name in column_names(pairs=False)}
    cells["edits"] = tuple(Edit(**edit) for edit in record["edits"])
    if "original_pair" in record:
        cells["original"] = record["original"], record["original_pair"]
        cells["text"] = record["text"], record["text_pair"]
        cells["edits"] += tuple(Edit(**edit, field=1) for edit in record["pair_edits"])
    return AttackResult(**cells)


def edit_cells(edits: tuple[Edit, ...], field: int) -> list[dict[str, Any]]:
    return [{"start": e.start, "end": e.end, "replacement": e.replacement} for e in edits if e.field == field]
