"""The Beam types of the added columns, so that schema rows come out with a schema."""

from collections.abc import Mapping
from typing import Any, get_type_hints

from apache_beam import typehints
from apache_beam.typehints.row_type import RowTypeConstraint
from apache_beam.typehints.schemas import named_fields_from_element_type
from apache_beam.typehints.typehints import TupleConstraint

from fgws_detect.defences.columns import EDITS, column_names

from .elements import SPAN_COLUMNS, Layout


def _spans(column: str) -> Any:
    fields = get_type_hints(SPAN_COLUMNS[column])
    return typehints.Sequence[RowTypeConstraint.from_fields(list(fields.items()))]


def detection_types(*, pairs: bool) -> dict[str, Any]:
    types = {
        "fgws_flag": bool,
        "fgws_score": float,
        "fgws_p_value": float,
        "fgws_prediction": str,
        "fgws_suspects": _spans("fgws_suspects"),
        "fgws_repaired_text": str,
        "fgws_repaired_prediction": str,
        "fgws_error": str,
    }
    return types | {"fgws_repaired_pair": str} if pairs else types


def normalization_types(*, pairs: bool) -> dict[str, Any]:
    return {name: _spans(EDITS) if name == EDITS else str for name in column_names(pairs=pairs)}


def output_type(input_type: Any, layout: Layout, added: Mapping[str, Any]) -> Any:
    """The input's type with `added`, all nullable. A key keeps its type, and so its coder."""
    if layout.keyed and isinstance(input_type, TupleConstraint) and len(input_type.tuple_types) == 2:
        key, value = input_type.tuple_types
        return typehints.Tuple[key, _extended(value, added)]
    return _extended(input_type, added)


def _extended(value_type: Any, added: Mapping[str, Any]) -> Any:
    try:
        fields = dict(named_fields_from_element_type(value_type))
    except (TypeError, ValueError):  # no schema
        return typehints.Any
    fields |= {name: typehints.Optional[kind] for name, kind in added.items()}
    return RowTypeConstraint.from_fields(list(fields.items()))
