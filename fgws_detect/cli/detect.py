"""`fgws detect`: score every row of a file."""

import click

from fgws_detect.detector_source import DetectorSource
from fgws_detect.files import ReadOptions, Table, WriteOptions, Writer, open_table, open_writer
from fgws_detect.files.writer import json_file
from fgws_detect.garbage_collection import rare_collections
from fgws_detect.reporting.annotator import Annotator, score_rows
from fgws_detect.reporting.columns import column_names
from fgws_detect.reporting.summary import Summary

from . import options, paths
from .terminal import say, with_progress


@click.command("detect", cls=paths.Command)
@options.rows_in_and_out
@options.scoring
@options.read_options
@options.write_options
def command(
    *,
    path: str,
    out: str,
    source: DetectorSource,
    max_failed: float | None,
    summary_path: str | None,
    reading: ReadOptions,
    writing: WriteOptions,
) -> None:
    """Score every row of INPUT, and write it with the fgws_* columns added.

    INPUT is CSV, TSV, JSON, Parquet, .xlsx or one text a line, compressed or not, or a folder or glob of such
    files; - is standard input. It, the detector and the output may be in an object store, as s3://bucket/name.
    """
    names = column_names(pairs=reading.pair_column is not None, verdicts=source.guarding is not None)
    with open_table(path, reading) as table, json_file(summary_path) as report:
        if path == "-" and reading.format is None and table.format == "txt":
            say(f"Standard input has no column {reading.text_column!r}: reading it as one text a line.")
        with open_writer(out, writing, like=table, columns=names, whole=max_failed is not None) as writer:
            summary = _score(source.annotator(), table, writer)
            summary.check_failures(max_failed)
        report(summary.as_dict())
    for line in summary.lines():
        say(line)


@rare_collections()
def _score(annotator: Annotator, table: Table, writer: Writer) -> Summary:
    annotator.check(pairs=table.pair_column is not None, names=table.all_columns)
    if writer.format == "parquet":
        writer.types.update(annotator.arrow_types())
    summary = annotator.new_summary()
    for rows in with_progress(table, "scored"):
        writer.write(score_rows(annotator, rows, summary))
    return summary
