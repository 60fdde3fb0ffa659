"""Reading a file of any format as a stream of rows."""

import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from fgws_detect.errors import FGWSError, InputError

from . import formats, sizes, stores
from .added import ADDED, outdated_columns
from .columns import HEADER_SEARCH_ROWS, cell, check_width, find_column, missing_column
from .compression import compression_of, decompressed
from .delimited import Layout, find_layout, first_rows, parse_delimited
from .finding import find_inputs
from .json_rows import parse_json
from .lines import decode_lines, parse_text
from .records import STANDARD_STREAM, Cells, Parsed, ReadOptions, Row

_DEFAULTS = ReadOptions()


class Table:
    """An open file, or the files of a folder one after another. Iterate over it once for its rows.

    ``columns`` are the names known from its start: rows of JSON Lines may bring more.
    ``text_column``, ``pair_column`` and ``label_column`` are spelled as in the file.
    ``stored_bytes`` is the size of the files opened so far, and None for a pipe.
    """

    def __init__(
        self,
        parsed: Parsed,
        options: ReadOptions,
        *,
        path: str,
        format: str,
        stream: IO[bytes],
        stored_bytes: int | None,
    ) -> None:
        self.paths, self.format, self.stored_bytes = [path], format, stored_bytes
        self.name = _shown(path)
        check_width(0 if format == "jsonl" else len(parsed.columns), source=self.name)
        self.columns, self.types = list(parsed.columns), dict(parsed.types)
        self._parsed, self._stream, self._options = parsed, stream, options
        self.text_column = self._require(options.text_column, "--text-column")
        self.pair_column = options.pair_column and self._require(options.pair_column, "--pair-column")
        self.label_column = (
            self._require(options.label_column, "--label-column")
            if options.label_column
            else self._optional_label()
        )
        self._rows_read = 0
        self._added: Sequence[str] = ()

    def make_room_for(self, added: Sequence[str]) -> None:
        """From here on, leave out the columns of an earlier run that a run which adds these outdates."""
        self._added = added
        outdated = self._outdated(self.columns)
        self.columns = [name for name in self.columns if name not in outdated]
        self.types = {name: kind for name, kind in self.types.items() if name not in {*outdated, *added}}

    def _outdated(self, names: Collection[str]) -> list[str]:
        return outdated_columns(
            names, self._added, read=(self.text_column, self.pair_column, self.label_column)
        )

    @property
    def all_columns(self) -> list[str] | None:
        """None where later rows may bring more."""
        return None if self.format == "jsonl" else self.columns

    def _require(self, wanted: str, option: str) -> str:
        found = find_column(wanted, self.columns) or find_column(wanted, self._parsed.nested)
        if found is None:
            raise missing_column(
                wanted, [*self.columns, *self._parsed.nested], source=self.name, option=option
            )
        return found

    def _optional_label(self) -> str | None:
        found = find_column("label", self.columns)
        return "label" if found is None and self.format == "jsonl" else found

    def __iter__(self) -> Iterator[Row]:
        yield from self._rows()
        for path in self.paths[1:]:
            with open_file(path, self._options) as table:
                table.make_room_for(self._added)
                self.stored_bytes = (self.stored_bytes or 0) + (table.stored_bytes or 0)
                # A type that the files disagree on is left for the writer to infer.
                self.types = {
                    name: kind for name, kind in self.types.items() if table.types.get(name) == kind
                }
                yield from table

    def _rows(self) -> Iterator[Row]:
        text, pair, label = self.text_column, self.pair_column, self.label_column
        get_label: Any = cell if label in self._parsed.nested else dict.get
        was_scored = self.format in ("csv", "tsv") and "fgws_error" in self._parsed.columns
        with _reading(self.name, self.format):
            for cells, error in self._parsed.records:
                self._rows_read += 1
                if (size := sizes.size_of(cells)) > sizes.MAX_ROW_BYTES:
                    cells, error = sizes.cut_short(cells), sizes.too_large()
                    size = sizes.size_of(cells)
                if error is None:
                    if was_scored and cells["fgws_error"]:
                        _restore_nulls(cells, (text, pair))
                    value = (cell(cells, text), cell(cells, pair)) if pair else cell(cells, text)
                    row = Row(cells, value, get_label(cells, label) if label else None, None, size)
                else:
                    row = Row(cells, None, None, error, size)
                if self._added and not ADDED.isdisjoint(cells):
                    for name in self._outdated(cells):
                        del cells[name]
                yield row

    def batches(self, size: int) -> Iterator[list[Row]]:
        """Lists of ``size`` rows, or of fewer where the rows are large."""
        return sizes.batched(self, size)

    def fraction_read(self) -> float | None:
        """How far the reading has come, for a progress bar; None for a pipe."""
        if len(self.paths) > 1:
            return None
        if self._parsed.row_count is not None:
            return self._rows_read / max(self._parsed.row_count, 1)
        if self.format == "xlsx" or not self.stored_bytes:
            return None
        return self._stream.tell() / self.stored_bytes


