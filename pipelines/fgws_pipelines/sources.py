"""Reading files into a pipeline, with the reader that every command uses."""

import os
from collections.abc import Iterator
from itertools import count
from typing import Any

import apache_beam as beam

from fgws_detect.files import ReadOptions
from fgws_detect.files.cells import python_cells
from fgws_detect.files.finding import find_inputs
from fgws_detect.files.reader import open_file
from fgws_detect.files.records import Cells

from .elements import in_order
from .storage import store_of


def _numbered_rows(file: tuple[int, str], options: ReadOptions) -> Iterator[Any]:
    return map(in_order, count(file[0] << 32), _rows(file[1], options))


def _rows(path: str, options: ReadOptions) -> Iterator[Cells]:
    with open_file(path, options, store_of) as table:
        for row in table:
            if row.error is not None:
                yield {table.text_column: None, "fgws_unparsed": {"error": row.error, "cells": row.cells}}
            else:
                yield python_cells(row.cells) if table.types else row.cells


class ReadRows(beam.PTransform):
    r"""The rows of a file, folder or glob as dicts, read as `fgws detect` reads them, and spread among workers.

    Their timestamps are no real times, and only keep their order for a memory.
    A row that cannot be parsed has a null text, and its content and the reason under ``fgws_unparsed``.

    Parameters
    ----------
    path : str or path
        A file, folder or glob on any Beam file system.
    **options
        ``text_column``, ``pair_column``, ``encoding``, ``format`` and ``sheet``, as on the command line.
        With ``has_header=True``, a .txt file is a table.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import apache_beam as beam
    >>> from fgws_pipelines import LocalRunner
    >>> with tempfile.TemporaryDirectory() as folder, beam.Pipeline(LocalRunner(), argv=[]) as pipeline:
    ...     _ = pathlib.Path(folder, "rows.csv").write_text("id;text\n007;A fine film")
    ...     _ = pipeline | ReadRows(folder) | beam.Map(print)
    {'id': '007', 'text': 'A fine film'}
    """

    def __init__(self, path: str | os.PathLike[str], **options: Any) -> None:
        super().__init__()
        self._path, self._options = os.fspath(path), ReadOptions(**options)

    def expand(self, begin: Any) -> Any:
        files = find_inputs([self._path], self._options, store_of=store_of)
        read = beam.FlatMap(_numbered_rows, self._options).with_output_types(Cells)
        return begin | beam.Create(enumerate(files)) | read | beam.Reshuffle()
