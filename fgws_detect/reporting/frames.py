"""Adding the fgws_* columns to a pandas, Polars or Arrow frame."""

from collections.abc import Iterator, Sequence
from typing import Any

import narwhals as nw
import pyarrow as pa

from fgws_detect.errors import InputError
from fgws_detect.files import sizes
from fgws_detect.files.added import outdated_columns
from fgws_detect.files.arrow import not_utf8, values_of
from fgws_detect.files.columns import cell, find_column, missing_column
from fgws_detect.files.parquet import as_array
from fgws_detect.files.records import Cells, Row
from fgws_detect.garbage_collection import rare_collections

from . import columns
from .annotator import Annotator, other_cells

_ROWS_AT_ONCE = 8 * columns.BATCH_ROWS
_ROWS_CONVERTED_AT_ONCE = 256


def annotate(detector: Any, frame: Any, *, text_column: str = "text", pair_column: str | None = None) -> Any:
    """A frame of the same kind with the columns of `fgws detect` added. `Detector.annotate` documents it."""
    if isinstance(frame, pa.RecordBatch):
        table = annotate(
            detector, pa.Table.from_batches([frame]), text_column=text_column, pair_column=pair_column
        )
        return pa.record_batch([column.combine_chunks() for column in table.columns], schema=table.schema)
    wrapped = _wrapped(frame)
    added = added_columns(Annotator(detector), wrapped, text_column=text_column, pair_column=pair_column)
    wrapped = wrapped.drop(
        outdated_columns(wrapped.columns, added.column_names, read=(text_column, pair_column))
    )
    if wrapped.implementation.is_pandas():
        return wrapped.to_native().assign(**{name: _for_pandas(added[name]) for name in added.column_names})
    new = nw.from_arrow(added, backend=wrapped.implementation)
    return wrapped.with_columns(*new.iter_columns()).to_native()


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
    annotator: Annotator, frame: Any, *, text_column: str, pair_column: str | None, repair: bool = False
) -> pa.Table:
    """The fgws_* columns for each row of a frame. Only the columns that are scored are converted."""
    frame = _wrapped(frame)
    sides = [text_column] if pair_column is None else [text_column, pair_column]
    read = columns_read(annotator, frame.columns, text_column=text_column, pair_column=pair_column)
    types = annotator.arrow_types()
    schema = pa.schema(
        [(name, types[name]) for name in columns.column_names(pairs=len(sides) == 2, repair=repair)]
    )
    batches = []
    for rows in sizes.batched(_rows(frame, read, sides), _ROWS_AT_ONCE):
        done = annotator.annotate(
            [row.text for row in rows], other_cells(annotator, (row.cells for row in rows))
        )
        answers = columns.joined([row._replace(cells={}) for row in rows], done.columns)
        arrays = [as_array([answer.get(field.name) for answer in answers], field.type) for field in schema]
        batches.append(pa.record_batch(arrays, schema=schema))
    return pa.Table.from_batches(batches, schema)


def _rows(frame: Any, read: Sequence[str], sides: Sequence[str]) -> Iterator[Row]:
    series = [frame.get_column(name) for name in read]
    for start in range(0, len(frame), _ROWS_CONVERTED_AT_ONCE):
        converted = [_values(column[start : start + _ROWS_CONVERTED_AT_ONCE]) for column in series]
        errors = {row: not_utf8(name) for name, (_, bad) in zip(read, converted, strict=True) for row in bad}
        for row, values in enumerate(zip(*(values for values, _ in converted), strict=True)):
            cells, error = dict(zip(read, values, strict=True)), errors.get(row)
            yield Row(cells, None if error else _text(cells, sides), None, error, sizes.size_of(values))


def _values(column: Any) -> tuple[list[Any], set[int]]:
    """The cells, and the rows whose cell is not UTF-8."""
    try:
        return column.to_list(), set()
    except (UnicodeDecodeError, pa.ArrowException):
        return values_of(column.to_arrow())


def columns_read(
    annotator: Annotator, names: Sequence[str], *, text_column: str, pair_column: str | None
) -> list[str]:
    """Those of a frame's columns that hold its texts and what else the model reads. A lacking one is refused."""
    annotator.check(pairs=pair_column is not None, names=names)
    read = [find_column(name, names) for name in annotator.other_columns()]
    for option, wanted in (("text_column", text_column), ("pair_column", pair_column)):
        if wanted is not None:
            found = find_column(wanted, names)
            read.append(find_column(str(wanted).partition(".")[0], names) if found is None else found)
            if read[-1] is None:
                raise missing_column(wanted, names, source="the frame", option=option)
    return [name for name in dict.fromkeys(read) if name is not None]


def _text(row: Cells, sides: Sequence[str]) -> Any:
    first = cell(row, sides[0])
    if len(sides) == 2:
        return first, cell(row, sides[1])
    return columns.List() if isinstance(first, list | tuple) else first


def _for_pandas(column: Any) -> Any:
    """With types that can hold a null, so that one failed row does not turn flags or labels into something else."""
    import pandas as pd

    if pa.types.is_list(column.type):
        return pd.Series(column.to_pylist(), dtype=object).array
    nullable = {pa.bool_(): pd.BooleanDtype(), pa.int64(): pd.Int64Dtype()}
    return column.to_pandas(types_mapper=nullable.get).array
