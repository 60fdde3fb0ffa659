"""CSV and TSV as spreadsheets, databases and people write them."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat

from fgws_detect.errors import InputError

from . import headers, limits
from .added import is_our_output
from .cells import is_formula, without_apostrophe
from .lines import LongLine, too_long
from .records import Parsed, ReadOptions, Record

_DELIMITERS = ",;\t|"
# A file of one column has no delimiter, so its commas are text. Decoding never gives this one.
_NO_DELIMITER = "\udfff"
_EXCEL_HINT = re.compile(r"sep=.\s*", re.IGNORECASE)
_LONGEST_HEADER = 2_000_000


@dataclass(frozen=True)
class Dialect:
    """Where a file's header is and how its cells are separated."""

    header_line: int
    header: Sequence[str]
    delimiter: str
    padded: bool
    """Whether a space follows each delimiter."""


def find_dialect(head: Sequence[str], text_column: str) -> Dialect | None:
    """The dialect under which the first lines have a header that names the text column."""
    dialects, head = [], [line[:_LONGEST_HEADER] for line in head]
    for delimiter in _DELIMITERS:
        rows = _split_each(head, delimiter)
        index = headers.find_header(rows, text_column)
        if index is None:
            continue
        alone = len(rows[index]) == 1
        padded = not alone and head[index].count(delimiter) == head[index].count(delimiter + " ")
        header = rows[index] if padded else next(csv.reader([head[index]], delimiter=delimiter))
        dialects.append(Dialect(index, header, _NO_DELIMITER if alone else delimiter, padded))
    return min(dialects, key=lambda found: (found.header_line, -len(found.header)), default=None)


def _split_each(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_CHARACTERS))
    return [[] if _EXCEL_HINT.fullmatch(line) else _split(line, delimiter) for line in lines]


def _split(line: str, delimiter: str) -> list[str]:
    """As much of a line as a header can be, and one cell more."""
    cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True))
    return cells[: limits.MAX_COLUMNS + 1]


def first_rows(head: Sequence[str], dialect: Dialect) -> list[list[str]]:
    """The rows under the header, but for blank ones."""
    lines = (line[:_LONGEST_HEADER] for line in head[dialect.header_line + 1 :])
    rows = csv.reader(lines, delimiter=dialect.delimiter, skipinitialspace=dialect.padded)
    return [row[: 2 * limits.MAX_COLUMNS] for row in rows if any(map(str.strip, row))]


def parse_delimited(lines: Iterator[str], options: ReadOptions, *, source: str) -> Parsed:
    head, lines = limits.looked_ahead(lines, headers.HEADER_SEARCH_ROWS)
    if all(line.isspace() for line in head):
        raise InputError(f"{source} is empty: it has no header row")
    dialect = find_dialect(head, options.text_column)
    if dialect is None:
        guess = max((headers.likely_header(_split_each(head, mark)) for mark in _DELIMITERS), key=len)
        limits.check_width(len(guess), source=source)
        raise headers.missing_column(options.text_column, guess, source=source, option="--text-column")
    limits.check_width(len(dialect.header), source=source)
    if len(head[dialect.header_line]) > _LONGEST_HEADER:
        raise InputError(
            f"the header of {source} is over {_LONGEST_HEADER:,} characters long; shorten its names"
        )
    first_cells = chain(dialect.header, *first_rows(head, dialect))
    has_apostrophes = is_our_output(dialect.header) and not any(map(is_formula, first_cells))
    names = headers.distinct(
        list(map(without_apostrophe, dialect.header)) if has_apostrophes else dialect.header
    )
    body, spare = dialect.header_line + 1, _spare_cells(head, dialect, options.text_column)
    feed = _Feed(islice(lines, body, None), dialect.delimiter, first_number=body + 1, source=source)
    return Parsed(names, _records(feed, dialect, names, spare=spare, has_apostrophes=has_apostrophes))


