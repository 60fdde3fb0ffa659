"""Writing rows so that a file is either whole or not there."""

import csv
import gzip
import io
import json
import os
import pickle
import re
import shutil
import stat
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

from fgws_detect.errors import InputError
from fgws_detect.files import formats

from .cells import as_json, as_text, as_texts
from .reader import Table
from .records import STANDARD_STREAM, Cells, WriteOptions

_DEFAULTS = WriteOptions()
_CONTROLS = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]|\r(?!\n)"
)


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
        types: Mapping[str, Any] | None = None,
        line_column: str | None = None,
        exact_csv: bool = False,
    ) -> None:
        if format == "txt" and line_column is None:
            raise InputError("one text a line cannot hold the columns: write .csv or .jsonl")
        self.format = format
        self.types = dict(types or {})
        """Arrow types for Parquet's columns; the others are inferred."""
        self.rows_written = 0
        self._stream, self._spool, self._spooled = stream, spool, 0
        self._columns = dict.fromkeys(columns)
        self._line_column = line_column or ""
        self._inert = not exact_csv
        self._on_terminal = stream.isatty()
        if self._on_terminal and format in ("parquet", "xlsx"):
            raise InputError(f"will not write {format} to a terminal: redirect standard output")

    def write(self, rows: Iterable[Cells]) -> None:
        """Write a batch of rows."""
        batch = list(rows)
        self.rows_written += len(batch)
        if self.format == "jsonl":
            self._emit("".join([as_json(row) + "\n" for row in batch]))
        elif self.format == "txt":
            texts = (as_text(row.get(self._line_column)) for row in batch)
            self._emit("".join(re.sub("\r\n?|\n", " ", text) + "\n" for text in texts))
        else:
            self._hold(batch)

    def _hold(self, batch: list[Cells]) -> None:
        if self.format == "xlsx":
            from .workbook import MAX_ROWS

            if self.rows_written > MAX_ROWS:
                raise InputError(f"a workbook holds {MAX_ROWS:,} rows: write .csv or .parquet")
        for row in batch:
            if not row.keys() <= self._columns.keys():
                self._columns.update(dict.fromkeys(row))
        pickle.dump(batch, self._spool, pickle.HIGHEST_PROTOCOL)
        self._spooled += 1

    def _held(self) -> Iterator[list[Cells]]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self._spooled))

    def _emit(self, text: str) -> None:
        if self._on_terminal:
            text = _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
        # Half of a surrogate pair has no UTF-8 form. In JSON, its escape reads back as itself.
        self._stream.write(text.encode(errors="backslashreplace"))

    def finish(self) -> None:
        names = list(self._columns)
        if self.format == "parquet":
            from .parquet import write_parquet

            write_parquet(self._stream, names, self.types, self._held)
        elif self.format == "xlsx":
            from .workbook import write_workbook

            write_workbook(self._stream, names, self._held())
        elif self.format in ("csv", "tsv"):
            self._write_delimited(names)
        self._stream.flush()

    def _write_delimited(self, names: Sequence[str]) -> None:
        delimiter = "," if self.format == "csv" else "\t"
        for batch in chain([[{name: name for name in names}]], self._held()):
            columns = (as_texts([row.get(name) for row in batch], inert=self._inert) for name in names)
            csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(zip(*columns, strict=True))
            self._emit(text.getvalue())


@contextmanager
def open_writer(
    path: str | os.PathLike[str],
    options: WriteOptions = _DEFAULTS,
    *,
    like: Table | None = None,
    columns: Sequence[str] = (),
    inputs: Iterable[str | os.PathLike[str]] = (),
    line_column: str | None = None,
) -> Iterator[Writer]:
    """Write a local file, which appears only if the block succeeds, or standard output for ``-``.

    The columns start with those of the table ``like``, with their types, and then ``columns``.
    Neither that table nor any of ``inputs`` may be overwritten. ``line_column`` is the one that
    a file of one text a line holds; without it, that format is refused.
    """
    path = os.fspath(path)
    piped = path == STANDARD_STREAM
    format = options.format or ("jsonl" if piped else formats.require_format(path, option="--output-format"))
    refuse_to_overwrite(path, [*inputs, *([like.path] if like else [])])
    with ExitStack() as stack:
        if piped:
            stream, folder = sys.stdout.buffer, None
        else:
            stream = stack.enter_context(atomic_file(path))
            folder = None if _is_device(Path(path)) else Path(path).resolve().parent
        if formats.is_gzipped(path):
            zipped = gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0)
            stream = cast(IO[bytes], stack.enter_context(zipped))
        types = like.types if like else {}
        writer = Writer(
            stream,
            format,
            spool=stack.enter_context(tempfile.TemporaryFile(dir=folder)),
            columns=[*(like.columns if like else ()), *columns],
            types={name: found for name, found in types.items() if name not in columns},
            line_column=line_column,
            exact_csv=options.exact_csv,
        )
        yield writer
        writer.finish()


@contextmanager
def json_file(path: str, *, inputs: Iterable[str] = ()) -> Iterator[Callable[[Any], object]]:
    """Yields what writes one JSON value. The file is opened first, so that a bad path does not cost a run."""
    refuse_to_overwrite(path, inputs)
    with nullcontext(sys.stdout.buffer) if path == STANDARD_STREAM else atomic_file(path) as stream:
        yield lambda content: stream.write(json.dumps(content, indent=1).encode() + b"\n")


def refuse_to_overwrite(path: str, inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Stop if ``path`` is one of ``inputs``, under any name or through a redirected standard stream."""
    target = _identity(path, sys.stdout)
    if target is not None and any(_identity(source, sys.stdin) == target for source in inputs):
        name = "standard output" if path == STANDARD_STREAM else path
        raise InputError(f"{name} is also an input, and would be overwritten; write elsewhere")


def _identity(path: str | os.PathLike[str], standard: IO[str]) -> tuple[int, int] | None:
    """None for what is no regular file, and so cannot be overwritten."""
    try:
        found = os.fstat(standard.fileno()) if path == STANDARD_STREAM else os.stat(path)
    except OSError:
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file()


@contextmanager
def atomic_file(path: str | os.PathLike[str], *, durable: bool = True) -> Iterator[IO[bytes]]:
    """A stream whose bytes take the place of ``path`` once all are written and, if ``durable``, on the disk."""
    try:
        if _is_device(Path(path)):  # Renaming would replace /dev/null or a named pipe.
            with open(path, "wb") as stream:
                yield stream
        else:
            yield from _replacing(Path(path).resolve(), durable)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)}: {error.strerror or error}") from error


def _replacing(target: Path, durable: bool) -> Iterator[IO[bytes]]:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".fgws-{uuid.uuid4().hex[:12]}.partial")
    try:
        with open(partial, "xb") as stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
