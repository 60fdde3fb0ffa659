"""The cells of Arrow arrays as Python values."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from . import sizes
from .cells import ArrowCell, python_value
from .records import Record


def not_utf8(column: str) -> str:
    return f"the cell in column {column!r} is not UTF-8 text"


def values_of(array: Any) -> tuple[list[Any], set[int]]:
    """An array's cells, and the rows whose cell is not UTF-8, as Arrow does not check what Parquet holds.

    Such a cell has its bad bytes as escapes. Any other is converted only if it can be converted back.
    """
    try:
        return _values(array), set()
    except (UnicodeDecodeError, pa.ArrowInvalid):
        pass
    values, damaged = [], set()
    for row, scalar in enumerate(array):
        value, is_damaged = python_value(scalar)
        values.append(value if is_damaged or _is_plain(array.type) else _held(array.take([row]))[0])
        if is_damaged:
            damaged.add(row)
    return values, damaged


def _values(array: Any) -> list[Any]:
    if isinstance(array, pa.DictionaryArray) and _is_plain(array.type):  # Rows share a value, however long.
        used = array.indices.unique().drop_null()
        shared = dict(zip(used.to_pylist(), array.dictionary.take(used).to_pylist(), strict=True))
        return list(map(shared.get, array.indices.to_pylist()))
    if _is_plain(array.type):
        values: list[Any] = array.to_pylist()
        return values
    if not pa.types.is_temporal(array.type):
        array.validate(full=True)
    return _held(array)


def _held(array: Any) -> list[Any]:
    size = array.nbytes // max(len(array), 1)
    return [ArrowCell(array, row, size) for row in range(len(array))]


def _is_plain(kind: Any) -> bool:
    if pa.types.is_dictionary(kind):
        return _is_plain(kind.value_type)
    if pa.types.is_temporal(kind) or isinstance(kind, pa.BaseExtensionType):
        return False
    return all(_is_plain(kind.field(index).type) for index in range(kind.num_fields))


def records_of(batch: Any) -> Iterator[Record]:
    """The rows of a record batch. One that is too large is never converted whole."""
    if batch.get_total_buffer_size() <= sizes.BATCH_BYTES:
        yield from _records(batch)
        return
    for row in range(len(batch)):
        yield _record(batch.slice(row, 1))


def _records(batch: Any) -> list[Record]:
    names, columns, errors = batch.schema.names, [], dict[int, str]()
    for name, array in zip(names, batch.columns, strict=True):
        values, damaged = values_of(array)
        columns.append(values)
        errors = dict.fromkeys(damaged, not_utf8(name)) | errors
    rows = enumerate(zip(*columns, strict=True))
    return [(dict(zip(names, values, strict=True)), errors.get(row)) for row, values in rows]


def _record(row: Any) -> Record:
    if sum(map(_size, row.columns)) <= sizes.MAX_ROW_BYTES:
        return _records(row.take([0]))[0]  # A slice would keep the whole batch in memory.
    return dict(zip(row.schema.names, map(_start, row.columns), strict=True)), sizes.too_large()


def _size(array: Any) -> int:
    """At least what the cells would take as Python values, which a list of small numbers takes far more of."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        return _size(array.dictionary_decode())
    if pa.types.is_struct(kind):
        return sum(map(_size, array.flatten()))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return _size(array.flatten())
    return int(max(array.nbytes, 32 * len(array)))


def _start(array: Any) -> Any:
    if _size(array) <= sizes.KEPT_OF_LONG_CELL:
        return values_of(array.take([0]))[0][0]
    scalar = array[0].value if pa.types.is_dictionary(array.type) else array[0]
    if not isinstance(scalar, pa.StringScalar):
        return None
    start = memoryview(scalar.as_buffer())[: 4 * sizes.KEPT_OF_LONG_CELL]
    return bytes(start).decode(errors="backslashreplace")[: sizes.KEPT_OF_LONG_CELL]