def _spare_cells(head: Sequence[str], dialect: Dialect, text_column: str) -> int:
    """How many empty cells end every row, as some programs put a separator after the last cell too.

    In any other file, an empty cell too many is a last column that an unquoted separator has pushed out.
    """
    rows, width = first_rows(head, dialect), len(dialect.header)
    if len(head) == headers.HEADER_SEARCH_ROWS:
        del rows[-1:]  # It may go on in the next line.
    names = [name.strip() for name in dialect.header]
    after_text = names.index(headers.find_column(text_column, names) or names[0]) + 1
    # A space after the separator shows a sentence that was split at its comma.
    goes_on = (
        len(row) > after_text and row[after_text].startswith(" ") and row[after_text].strip() for row in rows
    )
    if len(rows) < 2 or all(goes_on):
        return 0
    shortest = min(rows, key=len)
    return 0 if any(shortest[width:]) else max(len(shortest) - width, 0)


class _Feed:
    """Hands lines to the CSV parser, and takes back those that a stray quote swallowed."""

    def __init__(self, lines: Iterator[str], delimiter: str, *, first_number: int, source: str) -> None:
        self.number = first_number
        self._lines, self._delimiter, self._source = lines, delimiter, source
        self._row: list[str] = []
        self._returned: deque[str] = deque()
        self._read_again = self._characters = self._values = 0

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._lines)
        self._characters += len(line)
        self._values += line.count(self._delimiter) + 2
        is_over = self._characters > limits.MAX_ROW_CHARACTERS or self._values > limits.MAX_ROW_VALUES
        self._row.append(LongLine(line) if is_over and not self._row else line)
        if is_over or type(line) is LongLine:
            raise csv.Error
        return line

    def accept(self) -> None:
        self.number += len(self._row)
        self._row.clear()
        self._characters = self._values = 0

    def holds_whole_rows(self, width: int, *, rows_start_empty: bool) -> bool:
        """Whether the current row has several lines, each of them a row of a TSV file without quoting.

        Lines that are empty up to their last cell may instead be the indented lines of a quoted text. They are
        taken so, unless other rows of the file start with an empty cell as well.
        """
        if len(self._row) == 1 or any("\t" not in line for line in self._row if not line.isspace()):
            return False
        rows = [line.rstrip("\r\n").split("\t", width) for line in self._row if not line.isspace()]
        if not len(rows[0]) == len(rows[-1]) == max(map(len, rows)) == width:
            return False
        if any(map(_is_quoted, chain.from_iterable(rows))):
            return False
        is_indented = all(not "".join(row[:-1]).strip() for row in rows[1:])
        return not is_indented or rows_start_empty or not rows[0][0].strip()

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


def _records(
    feed: _Feed, dialect: Dialect, names: Sequence[str], *, spare: int, has_apostrophes: bool
) -> Iterator[Record]:
    delimiter, width, rows_start_empty = dialect.delimiter, len(names), False
    strict = csv.reader([], delimiter=delimiter, skipinitialspace=dialect.padded, strict=True).dialect
    while True:
        error = None
        try:
            # A new reader, since each holds on to four bytes a character of its longest cell.
            values = next(csv.reader(feed, strict))
            if delimiter == "\t" and feed.holds_whole_rows(width, rows_start_empty=rows_start_empty):
                raise csv.Error  # A quote in one text was closed by a quote in another.
        except StopIteration:
            return
        except csv.Error:
            values, error = _unquoted(feed.reject(), feed.number, dialect)
        number = feed.number
        feed.accept()
        if not values or (width > 1 and not error and not any(map(str.strip, values))):
            continue
        if len(values) > width + spare or any(values[width:]):
            error = error or (
                f"line {number} has {len(values)} cells but the header has {width}; "
                f"a cell that holds {delimiter!r} needs quotes"
            )
            values[width - 1 :] = [delimiter.join(values[width - 1 :])]
        rows_start_empty = rows_start_empty or not values[0]
        cells = map(without_apostrophe, values) if has_apostrophes else values
        yield dict(zip(names, chain(cells, repeat(None)), strict=False)), error


def _unquoted(line: str, number: int, dialect: Dialect) -> tuple[list[str], str | None]:
    """A line whose quotes make no sense as quoting. Many TSV files mean them as plain text."""
    values = line.rstrip("\r\n").split(dialect.delimiter)
    if type(line) is LongLine:
        return values, too_long(number)
    if dialect.delimiter in ("\t", _NO_DELIMITER) and len(values) == len(dialect.header):
        return values, None
    return values, f"line {number} has a quote that is not closed or not doubled"
