"""The Beam types of the added columns, so that schema rows come out with a schema."""

from collections.abc import Callable, Mapping
from typing import Any, get_type_hints

from apache_beam import typehints
from apache_beam.typehints.row_type import RowTypeConstraint
from apache_beam.typehints.schemas import named_fields_from_element_type
from apache_beam.typehints.typehints import TupleConstraint

from fgws_detect.normalizer import output as normalization
from fgws_detect.reporting import columns

from .elements import SPAN_COLUMNS, Layout


def _spans(column: str) -> Any:
    fields = get_type_hints(SPAN_COLUMNS[column])
    return typehints.Sequence[RowTypeConstraint.from_fields(list(fields.items()))]


def detection_types(*, pairs: bool, verdicts: bool, multi_label: bool) -> dict[str, Any]:
    known = columns.SCALAR_TYPES | {"fgws_suspects": _spans("fgws_suspects")}
    known |= dict.fromkeys(columns.LABEL_COLUMNS, typehints.Sequence[str] if multi_label else str)
    return {name: known.get(name, str) for name in columns.column_names(pairs=pairs, verdicts=verdicts)}


def normalization_types(*, pairs: bool) -> dict[str, Any]:
    names = normalization.column_names(pairs=pairs)
    return {name: _spans(name) if name == normalization.EDITS else str for name in names}


def output_type(input_type: Any, layout: Layout, added: Callable[[], Mapping[str, Any]]) -> Any:
    """The input's type with the `added` columns, all nullable. A key keeps its type, and so its coder."""
    if layout.keyed and isinstance(input_type, TupleConstraint) and len(input_type.tuple_types) == 2:
        key, value = input_type.tuple_types
        return typehints.Tuple[key, _extended(value, layout, added)]
    return _extended(input_type, layout, added)


def _extended(value_type: Any, layout: Layout, added: Callable[[], Mapping[str, Any]]) -> Any:
    try:
        fields = dict(named_fields_from_element_type(value_type))
    except (TypeError, ValueError):  # no schema
        return typehints.Any
    new = {name: typehints.Optional[kind] for name, kind in added().items()}
    return RowTypeConstraint.from_fields(list((layout.without_outdated(fields, new) | new).items()))
