"""A progress bar over a file's rows."""

from collections.abc import Iterator

from fgws_detect.files import Row, Table
from fgws_detect.reporting.columns import BATCH_ROWS

from .terminal import progress


def with_progress(table: Table, verb: str = "scored") -> Iterator[list[Row]]:
    """The table's batches, under a bar of the share read, or a count of rows if its size is unknown."""
    sized = table.fraction_read() is not None
    with progress(f"{'Percent' if sized else 'Rows'} {verb}", 100 if sized else None) as advance:
        shown = 0
        for rows in table.batches(BATCH_ROWS):
            yield rows
            done = int(100 * (table.fraction_read() or 0)) if sized else shown + len(rows)
            advance(done - shown)
            shown = done
