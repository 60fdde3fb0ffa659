"""Writing rows so that a file is either whole or not there."""

import csv
import json
import os
import pickle
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from types import SimpleNamespace
from typing import IO, Any

from fgws_detect.errors import InputError

from . import formats, limits, stores
from .cells import as_json, as_json_pieces, as_text, escape_unseen, inert_text
from .reader import Table
from .records import STANDARD_STREAM, Cells, WriteOptions

_DEFAULTS = WriteOptions()
_CELLS_AT_ONCE, _BYTES_AT_ONCE = 1_000_000, 4_000_000
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)")


class Writer:
    """Takes rows as dicts, for a binary stream.

    A table's header and types depend on all of its rows, as the last one may bring a new key. So
    rows wait in a temporary file until ``finish``, except in the formats that have no header.
    """

    def __init__(
        self,
        stream: IO[bytes],
        format: str,
        *,
        spool: IO[bytes],
        columns: Sequence[str] = (),
        added: Sequence[str] = (),
        line_column: str | None = None,
        exact_csv: bool = False,
        on_terminal: bool | None = None,
    ) -> None:
        if format == "txt" and line_column is None:
            raise InputError("one text a line cannot hold the columns: write .csv or .jsonl")
        self.format = format
        self.types: dict[str, Any] = {}
        """Arrow types for Parquet's columns; the others are inferred."""
        self.rows_written = 0
        self._stream, self._spool, self._spooled = stream, spool, 0
        self._has_large_row = False
        self._columns, self._added = dict.fromkeys([*columns, *added]), added
        self._line_column = line_column or ""
        self._as_text = as_text if exact_csv else inert_text
        self._on_terminal = stream.isatty() if on_terminal is None else on_terminal
        if self._on_terminal and format in ("parquet", "xlsx"):
            raise InputError(f"will not write {format} to a terminal: redirect standard output")

    def write(self, rows: Iterable[Cells]) -> None:
        """Write a batch of rows."""
        batch = list(rows)
        self.rows_written += len(batch)
        if self.format == "jsonl":
            for row in batch:
                self._write_json(row)
        elif self.format == "txt":
            texts = (as_text(row.get(self._line_column)) for row in batch)
            self._emit("".join(re.sub("\r\n?|\n", " ", text) + "\n" for text in texts))
        else:
            self._add_to_spool(batch)

    def _write_json(self, row: Cells) -> None:
        if limits.size_of(row) <= _BYTES_AT_ONCE:
            self._emit(as_json(row) + "\n")
            return
        for piece in chain(as_json_pieces(row, _BYTES_AT_ONCE), "\n"):
            self._emit(piece)

    def _add_to_spool(self, batch: list[Cells]) -> None:
        if self.format == "xlsx":
            from .workbook import MAX_ROWS, fitted

            if self.rows_written > MAX_ROWS:
                raise InputError(f"a workbook holds {MAX_ROWS:,} rows: write .csv or .parquet")
            numbered = enumerate(batch, self.rows_written - len(batch) + 1)
            batch = [fitted(row, number, self._added) for number, row in numbered]
        self._columns |= dict.fromkeys(chain.from_iterable(batch))
        limits.check_width(len(self._columns), source="the output")
        start = self._spool.tell()
        pickle.dump(batch, self._spool, pickle.HIGHEST_PROTOCOL)
        self._has_large_row |= self._spool.tell() - start > limits.BATCH_BYTES + _BYTES_AT_ONCE
        self._spooled += 1

    def _batches(self) -> Iterator[list[Cells]]:
        self._spool.seek(0)
        # Each row gets a cell in every column that any row has.
        step = _CELLS_AT_ONCE // max(len(self._columns), 1)
        for _ in range(self._spooled):
            batch = pickle.load(self._spool)
            yield from (batch[start : start + step] for start in range(0, len(batch), step))

    def _emit(self, text: str) -> None:
        if self._on_terminal:
            text = escape_unseen(_CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text))
        # Half of a surrogate pair has no UTF-8 form. In JSON, its escape reads back as itself.
        self._stream.write(text.encode(errors="backslashreplace"))

    def finish(self) -> None:
        names = list(self._columns)
        if self.format == "parquet":
            from .parquet import write_parquet

            write_parquet(self._stream, names, self.types, self._batches, large_cells=self._has_large_row)
        elif self.format == "xlsx":
            from .workbook import write_workbook

            write_workbook(self._stream, names, chain.from_iterable(self._batches()))
        elif self.format in ("csv", "tsv"):
            self._write_delimited(names)
        self._stream.flush()

    def _write_delimited(self, names: Sequence[str]) -> None:
        delimiter = "," if self.format == "csv" else "\t"
        output = SimpleNamespace(write=self._emit)
        for batch in chain([[{name: name for name in names}]], self._batches()):
            rows = [[self._as_text(row.get(name)) for name in names] for row in batch]
            # In TSV, a lone quoted cell with tabs and line breaks could pass for several rows with stray quotes.
            is_ambiguous = delimiter == "\t" and any(
                "\n" in cell or "\r" in cell for row in rows if "\t" in "".join(row) for cell in row
            )
            quoting: Any = csv.QUOTE_ALL if is_ambiguous else csv.QUOTE_MINIMAL
            csv.writer(output, delimiter=delimiter, quoting=quoting).writerows(rows)


