"""`fgws detect`: score every row of a file."""

from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

import click

from fgws_detect.detector_source import DetectorSource
from fgws_detect.files import ReadOptions, WriteOptions, open_table, open_writer
from fgws_detect.files.writer import json_file
from fgws_detect.garbage_collection import rare_collections
from fgws_detect.reporting.columns import column_names

from . import options, paths
from .terminal import say, with_progress

if TYPE_CHECKING:
    from fgws_detect.reporting.scoring import Remembering


@click.command("detect", cls=paths.Command)
@options.rows_in_and_out
@options.scoring
@options.remembering
@options.read_options
@options.write_options
def command(
    *,
    path: str,
    out: str,
    source: DetectorSource,
    max_failed: float | None,
    summary_path: str | None,
    remembering: "Remembering | None",
    reading: ReadOptions,
    writing: WriteOptions,
) -> None:
    """Score every row of INPUT, and write it with the fgws_* columns added.

    INPUT is CSV, TSV, JSON, Parquet, .xlsx or one text a line, compressed or not, or a folder or glob of such
    files; - is standard input. It, the detector and the output may be in an object store, as s3://bucket/name.
    """
    from fgws_detect.reporting.scoring import scoring

    names = column_names(
        pairs=reading.pair_column is not None, verdicts=source.guarding is not None, groups=bool(remembering)
    )
    # The memory is the last to be written, so a run that fails leaves it as it was.
    with ExitStack() as last, open_table(path, reading) as table, json_file(summary_path) as report:
        if path == "-" and reading.format is None and table.format == "txt":
            say(f"Standard input has no column {reading.text_column!r}: reading it as one text a line.")
        for keyword, column in remembering.columns.items() if remembering else ():
            table.require(column, "--" + keyword.replace("_", "-"))
        with open_writer(out, writing, like=table, columns=names, whole=max_failed is not None) as writer:
            annotator = source.annotator()
            annotator.check(pairs=table.pair_column is not None, names=table.all_columns)
            if writer.format == "parquet":
                writer.types.update(annotator.arrow_types())
            summary = annotator.new_summary()
            with rare_collections(), closing(with_progress(table, "scored")) as batches:
                for rows in last.enter_context(scoring(annotator, remembering, batches, summary)):
                    writer.write(rows)
            summary.check_failures(max_failed)
        report(summary.as_dict())
    for line in summary.lines():
        say(line)
