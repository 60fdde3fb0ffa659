"""JSON: one object a line, or one document that holds the rows."""

import io
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from fgws_detect.errors import InputError

from . import limits
from .headers import find_column, nested_names
from .limits import MAX_COLUMNS, MAX_NESTING, LongLine, put_back, too_long
from .records import Parsed, ReadOptions, Record

_ROWS_SEARCHED_FOR_COLUMNS = 1000
_TOO_DEEP = f"is nested more than {MAX_NESTING} levels deep"


def parse_json(lines: Iterator[str], options: ReadOptions, *, source: str) -> Parsed:
    """Rows may differ in their keys, so the columns are those seen until all named ones are."""
    records = _records(lines, options.text_column, source)
    wanted = [name for name in (options.text_column, options.pair_column, options.label_column) if name]
    head: list[Record] = []
    size = 0
    columns: dict[str, None] = {}
    nested: dict[str, None] = {}
    for cells, error in islice(records, _ROWS_SEARCHED_FOR_COLUMNS):
        head.append((cells, error))
        if error is None:
            columns.update(dict.fromkeys(cells))
            nested.update(dict.fromkeys(islice(nested_names(cells), max(MAX_COLUMNS - len(nested), 0))))
            if all(find_column(name, columns | nested) is not None for name in wanted):
                break
        size += limits.size_of(cells)
        if (size > limits.MAX_ROW_BYTES and len(head) > 1) or len(columns) > MAX_COLUMNS:
            break
    if not head:
        columns = dict.fromkeys(wanted)
    elif all(error for _, error in head):
        raise InputError(f"{source} has no rows of JSON, each an object: {head[0][1]}")
    return Parsed(list(columns), put_back(head, records), nested=list(nested))


def _records(lines: Iterator[str], text_column: str, source: str) -> Iterator[Record]:
    numbered: Iterator[tuple[int, str]] = (
        pair for pair in enumerate(map(_within_limit, lines), 1) if not pair[1].isspace()
    )
    head = list(islice(numbered, 2))
    is_document = bool(head) and _starts_document([line for _, line in head])
    numbered = put_back(head, numbered)
    if is_document:
        items = (json.dumps(row, ensure_ascii=False) for row in _rows_of(_document(numbered, source)))
        return (_record(item, number, text_column, "item") for number, item in enumerate(items, 1))
    return (_record(line, number, text_column, "line") for number, line in numbered)


def _values_in(text: str) -> int:
    """About how many values parsing would make. An object or a list takes the memory of four plain ones."""
    return text.count(",") + 4 * (text.count("{") + text.count("["))


def _within_limit(line: str) -> str:
    may_be_over = 4 * len(line) > limits.MAX_ROW_VALUES  # Most lines are too short to need counting.
    return LongLine(line) if may_be_over and _values_in(line) > limits.MAX_ROW_VALUES else line


def _starts_document(head: list[str]) -> bool:
    """Whether the first two lines are of one JSON document. A lone line is, if it is an array or pandas' table."""
    first = head[0].strip()
    if len(head) == 2:
        is_cut = type(head[0]) is LongLine
        return first == "{" or (first[0] == "[" and not is_cut and _parsed(first)[1] is not None)
    return first[0] == "[" or type(head[0]) is LongLine or _is_by_column(_parsed(first)[0])


def _document(numbered: Iterable[tuple[int, str]], source: str) -> Any:
    text, size, values, previous = io.StringIO(), 0, 0, 1
    for number, line in numbered:
        size, values = size + len(line), values + _values_in(line)
        is_over = max(size, number) > limits.MAX_ROW_CHARACTERS or values > limits.MAX_ROW_VALUES
        if is_over or type(line) is LongLine:
            raise InputError(
                f"{source} is one JSON document of over {limits.MAX_ROW_CHARACTERS:,} characters or "
                f"{limits.MAX_ROW_VALUES:,} values; save it as JSON Lines, one object a line"
            )
        # Blank lines are put back, so that an error names the right line.
        text.write("\n" * (number - previous) + line.rstrip("\r\n"))
        previous = number
    try:
        return json.loads(text.getvalue())
    except (RecursionError, ValueError) as error:
        raise InputError(f"{source} is not valid JSON: {error}") from None


def _is_by_column(value: Any) -> bool:
    """Whether this is ``{column: {row: cell}}``, with the same numbered rows in each column."""
    if not isinstance(value, dict) or not value or not all(type(cells) is dict for cells in value.values()):
        return False
    first, *others = value.values()
    is_numbered = all(key.isdigit() for key in first)
    return all(cells.keys() == first.keys() for cells in others) and (is_numbered or bool(others))


def _rows_of(document: Any) -> list[Any]:
    if _is_by_column(document):
        keys = next(iter(document.values()))
        return [{name: cells[key] for name, cells in document.items()} for key in keys]
    return document if isinstance(document, list) else [document]


def _record(line: str, number: int, text_column: str, unit: str) -> Record:
    """A row that fails has its JSON in the text column."""
    if type(line) is LongLine:
        return {text_column: str(line)}, too_long(number)
    value, problem = _parsed(line)
    if problem is None and not isinstance(value, dict):
        problem = "is not a JSON object"
    elif problem is None and len(value) > MAX_COLUMNS:
        problem = f"has over {MAX_COLUMNS:,} keys"
    elif line.count("[") + line.count("{") > MAX_NESTING:
        problem = _TOO_DEEP if any(islice(limits.levels([value]), MAX_NESTING, None)) else problem
    return ({text_column: line.rstrip("\r\n")}, f"{unit} {number} {problem}") if problem else (value, None)


def _parsed(line: str) -> tuple[Any, str | None]:
    """The value on a line, or what is wrong with the line."""
    try:
        return json.loads(line), None
    except RecursionError:
        return None, _TOO_DEEP
    except ValueError as error:
        return None, f"is not valid JSON ({getattr(error, 'msg', 'a number is too long')})"