def _restore_nulls(cells: Cells, names: Sequence[str | None]) -> None:
    """CSV spells a null like an empty text. In a row that failed when it was last scored, it was a null."""
    cells.update({name: None for name in names if name and cells[name] == ""})


@contextmanager
def open_table(path: str | os.PathLike[str], options: ReadOptions = _DEFAULTS) -> Iterator[Table]:
    """Open a file, a folder or a glob, here or in an object store, or standard input for ``-``."""
    path = os.fspath(path).removeprefix("file://")
    if path == STANDARD_STREAM:
        with read_table(sys.stdin.buffer, path, options) as table:
            yield table
        return
    paths = [path] if stores.store_of(path).is_file(path) else find_inputs([path], options)
    with open_file(paths[0], options) as table:
        table.paths = paths
        yield table


@contextmanager
def open_file(path: str, options: ReadOptions, store_of: stores.StoreOf = stores.store_of) -> Iterator[Table]:
    with store_of(path).read(path) as stream, read_table(stream, path, options) as table:
        yield table


@contextmanager
def read_table(stream: IO[bytes], path: str, options: ReadOptions) -> Iterator[Table]:
    """Read an open binary stream, whose ``path`` gives the format and serves in messages."""
    source, format, stored_bytes = _shown(path), options.format, _size(stream)
    with ExitStack() as stack:
        with _reading(source, "a compressed file"):
            data = _seekable(stream, stack) if compression_of(path) == ".zip" else stream
            data, name = decompressed(data, path, stack)
        if format is None and path != STANDARD_STREAM:
            format = formats.require_format(name, option="--input-format")
        with _reading(source, format or "text"):
            if format in ("parquet", "xlsx"):
                data = _seekable(data, stack) if data is stream else _copied(data, stack)
            format, parsed = _parse(data, format, options, source)
        yield Table(parsed, options, path=path, format=format, stream=stream, stored_bytes=stored_bytes)


def _size(stream: IO[bytes]) -> int | None:
    if not stream.seekable():
        return None
    start, end = stream.tell(), stream.seek(0, os.SEEK_END)
    stream.seek(start)
    return end


def _seekable(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    return stream if stream.seekable() else _copied(stream, stack)


def _copied(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    return copy


def _parse(stream: IO[bytes], format: str | None, options: ReadOptions, source: str) -> tuple[str, Parsed]:
    if format == "parquet":
        from .parquet import parse_parquet

        return format, parse_parquet(stream, source=source)
    if format == "xlsx":
        from .workbook import parse_workbook

        return format, parse_workbook(stream, options, source=source)
    lines = decode_lines(stream, source=source, encoding=options.encoding)
    if options.format is None and format in (None, "txt"):
        head, lines = sizes.looked_ahead(lines, HEADER_SEARCH_ROWS)
        format = _txt_format(head, options, source) if format else _piped_format(head, options)
    if format == "jsonl":
        return format, parse_json(lines, options, source=source)
    if format == "txt":
        return format, parse_text(lines, options)
    return format or "csv", parse_delimited(lines, options, source=source)


def _names_columns(options: ReadOptions) -> bool:
    return bool(options.has_header or options.pair_column or options.text_column != _DEFAULTS.text_column)


def _txt_format(head: list[str], options: ReadOptions, source: str) -> str:
    """A .txt file is one text a line, unless it has a header: Excel saves tables under that extension."""
    layout = find_layout(head, options.text_column)
    if options.has_header or (layout and _names_columns(options)):
        return "tsv"
    if layout and len(layout.header) > 1 and _heads_a_table(layout, head):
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
    layout = find_layout(head, options.text_column)
    return "csv" if _names_columns(options) or (layout and _heads_a_table(layout, head)) else "txt"


def _heads_a_table(layout: Layout, head: list[str]) -> bool:
    """A message such as "Call, text, or write" looks like a header too, but has no rows of as many cells under it."""
    rows = first_rows(head, layout)
    if not rows:
        return not layout.padded
    return 2 * sum(len(row) >= len(layout.header) for row in rows) > len(rows)


def _shown(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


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
