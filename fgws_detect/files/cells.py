"""Cell values as JSON and as text."""

import base64
import datetime
import json
import math
import re
from collections.abc import Callable
from typing import Any

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")


def _plain(value: Any) -> Any:
    """A JSON value for what Parquet, workbooks and NumPy hold besides."""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.tolist() if hasattr(value, "tolist") else str(value)


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False, default=_plain).encode


def as_json(value: Any) -> str:
    """Strict JSON on one line. JSON has no NaN or infinity, so they become null."""
    try:
        text = _encode(value)
    except ValueError:
        text = _encode(_finite(value))
    if text.isascii():
        return text
    # JSON allows these three as they are, but many programs end a line at them.
    return text.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def _finite(value: Any) -> Any:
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
        return as_json(value)
    return as_text(_plain(value))


def as_texts(values: list[Any], *, inert: bool) -> list[str]:
    """A column as text. With `inert`, an apostrophe goes before text that a spreadsheet would run as a formula."""
    if inert:
        values = [
            "'" + value
            if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
            else value
            for value in values
        ]
    return [value if type(value) is str else _QUICK_TEXT.get(type(value), as_text)(value) for value in values]


_QUICK_TEXT: dict[type, Callable[[Any], str]] = {
    int: str,
    float: str,
    list: lambda items: as_json(items) if items else "[]",
}