@contextmanager
def open_writer(
    path: str | os.PathLike[str],
    options: WriteOptions = _DEFAULTS,
    *,
    like: Table | None = None,
    columns: Sequence[str] = (),
    line_column: str | None = None,
    whole: bool = False,
) -> Iterator[Writer]:
    """Write a file or object, which appears only if the block succeeds, or standard output for ``-``.

    The columns start with those of the table ``like``, with their types, and then ``columns``.
    That table's rows lose the columns of an earlier run that these outdate.
    ``line_column`` is the one that a file of one text a line holds; without it, that format is
    refused. With ``whole``, standard output too gets nothing unless the block succeeds.
    """
    path = os.fspath(path)
    piped = path == STANDARD_STREAM
    format = options.format or ("jsonl" if piped else formats.require_format(path, option="--output-format"))
    if like:
        like.make_room_for(columns)
    on_disk = not piped and stores.is_local(path) and not stores.is_device(path)
    with ExitStack() as stack:
        stream = stack.enter_context(_output(path, stores.store_of, whole=whole))
        folder = os.path.dirname(stores.resolved(path)) if on_disk else None
        writer = Writer(
            formats.compressing(stream, path, stack),
            format,
            spool=stack.enter_context(tempfile.TemporaryFile(dir=folder)),
            columns=like.columns if like else (),
            added=columns,
            line_column=line_column,
            exact_csv=options.exact_csv,
            on_terminal=(sys.stdout.buffer if piped else stream).isatty(),
        )
        yield writer
        writer.types = (like.types if like else {}) | writer.types
        writer.finish()


@contextmanager
def _output(path: str, store_of: stores.StoreOf, *, whole: bool = False) -> Iterator[IO[bytes]]:
    if path != STANDARD_STREAM:
        with stores.atomic_file(path, store_of=store_of) as stream:
            yield stream
    elif not whole:
        yield sys.stdout.buffer
    else:
        with tempfile.TemporaryFile() as held:
            yield held
            held.seek(0)
            shutil.copyfileobj(held, sys.stdout.buffer)
            sys.stdout.buffer.flush()


@contextmanager
def json_file(
    path: str | None, store_of: stores.StoreOf = stores.store_of
) -> Iterator[Callable[[Any], object]]:
    """Yields a function that writes one JSON value, if there is a path. A bad path fails on entry, before any work."""
    if path is None:
        yield lambda content: None
        return
    with _output(path, store_of) as stream:
        yield lambda content: stream.write(json.dumps(content, indent=1).encode() + b"\n")
