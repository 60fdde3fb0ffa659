"""Excel workbooks, in and out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter

from fgws_detect.errors import InputError
from fgws_detect.files import columns

from .cells import as_text
from .records import Cells, Parsed, ReadOptions, Record

MAX_ROWS = 1_048_575
MAX_CELL_CHARACTERS = 32_767
# A workbook spells what XML cannot hold as _xHHHH_, and so also the underscore of a text that looks like that.
_TO_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
# openpyxl has already undone the underscores of most files, so any other _xHHHH_ is the user's own.
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F|D[89A-F][0-9A-F]{2}|FFF[EF])_", re.IGNORECASE)
_EXACT_NUMBERS = 10**15


def parse_workbook(stream: IO[bytes], options: ReadOptions, *, source: str) -> Parsed:
    book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if options.sheet is not None:
        sheets = [sheet for sheet in book.worksheets if sheet.title == options.sheet]
        if not sheets:
            raise InputError(f"{source} has no sheet {options.sheet!r}, only {book.sheetnames}")
    tables, seen = {}, list[str]()
    for sheet in sheets:
        rows = _values(sheet)
        head = list(islice(rows, columns.HEADER_SEARCH_ROWS))
        index = columns.find_header(head, options.text_column)
        if index is None:
            seen = max(seen, columns.likely_header(head), key=len)
        else:
            tables[sheet.title] = head[index], chain(head[index + 1 :], rows)
    if not tables:
        raise columns.missing_column(options.text_column, seen, source=source, option="--text-column")
    if len(tables) > 1:
        raise InputError(f"{source} has texts in sheets {list(tables)}; choose one with --sheet")
    ((header, body),) = tables.values()
    places = [place for place, name in enumerate(header) if columns.filled([name])]
    names = columns.distinct([header[place] for place in places])
    return Parsed(names, _records(body, dict(zip(places, names, strict=True))))


def _values(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # Some programs record a size that leaves rows out.
    for row in sheet.iter_rows():
        yield [_value(cell) for cell in row]


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # an identifier, shown with its zeros
    return value


def _records(rows: Iterable[Sequence[Any]], names: dict[int, str]) -> Iterator[Record]:
    for values in rows:
        if not columns.filled(values):
            continue
        cells: Cells = dict.fromkeys(names.values())
        for place, value in enumerate(values):
            if value is not None:
                cells[names.get(place) or f"column {get_column_letter(place + 1)}"] = value
        yield cells, None


def write_workbook(stream: IO[bytes], names: Sequence[str], batches: Iterable[list[Cells]]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    try:
        sheet.append([_cell(sheet, name) for name in names])
        for row in chain.from_iterable(batches):
            sheet.append([_cell(sheet, row.get(name)) for name in names])
    finally:
        book.save(stream)  # Also on failure, since only saving removes openpyxl's temporary file.


def _cell(sheet: Any, value: Any) -> Any:
    if value is None or (isinstance(value, int | float) and abs(value) < _EXACT_NUMBERS):
        return value
    text = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", as_text(value))
    if len(text) > MAX_CELL_CHARACTERS:
        raise InputError(
            f"a cell of {len(text):,} characters does not fit in a workbook, whose limit is "
            f"{MAX_CELL_CHARACTERS:,}; write .csv, .jsonl or .parquet"
        )
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # Text that starts with "=" would become a formula.
    return cell
