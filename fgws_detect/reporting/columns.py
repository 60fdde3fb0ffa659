"""The fgws_* columns that `fgws detect` and every Beam transform add to a row."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from fgws_detect.errors import InputError
from fgws_detect.files.records import Cells, Row

if TYPE_CHECKING:
    from fgws_detect.inspection import Inspection

COLUMNS = (
    "fgws_flag",
    "fgws_score",
    "fgws_p_value",
    "fgws_prediction",
    "fgws_suspects",
    "fgws_repaired_text",
    "fgws_repaired_prediction",
    "fgws_error",
)
REPAIRED_PAIR = "fgws_repaired_pair"
_SUSPECT = ("start", "end", "word", "replacement", "field")
BATCH_ROWS = 1024
"""Enough rows for a transformer to find texts of like length, and to spread a pipeline's cost per call."""


def column_names(*, pairs: bool) -> tuple[str, ...]:
    return (*COLUMNS, REPAIRED_PAIR) if pairs else COLUMNS


def check_pairing(*, calibrated_on_pairs: bool, pairs: bool) -> None:
    """A threshold set on pairs says nothing of single texts, nor the other way round."""
    if calibrated_on_pairs and not pairs:
        raise InputError(
            "the detector was calibrated on sentence pairs: name the second text with --pair-column"
        )
    if pairs and not calibrated_on_pairs:
        raise InputError("the detector was calibrated on single texts, not on sentence pairs")


def inspection_columns(found: "Inspection") -> Cells:
    """Plain Python values only, which every writer and coder takes."""
    if found.error is not None:
        return {**dict.fromkeys(COLUMNS), "fgws_error": found.error}
    columns: Cells = {
        "fgws_flag": found.flag,
        "fgws_score": found.score,
        "fgws_p_value": found.p_value,
        "fgws_prediction": found.prediction,
        "fgws_suspects": [{name: getattr(one, name) for name in _SUSPECT} for one in found.suspects],
        "fgws_repaired_text": found.repaired_text,
        "fgws_repaired_prediction": found.repaired_prediction,
        "fgws_error": None,
    }
    if isinstance(found.repaired_text, tuple):
        columns["fgws_repaired_text"], columns[REPAIRED_PAIR] = found.repaired_text
    return columns


class List:
    """Stands in for a cell that holds a list, which is bad input and must not pass for a sentence pair."""


def cell_text(value: Any) -> Any:
    return List() if isinstance(value, list) else value


def joined(rows: Sequence[Row], added: Iterable[Cells]) -> list[Cells]:
    """Each row's cells and its added columns. The reader's error, if any, is the one that tells the cause."""
    return [
        row.cells | columns if row.error is None else row.cells | columns | {"fgws_error": row.error}
        for row, columns in zip(rows, added, strict=True)
    ]


def arrow_types(classes: Sequence[Any]) -> dict[str, Any]:
    """The columns' types for Parquet, the same whether or not a file has flagged or failed rows."""
    import pyarrow as pa

    label, text, offset = pa.array(list(classes)).type, pa.string(), pa.int64()
    suspect = pa.struct({"start": offset, "end": offset, "word": text, "replacement": text, "field": offset})
    types = (pa.bool_(), pa.float64(), pa.float64(), label, pa.list_(suspect), text, label, text, text)
    return dict(zip((*COLUMNS, REPAIRED_PAIR), types, strict=True))
