"""Cell values as JSON and as text."""

import base64
import datetime
import json
import math
import re
from collections.abc import Iterator
from typing import Any

import regex

# A formula that already has apostrophes before it gets one more, so that reading can always remove exactly one.
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[=+\-@\uff1d\uff0b\uff0d\uff20])")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")
# Characters that show as nothing, drive a terminal, or end a line for some programs.
_UNSEEN = regex.compile(r"[\x7f-\x9f\u2028\u2029\p{Default_Ignorable_Code_Point}]")


class ArrowCell:
    """A cell that stays in its Arrow array, since Python's own types cannot hold every time and date."""

    __slots__ = ("array", "index", "size")

    def __init__(self, array: Any, index: int, size: int) -> None:
        self.array, self.index, self.size = array, index, size

    def value(self) -> Any:
        from .arrow import python_value

        return python_value(self.array[self.index])[0]


def python_cells(cells: dict[str, Any]) -> dict[str, Any]:
    """A row for code that knows nothing of `ArrowCell`."""
    return {name: cell.value() if type(cell) is ArrowCell else cell for name, cell in cells.items()}


def escape_unseen(text: str) -> str:
    """Invisible characters as JSON's escapes, so that a person sees that they are there."""
    if text.isascii() or not _UNSEEN.search(text):
        return text
    return text.translate({ord(one): json.dumps(one)[1:-1] for one in set(text) if _UNSEEN.match(one)})


def _plain(value: Any) -> Any:
    """A JSON value for the other types that Parquet, workbooks and NumPy hold."""
    if isinstance(value, ArrowCell):
        return _finite(value.value())
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.tolist() if hasattr(value, "tolist") else str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False, default=_plain)


def as_json(value: Any) -> str:
    """Strict JSON on one line, with invisible characters escaped. JSON has no NaN or infinity, so they become null."""
    try:
        text = _ENCODER.encode(value)
    except ValueError:
        text = _ENCODER.encode(_finite(value))
    return escape_unseen(text)


def as_json_pieces(value: Any, size: int) -> Iterator[str]:
    """`as_json` in pieces of about `size` characters, for a value that is too large to be copied often."""
    for piece in _ENCODER.iterencode(_finite(value)):
        for start in range(0, len(piece), size):
            yield escape_unseen(piece[start : start + size])


def _finite(value: Any) -> Any:
    """The value with None for each NaN and infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if hasattr(value, "tolist"):
        return _finite(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_text(value: Any) -> str:
    """A cell for a format that holds only text: nothing for null, JSON for lists and objects."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, list | tuple | dict):
        return "[]" if value == [] else as_json(value)  # Most rows have no suspects.
    return as_text(_plain(value))


def inert_text(value: Any) -> str:
    """`as_text`, with an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + value if isinstance(value, str) and _needs_apostrophe(value) else as_text(value)


def _needs_apostrophe(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text.lstrip("'"))


def is_formula(text: str) -> bool:
    return not text.startswith("'") and _needs_apostrophe(text)


def without_apostrophe(text: str) -> str:
    """A text as it was before `inert_text`."""
    return text[1:] if text.startswith("'") and _needs_apostrophe(text) else text
