"""CSV and TSV as spreadsheets, databases and people write them."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from fgws_detect.errors import InputError
from fgws_detect.files import columns

from .lines import LongLine, too_long
from .records import MAX_ROW_CHARACTERS, Parsed, ReadOptions, Record

_DELIMITERS = ",;\t|"
# A file of one column has no delimiter, so its commas are text. Decoding never gives this one.
_NO_DELIMITER = "\udfff"
_EXCEL_HINT = re.compile(r"sep=.\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Where a file's header is and how its cells are separated."""

    header_line: int
    header: Sequence[str]
    delimiter: str
    padded: bool


def find_layout(head: Sequence[str], text_column: str) -> Layout | None:
    """The layout under which the first lines have a header that names the text column."""
    layouts = []
    for delimiter in _DELIMITERS:
        rows = _split_each(head, delimiter)
        index = columns.find_header(rows, text_column)
        if index is None:
            continue
        alone = len(rows[index]) == 1
        padded = not alone and head[index].count(delimiter) == head[index].count(delimiter + " ")
        header = rows[index] if padded else next(csv.reader([head[index]], delimiter=delimiter))
        layouts.append(Layout(index, header, _NO_DELIMITER if alone else delimiter, padded))
    return min(layouts, key=lambda found: (found.header_line, -len(found.header)), default=None)


def _split_each(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    return [
        []
        if _EXCEL_HINT.fullmatch(line)
        else next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        for line in lines
    ]


def parse_delimited(lines: Iterator[str], options: ReadOptions, *, source: str) -> Parsed:
    head = list(islice(lines, columns.HEADER_SEARCH_ROWS))
    if not any(line.strip() for line in head):
        raise InputError(f"{source} is empty: it has no header row")
    layout = find_layout(head, options.text_column)
    if layout is None:
        guesses = (columns.likely_header(_split_each(head, mark)) for mark in _DELIMITERS)
        raise columns.missing_column(
            options.text_column, max(guesses, key=len), source=source, option="--text-column"
        )
    body = layout.header_line + 1
    names = columns.distinct(layout.header)
    feed = _Feed(chain(head[body:], lines), first_number=body + 1, source=source)
    return Parsed(names, _records(feed, layout, names))


class _Feed:
    """Hands lines to the CSV parser, and takes back those that a stray quote swallowed."""

    def __init__(self, lines: Iterator[str], *, first_number: int, source: str) -> None:
        self.number = first_number
        self._lines, self._source = lines, source
        self._row: list[str] = []
        self._returned: deque[str] = deque()
        self._read_again = 0

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._lines)
        self._row.append(line)
        if type(line) is LongLine:
            raise csv.Error
        return line

    def accept(self) -> None:
        self.number += len(self._row)
        self._row.clear()

    def holds_whole_rows(self, width: int) -> bool:
        """Whether the current row has several lines, each of them a whole row of a TSV file without quoting."""
        if len(self._row) == 1:
            return False
        rows = [line.rstrip("\r\n").split("\t") for line in self._row if not line.isspace()]
        return all(len(row) == width and row[0].strip() and not any(map(_is_quoted, row)) for row in rows)

    def reject(self) -> str:
        """Give up on the current row's first line, and read the others again as rows."""
        first, *others = self._row
        self._read_again += len(others)
        if self._read_again > 2_000_000 + 10 * self.number:  # or the time grows quadratically
            raise InputError(f"{self._source} has too many unclosed quotes (line {self.number})")
        self._returned.extendleft(reversed(others))
        self._row = [first]
        return first


def _is_quoted(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == '"'


def _records(feed: _Feed, layout: Layout, names: Sequence[str]) -> Iterator[Record]:
    delimiter, width = layout.delimiter, len(names)
    reader = csv.reader(feed, delimiter=delimiter, skipinitialspace=layout.padded, strict=True)
    while True:
        error = None
        try:
            values = next(reader)
            if delimiter == "\t" and feed.holds_whole_rows(width):
                raise csv.Error  # A quote in one text was closed by a quote in another.
        except StopIteration:
            return
        except csv.Error:
            values, error = _unquoted(feed.reject(), feed.number, layout)
        if len(values) > width and any(values[width:]):
            error = error or (
                f"line {feed.number} has {len(values)} cells but the header has {width}; "
                f"a cell that holds {delimiter!r} needs quotes"
            )
            values[width - 1 :] = [delimiter.join(values[width - 1 :])]
        feed.accept()
        if values and (width == 1 or values[0].strip() or "".join(values).strip()):
            padding = [None] * (width - len(values))
            yield dict(zip(names, chain(values, padding), strict=False)), error


def _unquoted(line: str, number: int, layout: Layout) -> tuple[list[str], str | None]:
    """A line whose quotes make no sense as quoting. Many TSV files mean them as plain text."""
    values = line.rstrip("\r\n").split(layout.delimiter)
    if type(line) is LongLine:
        return values, too_long(number)
    if layout.delimiter in ("\t", _NO_DELIMITER) and len(values) == len(layout.header):
        return values, None
    return values, f"line {number} has a quote that is not closed or not doubled"
