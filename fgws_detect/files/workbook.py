"""Excel workbooks, in and out."""

import re
import zipfile
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter

from fgws_detect.errors import InputError

from . import headers, limits
from .added import ADDED
from .cells import as_json, as_text
from .formats import check_member
from .records import Cells, Parsed, ReadOptions, Record

MAX_ROWS = 1_048_575
MAX_CELL_CHARACTERS = 32_767
# A workbook spells what XML cannot hold as _xHHHH_, and so also the underscore of a text that looks like that.
_TO_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
# openpyxl has already undone the underscores of most files, so any other _xHHHH_ is the user's own.
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F|D[89A-F][0-9A-F]{2}|FFF[EF])_", re.IGNORECASE)
_EXACT_NUMBERS = 10**15
_ROW_OR_STRING = re.compile(rb"<(?:\w+:)?(row|si)[\s/>]")
_STRING_BYTES = 150
"""What a shared string takes besides its characters."""


def parse_workbook(stream: IO[bytes], options: ReadOptions, *, source: str) -> Parsed:
    book = _open_workbook(stream, source)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if options.sheet is not None:
        sheets = [sheet for sheet in book.worksheets if sheet.title == options.sheet]
        if not sheets:
            raise InputError(f"{source} has no sheet {options.sheet!r}, only {book.sheetnames}")
    titles, seen = [], list[str]()
    for sheet in sheets:
        head, rows = limits.looked_ahead(_values(sheet), headers.HEADER_SEARCH_ROWS)
        index = headers.find_header(head, options.text_column)
        if index is None:
            seen = max(seen, headers.likely_header(head), key=len)
        else:
            titles.append(sheet.title)
            header, body = head[index], islice(rows, index + 1, None)
    if not titles:
        raise headers.missing_column(options.text_column, seen, source=source, option="--text-column")
    if len(titles) > 1:
        raise InputError(f"{source} has texts in sheets {titles}; choose one with --sheet")
    places = [place for place, name in enumerate(header) if headers.filled([name])]
    names = headers.distinct([header[place] for place in places])
    return Parsed(names, _records(body, dict(zip(places, names, strict=True))))


def _open_workbook(stream: IO[bytes], source: str) -> Any:
    reader: Any = ExcelReader(stream, read_only=True, data_only=True, keep_links=False)
    reader.archive = _CheckedParts(stream, source)
    try:
        reader.read()
    except ValueError as error:  # openpyxl wraps every ValueError, and so ours too, in one of its own.
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        raise
    return reader.wb


class _CheckedParts(zipfile.ZipFile):
    """Measures each part before openpyxl reads it.

    openpyxl holds a sheet's rows one at a time, but all the shared strings at once, and any other part whole.
    """

    def __init__(self, stream: IO[bytes], source: str) -> None:
        super().__init__(stream)
        self._source, self._checked = source, set[str]()

    def open(self, name: Any, *args: Any, **options: Any) -> IO[bytes]:
        if name not in self._checked:
            check_member(member := self.getinfo(name), source=self._source)
            with super().open(member) as part:
                self._check(part, member)
            self._checked.add(name)
        return super().open(name, *args, **options)

    def _check(self, part: IO[bytes], member: zipfile.ZipInfo) -> None:
        size = tags = strings = 0
        while block := part.read(1 << 16):
            records = _ROW_OR_STRING.findall(block)
            size, tags = (0, 0) if records else (size + len(block), tags + block.count(b"<"))
            if size > limits.MAX_ROW_CHARACTERS or tags > limits.MAX_XML_TAGS:
                raise InputError(
                    f"{self._source} has a row, a text or a part ({member.filename}) of over "
                    f"{limits.MAX_ROW_CHARACTERS:,} bytes or {limits.MAX_XML_TAGS:,} XML tags; save the sheet as CSV"
                )
            if strings := strings + records.count(b"si"):
                limits.check_unpacking(
                    member.file_size + strings * _STRING_BYTES,
                    member.compress_size,
                    what=f"the texts of {self._source}",
                    remedy="save the sheet as CSV",
                )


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
        if not headers.filled(values):
            continue
        cells: Cells = dict.fromkeys(names.values())
        for place, value in enumerate(values):
            if value is not None:
                cells[names.get(place) or f"column {get_column_letter(place + 1)}"] = value
        yield cells, None


def fitted(row: Cells, number: int, added: Collection[str]) -> Cells:
    """A row with the cells that we added shortened to fit a workbook. The user's own are never cut."""
    shortened = {}
    for name, value in row.items():
        if value is None or isinstance(value, int | float) or _fits(as_text(value)):
            continue
        if isinstance(value, list) and (name in added or name in ADDED):
            shortened[name] = _most_that_fits(value, lambda kept, left: as_json([*kept, {"left_out": left}]))
        elif name in ADDED:
            shortened[name] = _most_that_fits(as_text(value), lambda kept, _: kept + "…")
        else:
            raise InputError(
                f"row {number:,}, column {name[:40]!r}, is too long for a workbook, whose cells hold "
                f"{MAX_CELL_CHARACTERS:,} characters; write .csv, .jsonl or .parquet"
            )
    if not all(map(_fits, row)):
        raise InputError(
            f"a column's name in row {number:,} is too long for a workbook; write .csv or .jsonl"
        )
    return row | shortened if shortened else row


def _most_that_fits(whole: Any, spelled: Callable[[Any, int], str]) -> str:
    """The longest start of a list or a text that fits, as `spelled` with the count of what is left out."""

    def cell(kept: int) -> str:
        return spelled(whole[:kept], len(whole) - kept)

    counts = range(min(len(whole), MAX_CELL_CHARACTERS))
    return cell(bisect_left(counts, True, key=lambda kept: not _fits(cell(kept))) - 1)


def _fits(text: str) -> bool:
    """Excel counts UTF-16 units, and openpyxl cuts what is longer with its escapes."""
    if len(text) <= MAX_CELL_CHARACTERS // len("_x0000_"):
        return True
    if len(text) > MAX_CELL_CHARACTERS:
        return False
    return len(_escaped(text).encode("utf-16-le")) <= 2 * MAX_CELL_CHARACTERS


def _escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def write_workbook(stream: IO[bytes], names: Sequence[str], rows: Iterable[Cells]) -> None:
    """Write rows that were `fitted`."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    try:
        sheet.append([_cell(sheet, name) for name in names])
        for row in rows:
            sheet.append([_cell(sheet, row.get(name)) for name in names])
    finally:
        book.save(stream)  # Also on failure, since only saving removes openpyxl's temporary file.


def _cell(sheet: Any, value: Any) -> Any:
    if value is None or (isinstance(value, int | float) and abs(value) < _EXACT_NUMBERS):
        return value
    cell = WriteOnlyCell(sheet, _escaped(as_text(value)))
    cell.data_type = "s"  # Text that starts with "=" would become a formula.
    return cell
