"""From whatever container the user has to a list of texts."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from fgws_detect.errors import InputError

Text = str | tuple[str, str]
"""One text, or a sentence pair."""

MAX_CHARACTERS = 2_000_000
"""The longest row that is scored, both sides of a pair together."""

_SURROGATE = re.compile("[\ud800-\udfff]")


def fields(text: Text) -> tuple[str, ...]:
    """The one or two strings of a text."""
    return (text,) if isinstance(text, str) else text


def encodable(text: str) -> str:
    """`text` with lone surrogates replaced, offsets unchanged. JSON can hold them; Rust tokenizers cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def as_rows(X: Any) -> list[Any]:
    """The rows of a list, array, Series or frame, unchecked. Two columns make a pair."""
    if isinstance(X, str | bytes | Mapping) or not isinstance(X, Iterable):
        raise InputError(f"expected a list, array, Series or frame of texts, not one {type(X).__name__}")
    if hasattr(X, "to_numpy"):
        X = X.to_numpy()
    rows = X.tolist() if hasattr(X, "tolist") else X
    return [_unwrap(row) if isinstance(row, list | tuple) else row for row in rows]


def _unwrap(cells: list[Any] | tuple[Any, ...]) -> Any:
    return cells[0] if len(cells) == 1 else tuple(cells)


def row_problem(row: Any) -> str | None:
    """Why a row is not a text, or None if it is one."""
    sides = row if isinstance(row, tuple) else (row,)
    if isinstance(row, tuple) and len(row) != 2:
        return f"expected a text or a pair of texts, not {len(row)} values"
    length = 0
    for side in sides:
        if not isinstance(side, str):
            return "the text is missing" if _is_null(side) else f"expected text, not {type(side).__name__}"
        length += len(side)
    if length > MAX_CHARACTERS:
        return f"the text has {length:,} characters; the limit is {MAX_CHARACTERS:,}"
    return None


def _is_null(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and cell != cell) or type(cell).__name__ == "NAType"


def as_texts(X: Any) -> list[Text]:
    """The rows of `X`, which must all be texts or pairs."""
    rows = as_rows(X)
    for index, row in enumerate(rows):
        if problem := row_problem(row):
            raise InputError(f"row {index}: {problem}")
    return rows
