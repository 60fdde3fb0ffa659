"""From whatever container the user has to a list of texts."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from fgws_detect.errors import InputError

Text = str | tuple[str, str]
"""One text, or a sentence pair."""

MAX_CHARACTERS = 2_000_000
"""The longest row that is scored, both sides of a pair together."""

FEWEST_TEXTS = 3
"""A term is stored only if this many distinct texts have it, as a rarer one could give a message away."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_NEVER_TEXT = {"label", "labels", "target", "class", "y", "id", "idx", "index"}


class FrameText(str):
    """The text of a frame's row. It carries the row's other cells, for a model that reads them too.

    Two of these are equal, and share a place in a dictionary, only if their cells are equal as well. A plain
    string is compared by its characters, but never finds one in a dictionary.

    Parameters
    ----------
    text : str
    column : str
        The name of the text's column.
    cells : mapping
        The other cells, by column name.

    Examples
    --------
    >>> row = FrameText("Win a prize", "body", {"links": 3})
    >>> row == "Win a prize", row == FrameText("Win a prize", "body", {"links": 0})
    (True, False)
    """

    column: str
    cells: Mapping[str, Any]
    _key: str

    def __new__(cls, text: str, column: str, cells: Mapping[str, Any]) -> Self:
        self = super().__new__(cls, text)
        # Cells are compared by their repr, since one may be a list, which has no hash, or NaN, which equals nothing.
        self.column, self.cells, self._key = column, cells, repr(cells)
        return self

    def __eq__(self, other: object) -> bool:
        if isinstance(other, FrameText) and self._key != other._key:
            return False
        return str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return str.__hash__(self) ^ hash(self._key)

    def __repr__(self) -> str:
        return f"FrameText({str(self)!r}, {self.column!r}, {self._key})"

    def __reduce__(self) -> tuple[Any, ...]:
        return FrameText, (str(self), self.column, self.cells)


def with_text(row: Text, text: str) -> str:
    """`text` in the place of `row`: with the row's other cells, if it has any."""
    return FrameText(text, row.column, row.cells) if isinstance(row, FrameText) else text


def fields(text: Text) -> tuple[str, ...]:
    """The one or two strings of a text."""
    return (text,) if isinstance(text, str) else text


def characters_in(text: Any) -> int:
    """The length of a text, or of both sides of a pair together; 0 for a cell that is neither."""
    if isinstance(text, str):
        return len(text)
    return sum(map(characters_in, text)) if isinstance(text, tuple) else 0


def lengths_of(texts: Sequence[Any]) -> list[int]:
    """`characters_in` for each text, and quicker."""
    return list(map(len if set(map(type, texts)) == {str} else characters_in, texts))


def encodable(text: str) -> str:
    """`text` with lone surrogates replaced, offsets unchanged. JSON can hold them; Rust tokenizers cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def as_rows(X: Any, text_column: str | None = None) -> list[Any]:
    """The rows of a list, array, Series or frame, unchecked.

    Two columns of text make a pair. A frame with one column of text among others gives a `FrameText` for each row;
    `text_column` names that column where the frame leaves it open.
    """
    if isinstance(X, str | bytes | Mapping) or not isinstance(X, Iterable):
        raise InputError(f"expected a list, array, Series or frame of texts, not one {type(X).__name__}")
    if len(getattr(X, "columns", ())) > 1 and (rows := _frame_texts(X, text_column)) is not None:
        return rows
    if hasattr(X, "to_numpy"):
        X = X.to_numpy()
    rows = X.tolist() if hasattr(X, "tolist") else X
    return [_unwrap(row) if isinstance(row, list | tuple) else row for row in rows]


def _frame_texts(frame: Any, text_column: str | None) -> list[Any] | None:
    """None for a frame that has no one column of text."""
    if len(set(frame.columns)) < len(frame.columns):
        return None
    columns = {name: frame[name].to_list() for name in frame.columns}
    if text_column is None:
        named = [name for name in columns if str(name).casefold() not in _NEVER_TEXT]
        texts = [name for name in named if _may_be_text(columns[name])]
        if len(columns) > 2 and "text" in texts:
            texts = ["text"]
        if len(texts) != 1:
            return None
        if named == texts:
            return list(columns[texts[0]])
        text_column = texts[0]
    elif text_column not in columns:
        raise InputError(f"the frame has no column {text_column!r}, which holds the model's text")
    return [
        FrameText(text, text_column, dict(zip(columns, cells, strict=True)))
        if isinstance(text, str)
        else text
        for text, *cells in zip(columns.pop(text_column), *columns.values(), strict=True)
    ]


def _may_be_text(cells: list[Any]) -> bool:
    return any(isinstance(cell, str) for cell in cells) or all(map(is_null, cells))


def _unwrap(cells: list[Any] | tuple[Any, ...]) -> Any:
    return cells[0] if len(cells) == 1 else tuple(cells)


def row_problem(row: Any) -> str | None:
    """Why a row is not a text, or None if it is one."""
    sides = row if isinstance(row, tuple) else (row,)
    if isinstance(row, tuple) and len(row) != 2:
        return (
            f"expected a text or a pair of texts, not {len(row)} values; in a frame, call its column 'text'"
        )
    length = 0
    for side in sides:
        if not isinstance(side, str):
            return "the text is missing" if is_null(side) else f"expected text, not {type(side).__name__}"
        length += len(side)
    if length > MAX_CHARACTERS:
        return f"the text has {length:,} characters; the limit is {MAX_CHARACTERS:,}"
    return None


def is_null(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and cell != cell) or type(cell).__name__ == "NAType"


def as_texts(X: Any, text_column: str | None = None) -> list[Text]:
    """As `as_rows`, but the rows must all be texts or pairs."""
    rows = as_rows(X, text_column)
    if set(map(type, rows)) == {str} and max(map(len, rows)) <= MAX_CHARACTERS:
        return rows
    for index, row in enumerate(rows):
        if problem := row_problem(row):
            raise InputError(f"row {index}: {problem}")
    return rows
