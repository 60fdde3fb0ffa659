"""Parquet, in and out."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from fgws_detect.errors import InputError

from . import limits
from .arrow import records_of
from .cells import ArrowCell, as_text
from .headers import distinct
from .pages import bytes_per_row
from .records import Cells, Parsed, Record

_ROWS_READ_AT_ONCE = 2048
_MOST_FIELDS, _MOST_NESTED_CELLS = 1000, 10_000_000
"""Arrow gives each object of a column every field that any has. Past these, the column is written as JSON."""
_ROW_GROUP_BYTES = 16 << 20
_MISFITS = (pa.ArrowException, OverflowError, TypeError, ValueError)

Batches = Callable[[], Iterable[list[Cells]]]


def parse_parquet(stream: IO[bytes], *, source: str) -> Parsed:
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    limits.check_width(file.metadata.num_columns, source=source)
    schema = file.schema_arrow
    if len(set(schema.names)) < len(schema.names):
        raise InputError(f"{source} has two columns of the same name; rename one")
    categorical = {field.name for field in schema if pa.types.is_dictionary(field.type)}
    row_sizes = [
        bytes_per_row(stream, file.metadata, group, categorical=categorical, source=source)
        for group in range(file.num_row_groups)
    ]
    types = dict(zip(schema.names, schema.types, strict=True))
    return Parsed(list(types), _records(file, row_sizes), types, file.metadata.num_rows, _nested(schema))


def _records(file: Any, row_sizes: Sequence[int]) -> Iterator[Record]:
    for group, size in enumerate(row_sizes):
        count = min(max(2 * limits.BATCH_BYTES // max(size, 1), 1), _ROWS_READ_AT_ONCE)
        for batch in file.iter_batches(count, row_groups=[group], use_threads=False):
            yield from records_of(batch)


def _nested(fields: Iterable[Any]) -> list[str]:
    """The dotted names of the fields inside struct columns."""
    return [
        f"{field.name}.{inner}"
        for field in fields
        if pa.types.is_struct(field.type)
        for inner in (*(child.name for child in field.type), *_nested(field.type))
    ]


def write_parquet(
    stream: IO[bytes],
    names: Sequence[str],
    types: Mapping[str, Any],
    batches: Batches,
    *,
    large_cells: bool = False,
) -> None:
    """Write rows, giving each column that ``types`` leaves out the type that fits all its cells.

    With ``large_cells`` there are no dictionaries or statistics, each of which takes several copies of a large cell.
    """
    untyped = [name for name in names if name not in types]
    parts = batches() if untyped else ()
    found = ((name, _type_of([row.get(name) for row in rows])) for rows in parts for name in untyped)
    known = {**types, **settle_types(found, batches)}
    kinds = {name: known.get(name, pa.null()) for name in names}
    schema = pa.schema(zip(_stored_names(names), kinds.values(), strict=True))
    usual = not large_cells
    with pq.ParquetWriter(stream, schema, use_dictionary=usual, write_statistics=usual) as writer:
        group, size = [], 0
        for rows in batches():
            group.append(pa.RecordBatch.from_arrays(as_arrays(rows, kinds), schema=schema))
            size += group[-1].nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _stored_names(names: Sequence[str]) -> list[str]:
    """The names with lone surrogates escaped. If one then equals another name, it is the one that gets a number."""
    order = sorted(names, key=lambda name: _without_surrogates(name) != name)
    stored = dict(zip(order, distinct(map(_without_surrogates, order)), strict=True))
    return [stored[name] for name in names]


def settle_types(found: Iterable[tuple[str, Any]], batches: Batches) -> dict[str, Any]:
    """One type for each column, from the names and types `found` in parts of it. With none in common, it is text."""
    seen: dict[str, list[Any]] = {}
    for name, kind in found:
        if kind not in seen.setdefault(name, []):
            seen[name].append(kind)
    types = {name: _common_type(kinds) for name, kinds in seen.items()}
    widened = [name for name, kinds in seen.items() if len(set(kinds) - {pa.null()}) > 1]
    for rows in batches() if widened else ():
        for name in widened:
            try:
                _as_array([row.get(name) for row in rows], types[name])
            except _MISFITS:  # such as a 64-bit identifier in a column of floats
                types[name] = pa.string()
    return types


def _type_of(values: list[Any]) -> Any:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {ArrowCell}:
        return _common_type({cell.array.type for cell in values if cell is not None})
    if len(kinds) > 1 and kinds != {int, float}:  # Arrow would turn true into 1.0
        return pa.string()
    if kinds & {dict, list} and _is_sparse(values):
        return pa.string()
    try:
        return pa.array(values).type
    except _MISFITS:
        return pa.string()


def _is_sparse(values: list[Any]) -> bool:
    """Whether the objects in these cells have too many keys among them, as where the keys are identifiers."""
    objects = [one for level in limits.levels(values) for one in level if isinstance(one, dict)]
    keys = set(chain.from_iterable(objects))
    return len(keys) > _MOST_FIELDS or len(keys) * len(objects) > _MOST_NESTED_CELLS


def _count_fields(kind: Any) -> int:
    return sum(1 + _count_fields(kind.field(index).type) for index in range(kind.num_fields))


def _common_type(types: Collection[Any]) -> Any:
    """The type that holds all of ``types`` and that Parquet can store, or else text."""
    schemas = [pa.schema([("cell", found)]) for found in (pa.null(), *types)]
    try:
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        if len(set(types) - {pa.null()}) > 1 and _count_fields(schema.field(0).type) > _MOST_FIELDS:
            return pa.string()
        pq.ParquetWriter(pa.BufferOutputStream(), schema).close()
    except _MISFITS:
        return pa.string()
    return schema.field(0).type


def as_arrays(rows: Sequence[Cells], types: Mapping[str, Any]) -> list[Any]:
    """An Arrow array for each of the columns that `types` names."""
    return [_as_array([row.get(name) for row in rows], kind) for name, kind in types.items()]


def _as_array(values: list[Any], arrow_type: Any) -> Any:
    if arrow_type == pa.string():
        values = [cell if cell is None or type(cell) is str else as_text(cell) for cell in values]
    elif ArrowCell in set(map(type, values)):
        return _gathered(values, arrow_type)
    try:
        return pa.array(values, arrow_type)
    except UnicodeEncodeError:
        return pa.array(_without_surrogates(values), arrow_type)


def _gathered(cells: list[Any], arrow_type: Any) -> Any:
    """An array of cells, of which each `ArrowCell` is copied from its own array and never converted."""
    parts = []
    for _, run in groupby(cells, key=lambda cell: id(cell.array) if type(cell) is ArrowCell else None):
        alike = list(run)
        if type(alike[0]) is ArrowCell:
            parts.append(alike[0].array.take([cell.index for cell in alike]).cast(arrow_type))
        else:
            parts.append(pa.array(alike, arrow_type))
    return pa.concat_arrays(parts)


def _without_surrogates(value: Any) -> Any:
    """JSON can hold half of a surrogate pair and Parquet cannot: write its escape instead."""
    if isinstance(value, dict):
        return {key: _without_surrogates(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_surrogates(item) for item in value]
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
