"""How much memory a Parquet row group needs, from the headers of its pages.

Arrow unpacks a page whole, and then expands each row's share of it. It tells the size of neither beforehand, and
a few kilobytes can stand for gigabytes. The headers are in Thrift's compact protocol, as parquet.thrift gives them.
"""

import os
from collections.abc import Container, Iterator
from typing import IO, Any, NamedTuple

from . import limits

_BOOLEANS, _INTEGERS, _BINARY, _STRUCT = (1, 2), (4, 5, 6), 8, 12
_UNPACKED_SIZE, _PACKED_SIZE, _DATA, _DICTIONARY, _DATA_V2 = 2, 3, 5, 7, 8
_COUNT = 1
_ENCODING = {_DATA: 2, _DATA_V2: 4}
_FROM_DICTIONARY, _SHARED_PREFIXES = (2, 8), 7
_VALUE_BYTES = 8
_LIST_ALLOWANCE = 4
"""A page of lists may expand this many times as far, since it is seldom one row's: think of a column of masks."""


class _Page(NamedTuple):
    unpacked: int
    packed: int
    values: int
    encoding: int | None
    """None for a dictionary."""


def bytes_per_row(
    stream: IO[bytes], metadata: Any, group: int, *, categorical: Container[str], source: str
) -> int:
    """The most that one row of a group may take. A group is refused if the pages held at once unpack too far.

    The columns that are `categorical` are read as a dictionary and indices, so their values are not copied.
    """
    chunks, held, per_row, longest_list = metadata.row_group(group), list[_Page](), 0, 0
    for place in range(chunks.num_columns):
        column = metadata.schema.column(place)
        is_list = column.max_repetition_level > 0
        length_varies = column.physical_type == "BYTE_ARRAY" and column.path not in categorical
        dictionary = largest = _Page(0, 0, 0, None)
        largest_cell = 0
        for page in _pages(stream, chunks.column(place)):
            if page.encoding is None:
                dictionary = page
                continue
            largest = max(largest, page, key=lambda one: one.unpacked)
            copied = dictionary if page.encoding in _FROM_DICTIONARY else page
            size = copied.unpacked // max(copied.values, 1) + _VALUE_BYTES
            if is_list:  # One row may have all of a page's values.
                size *= page.values
                longest_list = max(longest_list, size)
            elif (length_varies and copied is dictionary) or page.encoding == _SHARED_PREFIXES:
                size = copied.unpacked  # Every row may repeat a value that is nearly all of it.
            largest_cell = max(largest_cell, size)
        held += dictionary, largest
        per_row += largest_cell
    limits.check_unpacking(
        max(sum(page.unpacked for page in held), longest_list // _LIST_ALLOWANCE),
        sum(page.packed for page in held),
        what=f"the pages of {source}",
        remedy="write it again with smaller row groups, or without its largest column",
    )
    return per_row


def _pages(stream: IO[bytes], chunk: Any) -> Iterator[_Page]:
    position = min(chunk.dictionary_page_offset or chunk.data_page_offset, chunk.data_page_offset)
    end = position + chunk.total_compressed_size if chunk.num_values else position
    while position < end:
        stream.seek(position)
        header = _struct(stream)
        sizes = header[_UNPACKED_SIZE], header[_PACKED_SIZE]
        if min(sizes) < 0:
            raise ValueError("a page has a negative size")
        position = stream.tell() + header[_PACKED_SIZE]
        for kind in header.keys() & {_DATA, _DATA_V2, _DICTIONARY}:
            yield _Page(*sizes, header[kind][_COUNT], header[kind].get(_ENCODING.get(kind)))


def _struct(stream: IO[bytes]) -> dict[int, Any]:
    """A Thrift structure's integers and structures, by the number of their field."""
    fields, number = dict[int, Any](), 0
    while byte := stream.read(1)[0]:
        step, kind = divmod(byte, 16)
        number = number + step if step else _signed(stream)
        if kind == _STRUCT:
            fields[number] = _struct(stream)
        elif kind in _INTEGERS:
            fields[number] = _signed(stream)
        elif kind == _BINARY:
            stream.seek(_unsigned(stream), os.SEEK_CUR)
        elif kind not in _BOOLEANS:  # which take no more bytes
            raise ValueError("a page's header is damaged")
    return fields


def _signed(stream: IO[bytes]) -> int:
    value = _unsigned(stream)
    return (value >> 1) ^ -(value & 1)


def _unsigned(stream: IO[bytes]) -> int:
    value = 0
    for shift in range(0, 70, 7):
        value |= ((byte := stream.read(1)[0]) & 127) << shift
        if byte < 128:
            return value
    raise ValueError("a page's header is damaged")
