"""Adding the fgws_* columns to a pandas, Polars or Arrow frame."""

from collections.abc import Iterator, Sequence
from typing import Any

import narwhals as nw
import pyarrow as pa

from fgws_detect.errors import InputError
from fgws_detect.files import limits
from fgws_detect.files.added import outdated_columns
from fgws_detect.files.arrow import as_records, values_of
from fgws_detect.files.headers import find_column, missing_column, text_in
from fgws_detect.files.parquet import as_arrays
from fgws_detect.files.records import Row
from fgws_detect.garbage_collection import rare_collections

from . import columns
from .annotator import Annotator
from .scoring import Remembering, scoring

_ROWS_AT_ONCE = 8 * limits.BATCH_ROWS
_ROWS_CONVERTED_AT_ONCE = 256


def annotate(
    detector: Any,
    frame: Any,
    *,
    text_column: str = "text",
    pair_column: str | None = None,
    remembering: Remembering | None = None,
) -> Any:
    """A frame of the same kind with the columns of `fgws detect` added. `Detector.annotate` documents it."""
    is_batch = isinstance(frame, pa.RecordBatch)  # which narwhals does not take
    wrapped = _wrapped(pa.Table.from_batches([frame]) if is_batch else frame)
    added = added_columns(Annotator(detector), wrapped, text_column, pair_column, remembering=remembering)
    outdated = outdated_columns(wrapped.columns, added.column_names, read=(text_column, pair_column))
    wrapped = wrapped.drop(outdated)
    if wrapped.implementation.is_pandas():
        return wrapped.to_native().assign(**{name: _for_pandas(added[name]) for name in added.column_names})
    new = nw.from_arrow(added, backend=wrapped.implementation)
    result = wrapped.with_columns(*new.iter_columns()).to_native()
    if is_batch:
        return pa.record_batch([column.combine_chunks() for column in result.columns], schema=result.schema)
    return result


def _wrapped(frame: Any) -> Any:
    try:
        return nw.from_native(frame, eager_only=True)
    except TypeError:
        raise InputError(
            f"expected a pandas, Polars or Arrow frame, not a {type(frame).__name__}; collect a lazy frame first"
        ) from None
    except nw.exceptions.DuplicateError:
        raise InputError("the frame has two columns of the same name; rename one") from None


@rare_collections()
def added_columns(
    annotator: Annotator,
    frame: Any,
    text_column: str,
    pair_column: str | None,
    *,
    verdicts: bool = False,
    remembering: Remembering | None = None,
) -> pa.Table:
    """The fgws_* columns for each row of a frame. Only the columns that are scored are converted."""
    frame, pairs = _wrapped(frame), pair_column is not None
    annotator.check(pairs=pairs, names=frame.columns)
    named: dict[str, Any] = {"text_column": text_column} | ({"pair_column": pair_column} if pairs else {})
    named |= remembering.columns if remembering else {}
    read = [find_column(name, frame.columns) for name in annotator.other_columns()]
    read += [_column_with(name, frame.columns, option) for option, name in named.items()]
    names = columns.column_names(pairs=pairs, verdicts=verdicts, groups=bool(remembering))
    known = annotator.arrow_types()
    types = {name: known[name] for name in names}
    rows = limits.batched(rows_of(frame, read, text_column, pair_column), _ROWS_AT_ONCE)
    with scoring(annotator, remembering, rows, annotator.new_summary()) as scored:
        batches = [pa.record_batch(as_arrays(answers, types), list(types)) for answers in scored]
    return pa.Table.from_batches(batches, pa.schema(types))


def _column_with(wanted: Any, names: Sequence[str], option: str) -> str:
    """The column of that name, or the one in which a dotted name is a field."""
    for name in (wanted, str(wanted).partition(".")[0]):
        if (found := find_column(name, names)) is not None:
            return found
    raise missing_column(wanted, names, source="the frame", option=option)


def rows_of(frame: Any, read: Sequence[Any], text_column: str, pair_column: str | None) -> Iterator[Row]:
    series = [_wrapped(frame).get_column(name) for name in read]
    for start in range(0, len(frame), _ROWS_CONVERTED_AT_ONCE):
        converted = [_values(column[start : start + _ROWS_CONVERTED_AT_ONCE]) for column in series]
        for cells, error in as_records(read, converted):
            text = None if error else text_in(cells, text_column, pair_column)
            if pair_column is None and isinstance(text, tuple):
                text = list(text)  # so that it does not pass for a sentence pair
            yield Row(cells, text, None, error, limits.size_of(cells))


def _values(column: Any) -> tuple[list[Any], set[int]]:
    """The cells, and the rows whose cell is not UTF-8."""
    try:
        return column.to_list(), set()
    except (UnicodeDecodeError, pa.ArrowException):
        return values_of(column.to_arrow())


def _for_pandas(column: Any) -> Any:
    """With types that can hold a null, so that one failed row does not turn flags or labels into something else."""
    import pandas as pd

    if pa.types.is_list(column.type):
        return pd.Series(column.to_pylist(), dtype=object).array
    nullable = {pa.bool_(): pd.BooleanDtype(), pa.int64(): pd.Int64Dtype()}
    return column.to_pandas(types_mapper=nullable.get).array
