"""The fgws_* columns that `fgws detect`, frames, Beam and Spark add to a row."""

from collections.abc import Sequence
from typing import Any

from fgws_detect.files.added import DETECTION, MEMORY, VERDICT
from fgws_detect.files.records import Cells, Row

COLUMNS = tuple(name for name in DETECTION if name != "fgws_repaired_pair")
"""Those of a single text, without a guard."""
LABEL_COLUMNS = ("fgws_prediction", "fgws_repaired_prediction", "fgws_label")
SUSPECT_FIELDS = {"start": int, "end": int, "word": str, "replacement": str, "field": int, "kind": str}
SCALAR_TYPES = {"fgws_flag": bool, "fgws_score": float, "fgws_p_value": float, "fgws_confidence": float}
"""The columns that hold neither labels, nor spans, nor text."""


def column_names(*, pairs: bool, verdicts: bool = False, groups: bool = False) -> tuple[str, ...]:
    return (DETECTION if pairs else COLUMNS) + VERDICT * verdicts + MEMORY * groups


def inspection_columns(found: Any) -> Cells:
    """An `Inspection` as plain Python values, which every writer and coder takes."""
    if found.error is not None:
        return dict.fromkeys(COLUMNS) | {"fgws_error": found.error}
    repaired = found.repaired_text
    columns: Cells = {
        "fgws_flag": found.flag,
        "fgws_score": found.score,
        "fgws_p_value": found.p_value,
        "fgws_prediction": found.prediction,
        "fgws_suspects": [{name: getattr(one, name) for name in SUSPECT_FIELDS} for one in found.suspects],
        "fgws_repaired_text": _plain(repaired[0] if isinstance(repaired, tuple) else repaired),
        "fgws_repaired_prediction": found.repaired_prediction,
        "fgws_error": None,
    }
    if isinstance(repaired, tuple):
        columns["fgws_repaired_pair"] = _plain(repaired[1])
    columns["fgws_reason"] = found.reason
    return columns


def _plain(text: str) -> str:
    """Without the other cells that a text for a model over frames carries."""
    return text if type(text) is str else "".join(text)


def verdict_columns(verdict: Any) -> Cells:
    """The same for a guard's `Verdict`."""
    values = verdict.label, verdict.verdict, verdict.confidence
    return inspection_columns(verdict.inspection) | dict(zip(VERDICT, values, strict=True))


def joined(row: Row, columns: Cells) -> Cells:
    """A row's cells and its added columns.

    The reader's error is the one that tells the cause. Normalising keeps the error of a row that was not scored.
    """
    error = row.error or ("fgws_flag" not in columns and row.cells.get("fgws_error"))
    return row.cells | columns | {"fgws_error": error} if error else row.cells | columns


def arrow_types(classes: Sequence[Any], *, multi_label: bool) -> dict[str, Any]:
    """The columns' types, the same whether or not any row is flagged or has failed."""
    import pyarrow as pa

    arrow = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
    label = pa.array(list(classes)).type
    suspect = pa.struct({name: arrow[kind] for name, kind in SUSPECT_FIELDS.items()})
    return (
        {name: arrow[SCALAR_TYPES.get(name, str)] for name in (*DETECTION, *VERDICT, *MEMORY)}
        | dict.fromkeys(LABEL_COLUMNS, pa.list_(label) if multi_label else label)
        | {"fgws_suspects": pa.list_(suspect)}
    )
