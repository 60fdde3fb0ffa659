"""How much memory rows take, and the limits that keep it bounded."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

from fgws_detect.errors import InputError
from fgws_detect.text.samples import characters_in

from .cells import ArrowCell
from .records import Cells, Row

T = TypeVar("T")

BATCH_ROWS = 1024
"""Enough rows for a transformer to find texts of like length, and to spread a pipeline's cost per call."""
BATCH_BYTES = 16_000_000
BATCH_CHARACTERS = 2_000_000
"""Of the texts alone, since scoring a text takes far more memory than holding it."""
MAX_ROW_BYTES = MAX_LINE_BYTES = 48_000_000
MAX_ROW_CHARACTERS = 32_000_000
MAX_ROW_VALUES = 3_000_000
MAX_COLUMNS = 16_384
MAX_NESTING = 100
MAX_XML_TAGS = 500_000
KEPT_OF_LONG_CELL = 1000
MAX_UNPACKED_BYTES, MAX_PACKING = 64_000_000, 50
_CELL_BYTES = 64


def size_of(value: Any) -> int:
    """About the bytes that a row or a cell takes. A string counts each time it occurs, as it will once written."""
    size, waiting = 0, [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str | bytes):
            size += item.__sizeof__()
        elif isinstance(item, dict):
            size += 3 * _CELL_BYTES
            waiting += item.keys()
            waiting += item.values()
        elif isinstance(item, list | tuple):
            size += _CELL_BYTES
            waiting += item
        else:
            size += _CELL_BYTES // 2 + (item.size if type(item) is ArrowCell else 0)
    return size


def levels(values: Iterable[Any]) -> Iterator[list[Any]]:
    """The objects and lists among these values, then those inside them, and so on."""
    while level := [value for value in values if isinstance(value, dict | list)]:
        yield level
        values = chain.from_iterable(one.values() if isinstance(one, dict) else one for one in level)


def batched(rows: Iterable[Row], count: int) -> Iterator[list[Row]]:
    """Lists of `count` rows, or of fewer where the rows are large or their texts long."""
    batch, size, characters = [], 0, 0
    for row in rows:
        batch.append(row)
        size, characters = size + row.size, characters + characters_in(row.text)
        if len(batch) >= count or size >= BATCH_BYTES or characters >= BATCH_CHARACTERS:
            yield batch
            batch, size, characters = [], 0, 0
    if batch:
        yield batch


def looked_ahead(items: Iterator[T], count: int) -> tuple[list[T], Iterator[T]]:
    """The first `count` items, or fewer if they fill a batch, and an iterator that still gives all the items."""
    head, size = [], 0
    for item in islice(items, count):
        head.append(item)
        if (size := size + size_of(item)) >= BATCH_BYTES:
            break
    return head, put_back(head, items)


def put_back(head: list[T], rest: Iterable[T]) -> Iterator[T]:
    """The items of both. `head` is emptied as they are given, so that large ones are not held to the end."""
    return chain((head.pop(0) for _ in range(len(head))), rest)


class LongLine(str):
    """The start of a line that is over a limit. The rest of it is not parsed."""

    __slots__ = ()

    def __new__(cls, line: str) -> "LongLine":
        return super().__new__(cls, line[:KEPT_OF_LONG_CELL])


def too_long(number: int) -> str:
    return (
        f"line {number} is longer than {MAX_ROW_CHARACTERS:,} characters, "
        f"{MAX_LINE_BYTES // 10**6} MB of memory or {MAX_ROW_VALUES:,} values; "
        f"only its first {KEPT_OF_LONG_CELL:,} characters are kept"
    )


def too_large() -> str:
    return (
        f"the row takes over {MAX_ROW_BYTES // 10**6} MB of memory; "
        f"only the first {KEPT_OF_LONG_CELL:,} characters of each cell are kept"
    )


def cut_short(cells: Cells) -> Cells:
    """What is kept of a row that is too large: its small cells, and the start of each long text."""
    return {name[:KEPT_OF_LONG_CELL]: _start(cell) for name, cell in islice(cells.items(), MAX_COLUMNS)}


def _start(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell[:KEPT_OF_LONG_CELL]
    return cell if size_of(cell) <= KEPT_OF_LONG_CELL else None


def check_width(columns: int, *, source: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{source} has over {MAX_COLUMNS:,} columns; export only those that you need")


def check_unpacking(unpacked: int, packed: int, *, what: str, remedy: str) -> None:
    """Refuse a small file whose content, which must be held all at once, would take much memory."""
    if unpacked > max(MAX_UNPACKED_BYTES, MAX_PACKING * packed):
        raise InputError(
            f"{what} unpack to over {MAX_UNPACKED_BYTES // 10**6} MB, "
            f"and over {MAX_PACKING} times the stored size; {remedy}"
        )
