"""Reading a file of any format as a stream of rows."""

import codecs
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from fgws_detect.errors import FGWSError, InputError

from . import formats, limits, stores
from .added import ADDED, outdated_columns
from .delimited import Dialect, find_dialect, first_rows, parse_delimited
from .finding import find_inputs
from .headers import HEADER_SEARCH_ROWS, cell, find_column, missing_column, text_in
from .json_rows import parse_json
from .limits import LongLine, too_long
from .records import STANDARD_STREAM, Parsed, ReadOptions, Row

_DEFAULTS = ReadOptions()


class Table:
    """An open file, or the files of a folder one after another. Iterate over it once for its rows.

    ``columns`` are the names known from its start: rows of JSON Lines may bring more.
    ``text_column``, ``pair_column`` and ``label_column`` are spelled as in the file.
    ``stored_bytes`` is the size of the files opened so far, and None for a pipe.
    """

    def __init__(self, stream: IO[bytes], path: str, options: ReadOptions, stack: ExitStack) -> None:
        self.paths, self.stored_bytes = [path], _size(stream)
        self.name = "standard input" if path == STANDARD_STREAM else path
        self.format, self._parsed = _open(stream, path, options, stack, source=self.name)
        self.columns, self.types = list(self._parsed.columns), dict(self._parsed.types)
        limits.check_width(len(self.all_columns or ()), source=self.name)
        self.text_column = self.require(options.text_column, "--text-column")
        self.pair_column = self.require(options.pair_column, "--pair-column") if options.pair_column else None
        self.label_column = self._find_label(options.label_column)
        self._stream, self._options, self._rows_read = stream, options, 0
        self._added: Sequence[str] = ()

    def _find_label(self, wanted: str | None) -> str | None:
        if wanted:
            return self.require(wanted, "--label-column")
        may_come_later = self.all_columns is None
        return find_column("label", self.columns) or ("label" if may_come_later else None)

    def make_room_for(self, added: Sequence[str]) -> None:
        """From here on, drop the columns of an earlier run that the columns `added` make out of date."""
        self._added = added
        outdated = self._outdated(self.columns)
        self.columns = [name for name in self.columns if name not in outdated]
        self.types = {name: kind for name, kind in self.types.items() if name not in {*outdated, *added}}

    def _outdated(self, names: Collection[str]) -> list[str]:
        read = self.text_column, self.pair_column, self.label_column
        return outdated_columns(names, self._added, read=read)

    @property
    def all_columns(self) -> list[str] | None:
        """None where later rows may bring more."""
        return None if self.format == "jsonl" else self.columns

    def require(self, wanted: str, option: str) -> str:
        """A column as the file spells it. `option` is the one that named it."""
        found = find_column(wanted, self.columns) or find_column(wanted, self._parsed.nested)
        if found is None:
            names = [*self.columns, *self._parsed.nested]
            raise missing_column(wanted, names, source=self.name, option=option)
        return found

    def __iter__(self) -> Iterator[Row]:
        yield from self._rows()
        for path in self.paths[1:]:
            with open_file(path, self._options) as table:
                table.make_room_for(self._added)
                self.stored_bytes = (self.stored_bytes or 0) + (table.stored_bytes or 0)
                # A type that the files disagree on is left for the writer to infer.
                self.types = {name: own for name, own in self.types.items() if table.types.get(name) == own}
                yield from table

    def _rows(self) -> Iterator[Row]:
        text, pair, label = self.text_column, self.pair_column, self.label_column
        get_label: Any = cell if label in self._parsed.nested else dict.get
        was_scored = self.format in ("csv", "tsv") and "fgws_error" in self._parsed.columns
        with _reading(self.name, self.format):
            for cells, error in self._parsed.records:
                self._rows_read += 1
                if (size := limits.size_of(cells)) > limits.MAX_ROW_BYTES:
                    cells, error = limits.cut_short(cells), limits.too_large()
                    size = limits.size_of(cells)
                if error is None:
                    # CSV spells a null like an empty text. In a row that failed when last scored, it was a null.
                    if was_scored and cells["fgws_error"]:
                        cells |= {name: None for name in (text, pair) if name and cells[name] == ""}
                    own_label = label and get_label(cells, label)
                    row = Row(cells, text_in(cells, text, pair), own_label, None, size)
                else:
                    row = Row(cells, None, None, error, size)
                if self._added and not ADDED.isdisjoint(cells):
                    for name in self._outdated(cells):
                        del cells[name]
                yield row

    def batches(self, size: int = limits.BATCH_ROWS) -> Iterator[list[Row]]:
        """Lists of ``size`` rows, or of fewer where the rows are large."""
        return limits.batched(self, size)

    def fraction_read(self) -> float | None:
        """How far the reading has come, for a progress bar; None for a pipe."""
        if len(self.paths) > 1:
            return None
        if self._parsed.row_count is not None:
            return self._rows_read / max(self._parsed.row_count, 1)
        if self.format == "xlsx" or not self.stored_bytes:
            return None
        return self._stream.tell() / self.stored_bytes


@contextmanager
def open_table(path: str | os.PathLike[str], options: ReadOptions = _DEFAULTS) -> Iterator[Table]:
    """Open a file, a folder or a glob, here or in an object store, or standard input for ``-``."""
    path = os.fspath(path).removeprefix("file://")
    is_one = path == STANDARD_STREAM or stores.store_of(path).is_file(path)
    paths = [path] if is_one else find_inputs([path], options)
    with open_file(paths[0], options) as table:
        table.paths = paths
        yield table


