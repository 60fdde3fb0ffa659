"""The cells of Arrow arrays as Python values."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from . import limits
from .cells import ArrowCell
from .records import Record


def python_value(scalar: Any) -> tuple[Any, bool]:
    """An Arrow scalar's value, and whether it has text that is not UTF-8.

    The bad bytes of such a text are given as escapes, and a time that Python cannot hold is given as text.
    """
    try:
        return scalar.as_py(), False
    except (OverflowError, ValueError):
        pass
    if isinstance(scalar, pa.StringScalar):
        return scalar.as_buffer().to_pybytes().decode(errors="backslashreplace"), True
    if isinstance(scalar, pa.DictionaryScalar | pa.ExtensionScalar):
        return python_value(scalar.value)
    if not isinstance(scalar, pa.StructScalar | pa.ListScalar):
        return scalar.cast(pa.string()).as_py(), False
    is_struct = isinstance(scalar, pa.StructScalar)
    values, damaged = zip(*map(python_value, scalar.values() if is_struct else scalar.values), strict=True)
    if isinstance(scalar, pa.MapScalar):
        return [tuple(entry.values()) for entry in values], any(damaged)
    return dict(zip(scalar, values, strict=True)) if is_struct else list(values), any(damaged)


def values_of(array: Any) -> tuple[list[Any], set[int]]:
    """An array's cells, and the rows whose cell is not UTF-8, which Arrow does not check when it reads Parquet.

    Such a cell has its bad bytes as escapes. Times and extension types stay in Arrow, as an `ArrowCell`.
    """
    try:
        return _values(array), set()
    except (UnicodeDecodeError, pa.ArrowInvalid):
        pass
    values, damaged = [], set()
    for row, scalar in enumerate(array):
        value, is_damaged = python_value(scalar)
        values.append(value if is_damaged or _fits_python(array.type) else _arrow_cells(array.take([row]))[0])
        if is_damaged:
            damaged.add(row)
    return values, damaged


def _values(array: Any) -> list[Any]:
    if isinstance(array, pa.DictionaryArray) and _fits_python(array.type):
        # Each distinct value is converted once and shared, since it may be long.
        used = array.indices.unique().drop_null()
        shared = dict(zip(used.to_pylist(), array.dictionary.take(used).to_pylist(), strict=True))
        return list(map(shared.get, array.indices.to_pylist()))
    if _fits_python(array.type):
        values: list[Any] = array.to_pylist()
        return values
    if not pa.types.is_temporal(array.type):
        array.validate(full=True)
    return _arrow_cells(array)


def _arrow_cells(array: Any) -> list[Any]:
    size = array.nbytes // max(len(array), 1)
    return [ArrowCell(array, row, size) for row in range(len(array))]


def _fits_python(kind: Any) -> bool:
    if pa.types.is_dictionary(kind):
        return _fits_python(kind.value_type)
    if pa.types.is_temporal(kind) or isinstance(kind, pa.BaseExtensionType):
        return False
    return all(_fits_python(kind.field(index).type) for index in range(kind.num_fields))


def records_of(batch: Any) -> Iterable[Record]:
    """The rows of a record batch. One that is too large is never converted whole."""
    if batch.get_total_buffer_size() <= limits.BATCH_BYTES:
        return _records(batch)
    return (_record(batch.slice(row, 1)) for row in range(len(batch)))


def _records(batch: Any) -> list[Record]:
    return as_records(batch.schema.names, list(map(values_of, batch.columns)))


def as_records(names: Sequence[str], columns: Sequence[tuple[list[Any], set[int]]]) -> list[Record]:
    """The rows of columns that are as `values_of` gives them."""
    errors = dict[int, str]()
    for name, (_, damaged) in zip(names, columns, strict=True):
        errors = dict.fromkeys(damaged, f"the cell in column {name!r} is not UTF-8 text") | errors
    rows = enumerate(zip(*(values for values, _ in columns), strict=True))
    return [(dict(zip(names, values, strict=True)), errors.get(row)) for row, values in rows]


def _record(row: Any) -> Record:
    if sum(map(_size, row.columns)) <= limits.MAX_ROW_BYTES:
        return _records(row.take([0]))[0]  # A slice would keep the whole batch in memory.
    return dict(zip(row.schema.names, map(_start, row.columns), strict=True)), limits.too_large()


def _size(array: Any) -> int:
    """About the bytes that the cells would take in Python, where even a small number in a list takes 32."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        return _size(array.dictionary_decode())
    if pa.types.is_struct(kind):
        return sum(map(_size, array.flatten()))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return _size(array.flatten())
    return int(max(array.nbytes, 32 * len(array)))


def _start(array: Any) -> Any:
    """The one cell of `array` as `limits.cut_short` would keep it, without converting the rest."""
    if _size(array) <= limits.KEPT_OF_LONG_CELL:
        return values_of(array.take([0]))[0][0]
    scalar = array[0].value if pa.types.is_dictionary(array.type) else array[0]
    if not isinstance(scalar, pa.StringScalar):
        return None
    start = memoryview(scalar.as_buffer())[: 4 * limits.KEPT_OF_LONG_CELL]
    return bytes(start).decode(errors="backslashreplace")[: limits.KEPT_OF_LONG_CELL]
