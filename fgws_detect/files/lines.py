"""Lines of text, and the formats that hold one row a line."""

import codecs
import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from fgws_detect.errors import InputError

from .columns import find_column
from .records import MAX_NESTING, MAX_ROW_CHARACTERS, Parsed, ReadOptions, Record

_ROWS_SEARCHED_FOR_COLUMNS = 1000
_KEPT_OF_LONG_ROW = 1000
_TOO_DEEP = f"is nested more than {MAX_NESTING} levels deep"


class LongLine(str):
    """The start of a line that is over the limit. The rest of it was skipped unread."""

    __slots__ = ()


def too_long(number: int) -> str:
    return (
        f"line {number} is longer than {MAX_ROW_CHARACTERS:,} characters; "
        f"only its first {_KEPT_OF_LONG_ROW:,} are kept"
    )


def decode_lines(stream: IO[bytes], *, source: str, encoding: str) -> Iterator[str]:
    """The lines of ``stream`` with their ends, without a byte-order mark, in bounded memory."""
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        text = io.TextIOWrapper(stream, encoding=codec, newline="")
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not a known text encoding") from None
    number = 1
    try:
        while line := text.readline(MAX_ROW_CHARACTERS):
            if len(line) == MAX_ROW_CHARACTERS and line[-1] not in "\r\n":
                line = LongLine(line[:_KEPT_OF_LONG_ROW])
                while (rest := text.readline(1 << 20)) and rest[-1] not in "\r\n":
                    pass
            yield line
            number += 1
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object.count(b"\n", 0, error.start)
        raise InputError(
            f"{source} is not {encoding} text (line {number}); "
            "name its encoding with --encoding, such as cp1252, utf-16 or gb18030"
        ) from None
    finally:
        if not stream.closed:
            text.detach()  # The stream is the caller's to close.


def parse_text(lines: Iterable[str], options: ReadOptions) -> Parsed:
    column = options.text_column
    records = (
        ({column: line.rstrip("\r\n")}, too_long(number) if type(line) is LongLine else None)
        for number, line in enumerate(lines, 1)
        if not line.isspace()
    )
    return Parsed([column], records)


def parse_json_lines(lines: Iterable[str], options: ReadOptions, *, source: str) -> Parsed:
    """Rows may differ in their keys, so the columns are those seen until all named ones are."""
    records = _json_records(lines, options.text_column, source)
    wanted = [options.text_column, options.pair_column, options.label_column]
    head: list[Record] = []
    columns: dict[str, None] = {}
    for cells, error in islice(records, _ROWS_SEARCHED_FOR_COLUMNS):
        head.append((cells, error))
        if error is None:
            columns.update(dict.fromkeys(cells))
            if all(find_column(name, columns) is not None for name in wanted if name):
                break
    if not head:
        columns = dict.fromkeys(name for name in wanted if name)
    elif all(error for _, error in head):
        raise InputError(f"{source} is not JSON Lines, one object a line: {head[0][1]}")
    return Parsed(list(columns), chain(head, records))


def _json_records(lines: Iterable[str], text_column: str, source: str) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        if type(line) is LongLine:
            yield {text_column: str(line)}, too_long(number)
            continue
        if number == 1 and line.strip() in ("[", "{"):
            raise InputError(f"{source} is one JSON document; it must have one object a line")
        value = _json_object(line)
        if isinstance(value, dict):
            yield value, None
        else:
            yield {text_column: line.rstrip("\r\n")}, f"line {number} {value}"


def _json_object(line: str) -> dict[str, Any] | str:
    """The object on a line, or what is wrong with the line."""
    try:
        value = json.loads(line)
    except RecursionError:
        return _TOO_DEEP
    except ValueError as error:
        return f"is not valid JSON ({getattr(error, 'msg', 'a number is too long')})"
    if not isinstance(value, dict):
        return "is not a JSON object"
    if line.count("[") + line.count("{") > MAX_NESTING and _is_too_deep(value):
        return _TOO_DEEP
    return value


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        children = (item.values() if isinstance(item, dict) else item for item in level)
        level = [child for child in chain.from_iterable(children) if isinstance(child, dict | list)]
    return bool(level)