@contextmanager
def open_file(path: str, options: ReadOptions, store_of: stores.StoreOf = stores.store_of) -> Iterator[Table]:
    with ExitStack() as stack:
        piped = path == STANDARD_STREAM
        stream = sys.stdin.buffer if piped else stack.enter_context(store_of(path).read(path))
        yield Table(stream, path, options, stack)


def _open(
    stream: IO[bytes], path: str, options: ReadOptions, stack: ExitStack, *, source: str
) -> tuple[str, Parsed]:
    """The format of a stream, and its rows."""
    with _reading(source, "a compressed file"):
        if formats.compression_of(path) == ".zip" and not stream.seekable():
            stream = _copied(stream, stack)
        data, name = formats.decompressed(stream, path, stack)
    format = options.format
    if format is None and path != STANDARD_STREAM:
        format = formats.require_format(name, option="--input-format")
    with _reading(source, format or "text"):
        if format in ("parquet", "xlsx") and not (data is stream and stream.seekable()):
            data = _copied(data, stack)
        if format == "parquet":
            from .parquet import parse_parquet

            return format, parse_parquet(data, source=source)
        if format == "xlsx":
            from .workbook import parse_workbook

            return format, parse_workbook(data, options, source=source)
        return _parse_lines(_lines(data, options.encoding, stack, source), format, options, source)


def _size(stream: IO[bytes]) -> int | None:
    if not stream.seekable():
        return None
    start, end = stream.tell(), stream.seek(0, os.SEEK_END)
    stream.seek(start)
    return end


def _copied(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    return copy


def _lines(stream: IO[bytes], encoding: str, stack: ExitStack, source: str) -> Iterator[str]:
    """The lines with their ends, without a byte-order mark. One that is over the limits is a `LongLine`."""
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        text = io.TextIOWrapper(stream, encoding=codec, newline="")
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not a known text encoding") from None
    stack.callback(text.detach)  # or it would close standard input
    number = 1
    try:
        while line := text.readline(limits.MAX_ROW_CHARACTERS):
            is_cut = len(line) == limits.MAX_ROW_CHARACTERS and line[-1] not in "\r\n"
            if is_cut or line.__sizeof__() > limits.MAX_LINE_BYTES:
                line = LongLine(line)
            while is_cut and (rest := text.readline(1 << 20)):
                is_cut = rest[-1] not in "\r\n"
            yield line
            number += 1
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object.count(b"\n", 0, error.start)
        raise InputError(
            f"{source} is not {encoding} text (line {number}); name its encoding, such as cp1252 or gb18030, "
            "with --encoding. For Excel's Unicode text, pass --encoding utf-16"
        ) from None


def _parse_lines(
    lines: Iterator[str], format: str | None, options: ReadOptions, source: str
) -> tuple[str, Parsed]:
    if options.format is None and format in (None, "txt"):
        head, lines = limits.looked_ahead(lines, HEADER_SEARCH_ROWS)
        format = _txt_format(head, options, source) if format else _piped_format(head, options)
    if format == "jsonl":
        return format, parse_json(lines, options, source=source)
    if format == "txt":
        records = (
            ({options.text_column: line.rstrip("\r\n")}, too_long(number) if type(line) is LongLine else None)
            for number, line in enumerate(lines, 1)
            if not line.isspace()
        )
        return format, Parsed([options.text_column], records)
    return format or "csv", parse_delimited(lines, options, source=source)


def _names_columns(options: ReadOptions) -> bool:
    return bool(options.has_header or options.pair_column or options.text_column != _DEFAULTS.text_column)


def _txt_format(head: list[str], options: ReadOptions, source: str) -> str:
    """A .txt file is one text a line, unless it has a header: Excel saves tables under that extension."""
    dialect = find_dialect(head, options.text_column)
    if options.has_header or (dialect and _names_columns(options)):
        return "tsv"
    if dialect and len(dialect.header) > 1 and _heads_a_table(dialect, head):
        return "tsv"
    tabs = [line.strip().count("\t") for line in head if not line.isspace()]
    if len(tabs) > 1 and min(tabs) == max(tabs) > 0:
        raise InputError(
            f"{source} has tabs between its cells, but no column {options.text_column!r}: "
            "name one with --text-column, or pass --input-format txt for one text a line"
        )
    return "txt"


def _piped_format(head: list[str], options: ReadOptions) -> str:
    """Standard input has no extension: it is JSON, a table with a header, or plain texts."""
    if "".join("".join(line[:1000] for line in head)[:1000].split()).startswith(('{"', '[{"')):
        return "jsonl"
    dialect = find_dialect(head, options.text_column)
    return "csv" if _names_columns(options) or (dialect and _heads_a_table(dialect, head)) else "txt"


def _heads_a_table(dialect: Dialect, head: list[str]) -> bool:
    """A message such as "Call, text, or write" looks like a header too, but has no rows of as many cells under it."""
    rows = first_rows(head, dialect)
    if not rows:
        return not dialect.padded
    return 2 * sum(len(row) >= len(dialect.header) for row in rows) > len(rows)


@contextmanager
def _reading(source: str, format: str) -> Iterator[None]:
    """Turn what decompression, XML and Arrow raise on a damaged file into one line."""
    try:
        yield
    except (FGWSError, ImportError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"cannot read {source} as {format}: {cause}") from error
