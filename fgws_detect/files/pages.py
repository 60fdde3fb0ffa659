"""How much memory a Parquet row group needs, from the headers of its pages.

Arrow unpacks a page whole, and then expands each row's share of it. It tells the size of neither beforehand, and
a few kilobytes can stand for gigabytes. The headers are in Thrift's compact protocol, as parquet.thrift gives them.
"""

from collections.abc import Container, Iterator
from typing import IO, Any, NamedTuple

_UNPACKED_SIZE, _PACKED_SIZE, _DATA, _DICTIONARY, _DATA_V2 = 2, 3, 5, 7, 8
_COUNT = 1
_ENCODING = {_DATA: 2, _DATA_V2: 4}
_FROM_DICTIONARY, _SHARED_PREFIXES = (2, 8), 7
_VALUE_BYTES = 8
_LIST_ALLOWANCE = 4
"""A page of lists may expand this many times as far, since it is seldom one row's: think of a column of masks."""


class Need(NamedTuple):
    """The bytes of the pages that are held at once, as unpacked and as stored, and the most that a row adds."""

    unpacked: int
    packed: int
    per_row: int


class _Page(NamedTuple):
    unpacked: int
    packed: int
    values: int
    encoding: int | None
    """None for a dictionary."""


def need_of(stream: IO[bytes], metadata: Any, group: int, *, categorical: Container[str]) -> Need:
    """The columns that are `categorical` are read as a dictionary and indices, so their values are not copied."""
    chunks, needs, longest_list = metadata.row_group(group), [Need(0, 0, 0)], 0
    for place in range(chunks.num_columns):
        column = metadata.schema.column(place)
        is_list = column.max_repetition_level > 0
        varies = column.physical_type == "BYTE_ARRAY" and column.path not in categorical
        needs.append(_need(_pages(stream, chunks.column(place)), is_list=is_list, varies=varies))
        longest_list = max(longest_list, needs[-1].per_row // _LIST_ALLOWANCE * is_list)
    unpacked, packed, per_row = map(sum, zip(*needs, strict=True))
    return Need(max(unpacked, longest_list), packed, per_row)


def _need(pages: Iterator[_Page], *, is_list: bool, varies: bool) -> Need:
    """That of one column. The length of its values `varies`, or else each is as long as their mean."""
    dictionary = largest = _Page(0, 0, 0, None)
    per_row = 0
    for page in pages:
        if page.encoding is None:
            dictionary = page
            continue
        largest = max(largest, page, key=lambda one: one.unpacked)
        copied = dictionary if page.encoding in _FROM_DICTIONARY else page
        size = copied.unpacked // max(copied.values, 1) + _VALUE_BYTES
        if is_list:  # One row may have all of a page's values.
            size *= page.values
        elif (varies and copied is dictionary) or page.encoding == _SHARED_PREFIXES:
            size = copied.unpacked  # Every row may repeat a value that is nearly all of it.
        per_row = max(per_row, size)
    return Need(dictionary.unpacked + largest.unpacked, dictionary.packed + largest.packed, per_row)


def _pages(stream: IO[bytes], chunk: Any) -> Iterator[_Page]:
    position = min(chunk.dictionary_page_offset or chunk.data_page_offset, chunk.data_page_offset)
    end = position + chunk.total_compressed_size if chunk.num_values else position
    while position < end:
        reader = _Thrift(stream, position)
        header = reader.struct()
        sizes = header[_UNPACKED_SIZE], header[_PACKED_SIZE]
        if min(sizes) < 0:
            raise ValueError("a page has a negative size")
        position = reader.position + header[_PACKED_SIZE]
        for kind in header.keys() & {_DATA, _DATA_V2, _DICTIONARY}:
            yield _Page(*sizes, header[kind][_COUNT], header[kind].get(_ENCODING.get(kind)))


class _Thrift:
    """Reads the integers and structures of a page's header, and skips its strings."""

    def __init__(self, stream: IO[bytes], position: int) -> None:
        self._stream, self.position = stream, position
        self._start, self._block = position, b""

    def struct(self) -> dict[int, Any]:
        fields, number = dict[int, Any](), 0
        while byte := self._byte():
            number = number + (byte >> 4) if byte >> 4 else self._signed()
            kind = byte & 15
            if kind == 12:
                fields[number] = self.struct()
            elif kind in (4, 5, 6):
                fields[number] = self._signed()
            elif kind == 8:
                length = self._unsigned()
                self.position += length
            elif kind not in (1, 2):  # true and false, which take no more bytes
                raise ValueError("a page's header is damaged")
        return fields

    def _signed(self) -> int:
        value = self._unsigned()
        return (value >> 1) ^ -(value & 1)

    def _unsigned(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            value |= ((byte := self._byte()) & 127) << shift
            if byte < 128:
                return value
        raise ValueError("a page's header is damaged")

    def _byte(self) -> int:
        if self.position >= self._start + len(self._block):
            self._stream.seek(self.position)
            self._start, self._block = self.position, self._stream.read(1024)
        self.position += 1
        return self._block[self.position - self._start - 1]
