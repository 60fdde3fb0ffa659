"""The options and rows that the readers and writers share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

STANDARD_STREAM = "-"

Cells = dict[str, Any]
Record = tuple[Cells, str | None]
"""A row's cells, and why they could not be read as they should."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. With no ``label_column``, one called ``label`` is used if it is there.

    ``has_header`` says that a .txt file is a table, and not one text a line.
    """

    text_column: str = "text"
    pair_column: str | None = None
    label_column: str | None = None
    encoding: str = "utf-8"
    format: str | None = None
    sheet: str | None = None
    has_header: bool = False


@dataclass(frozen=True, kw_only=True)
class WriteOptions:
    """How to write a file. ``exact_csv`` leaves out the guard against spreadsheet formulas."""

    format: str | None = None
    exact_csv: bool = False


class Row(NamedTuple):
    """One input row.

    ``text`` is the text cell as it stands, which may be null or no string, or a 2-tuple of cells
    for a pair. A row that could not be parsed has an ``error``, no ``text``, and what there was of
    it in ``cells``. ``size`` is about the bytes that the cells take.
    """

    cells: Cells
    text: Any
    label: Any = None
    error: str | None = None
    size: int = 0


@dataclass(frozen=True)
class Parsed:
    """What the parser of a format gives: column names, rows, and Arrow types where it has them.

    ``nested`` are the dotted names of fields inside the columns.
    """

    columns: Sequence[str]
    records: Iterator[Record]
    types: Mapping[str, Any] = field(default_factory=dict)
    row_count: int | None = None
    nested: Sequence[str] = ()
