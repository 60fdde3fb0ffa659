"""Models that read a frame: one column is the text, and the others go along unchanged."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from numbers import Number
from typing import Any

import numpy as np

from fgws_detect.errors import InputError, require
from fgws_detect.text import Text
from fgws_detect.text.samples import FEWEST_TEXTS, FrameText


@dataclass
class FrameInput:
    """What a model reads of a frame."""

    text_column: str | None = None
    """None until it is learned from the model or from a row."""
    columns: tuple[str, ...] = ()
    """All that the model is known to read, in its order. Where there are none, it gets every cell of a row."""
    string_columns: Collection[str] = ()
    """Those in which "12" is a name and not a number."""
    example: dict[str, Any] = field(default_factory=dict)
    """The other cells for texts that have no row."""
    is_real_row: bool = False
    """Whether `example` is that of somebody's row, and so must not be saved."""

    @property
    def other_columns(self) -> tuple[str, ...]:
        return tuple(name for name in self.columns or self.example if name != self.text_column)

    def learn(self, text: Text) -> None:
        """Take the text column and the example from this row, unless they are known."""
        if isinstance(text, FrameText) and self.text_column in (None, text.column) and not self.example:
            self.text_column, self.is_real_row = text.column, True
            self.example = {
                name: text.cells[name] for name in self.columns or text.cells if name in text.cells
            }

    def blur(self, texts: Sequence[Text]) -> None:
        """Replace an example that is a real row by typical values of these rows, so that it can be saved."""
        rows = [text.cells for text in dict.fromkeys(texts) if isinstance(text, FrameText)]
        if self.is_real_row and rows:
            self.example = {name: _typical([row.get(name) for row in rows]) for name in self.example}
            self.is_real_row = False

    def probe(self, text: Text) -> Text:
        """`text` with the example's cells."""
        is_bare = isinstance(text, str) and not isinstance(text, FrameText)
        return FrameText(str(text), self.text_column, self.example) if is_bare and self.text_column else text

    def row(self, text: Any, record: Mapping[str, Any]) -> Any:
        """`text` with the cells of a file's record, in which numbers may be spelled out."""
        if not isinstance(text, str):
            return text
        if self.text_column is None:
            raise InputError(
                f"the model reads the columns {', '.join(self.columns)}; "
                "say which is the text with as_model(text_column=...)"
            )
        names = [name for name in self.other_columns or record if name in record and name != self.text_column]
        return FrameText(text, self.text_column, {name: self._parsed(name, record[name]) for name in names})

    def table(self, texts: Sequence[Text]) -> Any:
        """The pandas frame of these rows."""
        pandas = require("pandas", "bench")
        rows = [self._cells(text) for text in texts]
        table = pandas.DataFrame(rows, columns=list(self.columns or rows[0]))
        self.learn(texts[0])
        return table

    def saved_options(self) -> dict[str, Any]:
        cells = {name: _to_json(cell) for name, cell in self.example.items()}
        return {"text_column": self.text_column, "cells": cells or None}

    def configured(self, options: Mapping[str, Any]) -> "FrameInput":
        """A copy with the `text_column` and `cells` that were given to `as_model`."""
        text_column = options.get("text_column", self.text_column)
        if text_column and self.columns and text_column not in self.columns:
            raise InputError(f"the model reads no column {text_column!r}, only {', '.join(self.columns)}")
        cells = {name: _from_json(cell) for name, cell in options.get("cells", {}).items()}
        kept = self.example if text_column == self.text_column else {}
        return FrameInput(
            text_column, self.columns, self.string_columns, cells or kept, self.is_real_row and not cells
        )

    def _cells(self, text: Text) -> dict[str, Any]:
        if isinstance(text, FrameText):
            if self.text_column not in (None, text.column):
                raise InputError(
                    f"the model's text is in the column {self.text_column!r}, not {text.column!r}"
                )
            cells = {text.column: str(text), **text.cells}
        elif isinstance(text, str):
            cells = {self.text_column or "": text}
        elif len(self.columns) == 2:
            cells = dict(zip(self.columns, text, strict=True))
        else:
            raise InputError("the model reads a frame, and not sentence pairs")
        if missing := [name for name in self.columns or self.example if name not in cells]:
            raise InputError(
                f"the model also reads {', '.join(missing)}: give it a frame or file with all its columns"
            )
        return cells

    def _parsed(self, name: str, cell: Any) -> Any:
        example = self.example.get(name)
        if not isinstance(cell, str) or name in self.string_columns or isinstance(example, str):
            return cell
        if cell.casefold() in ("true", "false"):
            return cell.casefold() == "true"
        for parse in (datetime.fromisoformat,) if isinstance(example, date) else (int, float):
            with suppress(ValueError):
                return parse(cell)
        return cell if cell.strip() else math.nan


def _typical(cells: list[Any]) -> Any:
    """The commonest cell if enough rows have it, and otherwise a rough or empty value of the same type."""
    cells = [cell for cell in cells if _to_json(cell) not in (None, {"float": "nan"})] or [None]
    ((spelled, count),) = Counter(map(repr, cells)).most_common(1)
    if count >= FEWEST_TEXTS:
        return next(cell for cell in cells if repr(cell) == spelled)
    if isinstance(cells[0], date):
        midnight = dict.fromkeys(("hour", "minute", "second", "microsecond"), 0)
        return cells[0].replace(month=1, day=1, **(midnight if isinstance(cells[0], datetime) else {}))
    if all(isinstance(cell, Number) for cell in cells):
        return type(cells[0])(float(f"{np.median(list(map(float, cells))):.1g}"))
    return type(cells[0])() if isinstance(cells[0], str | bytes | list | tuple | dict) else None


def _to_json(cell: Any) -> Any:
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, date):
        return {"datetime": cell.isoformat()} if cell == cell else None
    if isinstance(cell, float) and not math.isfinite(cell):
        return {"float": str(cell)}
    if isinstance(cell, list | tuple):
        return list(map(_to_json, cell))
    return cell if isinstance(cell, str | int | float | None) else str(cell)


def _from_json(cell: Any) -> Any:
    match cell:
        case {"datetime": str(spelled)}:
            return datetime.fromisoformat(spelled)
        case {"float": str(spelled)}:
            return float(spelled)
    return cell
