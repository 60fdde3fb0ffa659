"""`fgws detect`: score every row of a file."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import click

from fgws_detect.errors import InputError
from fgws_detect.files import ReadOptions, Table, WriteOptions, Writer, open_table, open_writer
from fgws_detect.files.writer import atomic_file, refuse_to_overwrite
from fgws_detect.garbage_collection import rare_collections
from fgws_detect.reporting import columns
from fgws_detect.reporting.summary import Summary

from . import options
from .file_options import Command, read_options, write_options
from .row_progress import with_progress
from .terminal import say

if TYPE_CHECKING:
    from fgws_detect.detectors.base import Detector

_DETECTOR_OPTIONS = (
    click.option("--detector", required=True, metavar="DIR", help="A folder saved by `fgws calibrate`."),
    click.option(
        "--model", metavar="M", help=f"The classifier, in place of the recorded one: {options.MODEL_FORMS}."
    ),
    click.option("--trust", is_flag=True, help="Open the folder's model even if that runs code."),
    click.option(
        "--fpr",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        help="The false-alarm rate, in place of the saved one.",
    ),
    options.device,
    options.precision,
    click.option("--summary", "summary_path", metavar="FILE", help="Also write the summary as JSON."),
)


def detector_options(command: Command) -> Command:
    """The options that `detect` and `beam` share."""
    for option in reversed(_DETECTOR_OPTIONS):
        command = option(command)
    return command


@click.command("detect")
@click.argument("path", metavar="INPUT")
@click.option("--out", required=True, metavar="FILE", help="Where to write; - is standard output.")
@detector_options
@read_options
@write_options
def command(
    *,
    path: str,
    out: str,
    detector: str,
    fpr: float | None,
    summary_path: str | None,
    reading: ReadOptions,
    writing: WriteOptions,
    **loading: Any,
) -> None:
    """Score every row of INPUT, and write it with the fgws_* columns added.

    INPUT is CSV, TSV, JSON Lines, Parquet, .xlsx or one text a line, gzipped or not; - is standard input.
    """
    from fgws_detect import load

    names = columns.column_names(pairs=reading.pair_column is not None)
    with open_table(path, reading) as table, summary_file(summary_path, inputs=[path], out=out) as report:
        if path == "-" and reading.format is None and table.format == "txt":
            say(f"Standard input has no column {reading.text_column!r}: reading it as one text a line.")
        with open_writer(out, writing, like=table, columns=names) as writer:
            loaded = load(detector, **loading)
            if fpr is not None:
                loaded.fpr = fpr
            summary = _score(loaded, table, writer)
        report(summary)
    for line in summary.lines():
        say(line)


@contextmanager
def summary_file(
    path: str | None, *, inputs: Sequence[str], out: str, create: Callable[[str], Any] = atomic_file
) -> Iterator[Callable[[Summary], object]]:
    """Yields what writes the summary. The file is opened first, so that a bad path does not cost the run."""
    if path is None:
        yield lambda summary: None
        return
    if os.path.realpath(path) == os.path.realpath(out):
        raise InputError("--summary and --out name the same file")
    refuse_to_overwrite(path, inputs)
    with nullcontext(sys.stdout.buffer) if path == "-" else create(path) as stream:
        yield lambda summary: stream.write(json.dumps(summary.as_dict(), indent=2).encode() + b"\n")


@rare_collections()
def _score(detector: "Detector", table: Table, writer: Writer) -> Summary:
    columns.check_pairing(calibrated_on_pairs=detector.pairs_, pairs=table.pair_column is not None)
    if writer.format == "parquet":
        writer.types.update(columns.arrow_types(detector.model_.classes))
    summary = Summary(detector.false_alarm_rates())
    for rows in with_progress(table):
        found = detector.inspect([columns.cell_text(row.text) for row in rows])
        scored = columns.joined(rows, map(columns.inspection_columns, found))
        writer.write(scored)
        summary.add(scored)
    return summary
