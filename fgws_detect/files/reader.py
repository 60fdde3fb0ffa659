"""Reading a file of any format as a stream of rows."""

import gzip
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any, cast

from fgws_detect.errors import FGWSError, InputError
from fgws_detect.files import formats

from .columns import HEADER_SEARCH_ROWS, find_column, missing_column
from .delimited import find_layout, parse_delimited
from .lines import decode_lines, parse_json_lines, parse_text
from .records import STANDARD_STREAM, Parsed, ReadOptions, Row

_DEFAULTS = ReadOptions()
_BATCH_CHARACTERS = 2_000_000


class Table:
    """An open file. Iterate over it once for its rows.

    ``columns`` are the names known from its start: rows of JSON Lines may bring more.
    ``text_column``, ``pair_column`` and ``label_column`` are spelled as in the file.
    """

    def __init__(
        self, parsed: Parsed, options: ReadOptions, *, path: str, format: str, stream: IO[bytes]
    ) -> None:
        self.path, self.format = path, format
        self.name = _shown(path)
        self.columns, self.types = list(parsed.columns), parsed.types
        self.text_column = self._require(options.text_column, "--text-column")
        self.pair_column = options.pair_column and self._require(options.pair_column, "--pair-column")
        self.label_column = (
            self._require(options.label_column, "--label-column")
            if options.label_column
            else self._optional_label()
        )
        self._parsed, self._stream = parsed, stream
        self._rows_read = 0

    def _require(self, wanted: str, option: str) -> str:
        found = find_column(wanted, self.columns)
        if found is None:
            raise missing_column(wanted, self.columns, source=self.name, option=option)
        return found

    def _optional_label(self) -> str | None:
        found = find_column("label", self.columns)
        return "label" if found is None and self.format == "jsonl" else found

    def __iter__(self) -> Iterator[Row]:
        text, pair, label = self.text_column, self.pair_column, self.label_column
        with _reading(self.name, self.format):
            for cells, error in self._parsed.records:
                self._rows_read += 1
                if error is not None:
                    yield Row(cells, None, None, error)
                    continue
                value = cell(cells, text)
                value = (value, cell(cells, pair)) if pair else value
                yield Row(cells, value, cells.get(label) if label else None)

    def batches(self, size: int) -> Iterator[list[Row]]:
        """Lists of ``size`` rows, or of fewer where the texts are long."""
        batch, characters = [], 0
        for row in self:
            batch.append(row)
            characters += len(text) if type(text := row.cells.get(self.text_column)) is str else 0
            if len(batch) >= size or characters >= _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
        if batch:
            yield batch

    def fraction_read(self) -> float | None:
        """How far the reading has come, for a progress bar; None for a pipe."""
        if self._parsed.row_count is not None:
            return self._rows_read / max(self._parsed.row_count, 1)
        if self.format == "xlsx":
            return None
        try:
            return self._stream.tell() / os.fstat(self._stream.fileno()).st_size
        except (OSError, ZeroDivisionError):
            return None


def cell(cells: Mapping[str, Any], column: str) -> Any:
    """A row's cell in ``column``, however the row spells that name; None if it has no such cell."""
    if column in cells:
        return cells[column]
    try:
        found = find_column(column, cells)
    except InputError:
        return None
    return None if found is None else cells[found]


@contextmanager
def open_table(path: str | os.PathLike[str], options: ReadOptions = _DEFAULTS) -> Iterator[Table]:
    """Open a local file, or standard input for ``-``."""
    path = os.fspath(path)
    with ExitStack() as stack:
        try:
            stream = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(open(path, "rb"))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        yield stack.enter_context(read_table(stream, path, options))


@contextmanager
def read_table(stream: IO[bytes], path: str, options: ReadOptions) -> Iterator[Table]:
    """Read an open binary stream, whose ``path`` gives the format and serves in messages."""
    format = options.format
    if format is None and path != STANDARD_STREAM:
        format = formats.require_format(path, option="--input-format")
    with ExitStack() as stack:
        with _reading(_shown(path), format or "text"):
            data = stream
            if formats.is_gzipped(path):
                data = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream)))
            if format in ("parquet", "xlsx") and (data is not stream or not stream.seekable()):
                copy = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(data, copy)
                data = copy
            format, parsed = _parse(data, format, options, _shown(path))
        yield Table(parsed, options, path=path, format=format, stream=stream)


def _parse(stream: IO[bytes], format: str | None, options: ReadOptions, source: str) -> tuple[str, Parsed]:
    if format == "parquet":
        from .parquet import parse_parquet

        return format, parse_parquet(stream, source=source)
    if format == "xlsx":
        from .workbook import parse_workbook

        return format, parse_workbook(stream, options, source=source)
    lines = decode_lines(stream, source=source, encoding=options.encoding)
    if format is None:
        format, lines = _piped_format(lines, options)
    if format == "jsonl":
        return format, parse_json_lines(lines, options, source=source)
    if format == "txt":
        return format, parse_text(lines, options)
    return format, parse_delimited(lines, options, source=source)


def _piped_format(lines: Iterator[str], options: ReadOptions) -> tuple[str, Iterator[str]]:
    """Standard input has no extension: it is JSON Lines, a table with a header, or plain texts."""
    head = list(islice(lines, HEADER_SEARCH_ROWS))
    names_columns = options.pair_column or options.text_column != _DEFAULTS.text_column
    if "".join(head).lstrip().startswith('{"'):
        format = "jsonl"
    else:
        format = "csv" if names_columns or find_layout(head, options.text_column) else "txt"
    return format, chain(head, lines)


def _shown(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


@contextmanager
def _reading(source: str, format: str) -> Iterator[None]:
    """Turn what gzip, zip, XML and Arrow raise on a damaged file into one line."""
    try:
        yield
    except (FGWSError, ImportError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"cannot read {source} as {format}: {cause}") from error


@dataclass(frozen=True)
class Sample:
    """A file's usable texts, in memory.

    ``labels`` is None when no row has one, and otherwise has None where a row lacks its own.
    ``source_rows`` counts from 0. ``skipped`` is the number of rows without a usable text.
    """

    texts: list[Any]
    labels: list[Any] | None
    source_rows: list[int]
    skipped: int


def read_texts(
    path: str | os.PathLike[str], options: ReadOptions = _DEFAULTS, *, limit: int | None = None
) -> Sample:
    """Read a file's texts or pairs, up to ``limit``, leaving out blank and unreadable rows."""
    texts, labels, source_rows, skipped = list[Any](), [], [], 0
    with open_table(path, options) as table:
        for number, row in enumerate(table):
            if len(texts) == limit:
                break
            sides = row.text if table.pair_column and row.error is None else [row.text]
            if all(isinstance(side, str) and side.strip() for side in sides):
                texts.append(row.text)
                labels.append(_label(row.label))
                source_rows.append(number)
            else:
                skipped += 1
    if not texts and limit != 0:
        raise InputError(f"{table.name} has no text in its column {table.text_column!r}")
    labelled = any(label is not None for label in labels)
    return Sample(texts, labels if labelled else None, source_rows, skipped)


def _label(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip() or None
    return None if isinstance(value, float) and math.isnan(value) else value
