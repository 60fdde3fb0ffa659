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
from .limits import LongLine, too_long
from .records import Parsed, ReadOptions, Record

_DELIMITERS = ",;\t|"
# A file of one column has no delimiter, so its commas are text. Decoded text never holds this lone surrogate.
_NO_DELIMITER = "\udfff"
_EXCEL_HINT = re.compile(r"sep=.\s*", re.IGNORECASE)
_LONGEST_HEADER = 2_000_000

_Row = tuple[int, list[str], str | None]
"""The number of a row's first line, its cells, and its error."""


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
    """Each line's cells: as many as a header can have, and one more."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_CHARACTERS))
    starts = ("" if _EXCEL_HINT.fullmatch(line) else line[:_LONGEST_HEADER] for line in lines)
    readers = (csv.reader([start], delimiter=delimiter, skipinitialspace=True) for start in starts)
    return [next(reader)[: limits.MAX_COLUMNS + 1] for reader in readers]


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
    # Our writer puts an apostrophe before each formula, so a bare formula shows that it was told not to.
    has_apostrophes = is_our_output(dialect.header) and not any(map(is_formula, first_cells))
    names = headers.distinct(map(without_apostrophe, dialect.header) if has_apostrophes else dialect.header)
    rows = _rows(islice(lines, dialect.header_line + 1, None), dialect, source)
    spare = _spare_cells(head, dialect, options.text_column)
    return Parsed(names, _records(rows, names, dialect, spare=spare, has_apostrophes=has_apostrophes))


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


def _rows(lines: Iterator[str], dialect: Dialect, source: str) -> Iterator[_Row]:
    """The rows under the header, but for blank ones. The lines that a stray quote swallows are read again."""
    delimiter, width = dialect.delimiter, len(dialect.header)
    strict = csv.reader([], delimiter=delimiter, skipinitialspace=dialect.padded, strict=True).dialect
    swallowed, taken = deque[str](), list[str]()
    feed = _feed(swallowed, lines, taken, delimiter)
    number, read_again, rows_start_empty = dialect.header_line + 2, 0, False
    while True:
        error = None
        taken.clear()
        try:
            # A new reader, since each holds on to four bytes a character of its longest cell.
            values = next(csv.reader(feed, strict))
            if delimiter == "\t" and len(taken) > 1 and _are_unquoted_rows(taken, width, rows_start_empty):
                raise csv.Error  # A quote in one text was closed by a quote in another.
        except StopIteration:
            return
        except csv.Error:
            read_again += len(taken) - 1
            if read_again > 2_000_000 + 10 * number:  # or the time grows quadratically
                raise InputError(f"{source} has too many unclosed quotes (line {number})") from None
            while len(taken) > 1:
                swallowed.appendleft(taken.pop())
            feed = _feed(swallowed, lines, taken, delimiter)  # The last one may have ended.
            values, error = _unquoted(taken[0], number, dialect)
        if values and (width == 1 or error or any(map(str.strip, values))):
            rows_start_empty = rows_start_empty or not values[0]
            yield number, values, error
        number += len(taken)


def _feed(swallowed: deque[str], lines: Iterator[str], taken: list[str], delimiter: str) -> Iterator[str]:
    """Hands lines to the parser, and notes the current row's in `taken`. A row over the limits is a `csv.Error`."""
    while line := swallowed.popleft() if swallowed else next(lines, ""):
        if not taken:
            characters = values = 0
        characters += len(line)
        values += line.count(delimiter) + 2
        is_over = characters > limits.MAX_ROW_CHARACTERS or values > limits.MAX_ROW_VALUES
        taken.append(LongLine(line) if is_over and not taken else line)
        if is_over or type(line) is LongLine:
            raise csv.Error
        yield line


def _are_unquoted_rows(lines: list[str], width: int, rows_start_empty: bool) -> bool:
    """Whether each of these lines is a row of a TSV file without quoting.

    Lines that are empty up to their last cell may instead be the indented lines of a quoted text. They are
    taken so, unless other rows of the file start with an empty cell as well.
    """
    rows = [line.rstrip("\r\n").split("\t", width) for line in lines if not line.isspace()]
    if min(map(len, rows)) == 1 or not len(rows[0]) == len(rows[-1]) == max(map(len, rows)) == width:
        return False
    if any(len(cell) > 1 and cell[0] == cell[-1] == '"' for row in rows for cell in row):
        return False
    is_indented = all(not "".join(row[:-1]).strip() for row in rows[1:])
    return not is_indented or rows_start_empty or not rows[0][0].strip()


def _unquoted(line: str, number: int, dialect: Dialect) -> tuple[list[str], str | None]:
    """A line whose quotes make no sense as quoting. Many TSV files mean them as plain text."""
    values = line.rstrip("\r\n").split(dialect.delimiter)
    if type(line) is LongLine:
        return values, too_long(number)
    if dialect.delimiter in ("\t", _NO_DELIMITER) and len(values) == len(dialect.header):
        return values, None
    return values, f"line {number} has a quote that is not closed or not doubled"


def _records(
    rows: Iterator[_Row], names: Sequence[str], dialect: Dialect, *, spare: int, has_apostrophes: bool
) -> Iterator[Record]:
    """A row with too many cells fails, and keeps the extra ones in its last column."""
    width = len(names)
    for number, values, error in rows:
        if len(values) > width + spare or any(values[width:]):
            error = error or (
                f"line {number} has {len(values)} cells but the header has {width}; "
                f"a cell that holds {dialect.delimiter!r} needs quotes"
            )
            values[width - 1 :] = [dialect.delimiter.join(values[width - 1 :])]
        cells = map(without_apostrophe, values) if has_apostrophes else values
        yield dict(zip(names, chain(cells, repeat(None)), strict=False)), error
