"""`fgws normalize`: undo disguises and misspellings in every row of a file."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fgws_detect.errors import InputError, kind_of
from fgws_detect.files import ReadOptions, Table, WriteOptions, Writer, open_table, open_writer, read_texts
from fgws_detect.reporting.columns import joined

from . import options, paths
from .terminal import say, with_progress

if TYPE_CHECKING:
    from fgws_detect.normalizer import TextNormalizer


@click.command("normalize", cls=paths.Command)
@options.rows_in_and_out
@options.language
@click.option(
    "--train", type=paths.ROWS, metavar="FILE", help="Ordinary texts of yours, to learn your vocabulary from."
)
@click.option(
    "--allow", type=paths.EXISTING, metavar="FILE", help="Words to leave as they are, one a line, in UTF-8."
)
@click.option("--steps", metavar="A,B", help="Run only these steps, such as invisible,lookalikes.")
@options.read_options
@options.write_options
def command(
    *,
    path: str,
    out: str,
    language: str,
    train: str | None,
    allow: str | None,
    steps: str | None,
    reading: ReadOptions,
    writing: WriteOptions,
) -> None:
    """Undo disguises and misspellings in INPUT, and write it with fgws_normalized_text and fgws_edits added.

    INPUT is CSV, TSV, JSON, Parquet, .xlsx or one text a line, compressed or not; - is standard input.
    A .txt output holds just the normalised texts.
    """
    from fgws_detect.normalizer import TextNormalizer
    from fgws_detect.normalizer import output as columns

    chosen = None if steps is None else [step.strip() for step in steps.split(",")]
    normalizer = TextNormalizer(language, steps=chosen, allow=_read_words(Path(allow)) if allow else ())
    same_columns = replace(reading, format=None, sheet=None, has_header=False)
    normalizer.fit(read_texts(train, same_columns).texts if train else [])
    pairs = reading.pair_column is not None
    names, line_column = columns.column_names(pairs=pairs), None if pairs else columns.TEXT
    with (
        open_table(path, reading) as table,
        open_writer(out, writing, like=table, columns=names, line_column=line_column) as writer,
    ):
        if writer.format == "parquet":
            writer.types.update(columns.arrow_types())
        summary = _normalize(normalizer, table, writer)
    for line in summary:
        say(line)


def _read_words(path: Path) -> list[str]:
    try:
        return [word for line in path.read_text(encoding="utf-8-sig").splitlines() if (word := line.strip())]
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def _normalize(normalizer: "TextNormalizer", table: Table, writer: Writer) -> list[str]:
    """Write every row, and return the lines of the summary."""
    from fgws_detect.normalizer.output import EDITS, ERROR, normalized_columns

    changed = failed = 0
    steps: Counter[str] = Counter()
    first_error = None
    for rows in with_progress(table, "normalised"):
        done = list(map(joined, rows, normalized_columns(normalizer, [row.text for row in rows])))
        start = writer.rows_written
        writer.write(done)
        changed += sum(bool(row[EDITS]) for row in done)
        steps.update(edit["step"] for row in done for edit in row[EDITS] or ())
        errors = [f"row {at}: {kind_of(row[ERROR])}" for at, row in enumerate(done, start) if row[ERROR]]
        failed += len(errors)
        first_error = first_error or next(iter(errors), None)
    lines = [f"Changed {changed:,} of {writer.rows_written:,} rows."]
    if steps:
        lines.append("Edits: " + ", ".join(f"{step} {count:,}" for step, count in steps.most_common()) + ".")
    if failed:
        lines.append(f"Rows without a result: {failed:,}; see {ERROR}. The first is {first_error}")
    return lines
