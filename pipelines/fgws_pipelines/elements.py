"""Taking the text out of an element, and putting the answer into one of the same kind."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import apache_beam as beam
from apache_beam.transforms.window import TimestampedValue
from apache_beam.utils.timestamp import MIN_TIMESTAMP, Timestamp

from fgws_detect.files import limits
from fgws_detect.files.added import outdated_columns
from fgws_detect.files.headers import text_in
from fgws_detect.files.records import Cells
from fgws_detect.reporting.columns import LABEL_COLUMNS
from fgws_detect.text.corrections import Correction
from fgws_detect.text.samples import characters_in


class SuspectRow(NamedTuple):
    start: int
    end: int
    word: str
    replacement: str
    field: int
    kind: str


# Named tuples, since Beam's Arrow conversion, and so WriteToParquet, takes no nested beam.Row.
SPAN_COLUMNS: dict[str, Any] = {"fgws_suspects": SuspectRow, "fgws_edits": Correction}


def in_order(number: int, element: Any) -> Any:
    """With a timestamp that is no real time, and only keeps its place for a memory. Shuffles keep milliseconds."""
    return TimestampedValue(element, Timestamp(micros=MIN_TIMESTAMP.micros + 1000 * number))


def _is_schema_row(element: Any) -> bool:
    return isinstance(element, beam.Row) or (isinstance(element, tuple) and hasattr(element, "_fields"))


def _is_pair(element: Any) -> bool:
    return type(element) is tuple and len(element) == 2


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where the text is in an element. A 2-tuple is a key and a value, or if not `keyed` a sentence pair."""

    text_column: str = "text"
    pair_column: str | None = None
    keyed: bool = True

    def has_key(self, element: Any) -> bool:
        return self.keyed and _is_pair(element)

    def _value(self, element: Any) -> Any:
        value = element[1] if self.has_key(element) else element
        return value._asdict() if _is_schema_row(value) else value

    def cells(self, element: Any) -> Mapping[str, Any]:
        """An element's columns; a bare text has none."""
        value = self._value(element)
        return value if isinstance(value, Mapping) else {}

    def text(self, element: Any) -> Any:
        value = self._value(element)
        return text_in(value, self.text_column, self.pair_column) if isinstance(value, Mapping) else value

    def share_of_batch(self, element: Any) -> float:
        """How much of a batch an element fills, by its bytes or by the length of its text."""
        parts = element if _is_pair(element) else (element,)
        size = limits.size_of([part._asdict() if _is_schema_row(part) else part for part in parts])
        return max(size / limits.BATCH_BYTES, characters_in(self.text(element)) / limits.BATCH_CHARACTERS)

    def without_outdated(self, cells: Mapping[str, Any], added: Collection[str]) -> Cells:
        """An element's cells, or its schema's fields, less those of an earlier run that `added` outdates."""
        outdated = outdated_columns(cells, added, read=(self.text_column, self.pair_column))
        return {name: value for name, value in cells.items() if name not in outdated}

    def with_columns(self, element: Any, columns: Cells) -> Any:
        if self.has_key(element):
            return element[0], self._extended(element[1], columns)
        return self._extended(element, columns)

    def _extended(self, value: Any, columns: Cells) -> Any:
        if isinstance(value, Mapping):
            return self.without_outdated(value, columns) | columns
        if _is_schema_row(value):
            return beam.Row(**self.without_outdated(value._asdict(), columns) | _for_schema(columns))
        if _is_pair(value):
            return {self.text_column: value[0], self.pair_column or "text_pair": value[1], **columns}
        return {self.text_column: value, **columns}


def _for_schema(columns: Cells) -> Cells:
    """A schema is fixed before any model is loaded, so its labels are strings whatever the model's are."""
    labels = {name: _as_strings(columns[name]) for name in LABEL_COLUMNS if columns.get(name) is not None}
    spans = {
        name: [kind(**span) for span in columns[name]]
        for name, kind in SPAN_COLUMNS.items()
        if columns.get(name)
    }
    return columns | labels | spans


def _as_strings(prediction: Any) -> str | list[str]:
    return list(map(str, prediction)) if isinstance(prediction, list) else str(prediction)
