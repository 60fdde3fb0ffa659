"""Finding input files, and reading them with the reader that every command uses."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import apache_beam as beam

from fgws_detect.errors import InputError
from fgws_detect.files import ReadOptions, Table
from fgws_detect.files.formats import format_by_extension
from fgws_detect.files.reader import read_table
from fgws_detect.files.records import Cells

from . import storage


@dataclass(frozen=True)
class Inputs:
    """`ignored` are the files in a folder that have no known extension, and files of no bytes."""

    files: list[str]
    ignored: list[str]


def find_inputs(patterns: Sequence[str], options: ReadOptions, *, outside: str | None = None) -> Inputs:
    """Each file once. Of a folder or glob, hidden files, markers such as _SUCCESS and all in `outside` are left."""
    files: dict[str, str] = {}
    ignored = []
    for pattern in map(storage.absolute, patterns):
        found = storage.match(pattern)
        if found != [pattern]:
            in_folder = not found
            found = (
                _visible(storage.walk(pattern), pattern)
                if in_folder
                else _visible(found, _fixed_folder(pattern))
            )
            found = [path for path in found if outside is None or not is_inside(path, outside)]
            unknown = {
                path for path in found if in_folder and not (options.format or format_by_extension(path))
            }
            unusable = unknown | {path for path in found if storage.size(path) == 0}
            ignored += sorted(unusable)
            found = [path for path in found if path not in unusable]
        if not found:
            raise InputError(f"there is no file to read at {pattern}")
        files.update((_resolved(path), path) for path in found)
    return Inputs(list(files.values()), ignored)


def _fixed_folder(pattern: str) -> str:
    return os.path.dirname(re.split(r"[*?[]", pattern)[0])


def _visible(paths: list[str], root: str) -> list[str]:
    """Those with no name below `root` that starts with a dot, an underscore or Excel's ~$."""
    return [
        path
        for path in paths
        if not any(name.startswith((".", "_", "~$")) for name in storage.relative(path, root))
    ]


def _resolved(path: str) -> str:
    return os.path.realpath(path) if storage.is_local(path) else path


def is_inside(path: str, folder: str) -> bool:
    return _resolved(path).startswith(storage.join(_resolved(folder), ""))


@contextmanager
def open_input(path: str, options: ReadOptions) -> Iterator[Table]:
    with storage.read(path) as stream, read_table(stream, path, options) as table:
        yield table


def _rows(path: str, options: ReadOptions) -> Iterator[Cells]:
    with open_input(path, options) as table:
        for row in table:
            if row.error is None:
                yield row.cells
            else:
                yield {table.text_column: None, "fgws_unparsed": {"error": row.error, "cells": row.cells}}


class ReadRows(beam.PTransform):
    """The rows of a file, folder or glob as dicts, read as `fgws detect` reads them, and spread among workers.

    A row that cannot be parsed has a null text, and its content and the reason under `fgws_unparsed`.

    Args:
      path: A file, folder or glob on any Beam file system.
      options: `text_column`, `pair_column`, `encoding`, `format` and `sheet`, as on the command line.
    """

    def __init__(self, path: str | os.PathLike[str], **options: Any) -> None:
        super().__init__()
        self._path, self._options = os.fspath(path), ReadOptions(**options)

    def expand(self, begin: Any) -> Any:
        files = find_inputs([self._path], self._options).files
        return begin | beam.Create(files) | beam.FlatMap(_rows, self._options) | beam.Reshuffle()
