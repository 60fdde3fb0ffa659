"""Messages and progress bars, all on standard error."""

import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

import regex

if TYPE_CHECKING:
    from rich.console import Console

    from fgws_detect.files import Row, Table

_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]+")


def escape(text: str) -> str:
    """Spell out control and invisible characters, so that a user's text cannot drive the terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


@cache
def console() -> "Console":
    """Markup and emoji codes are off: square brackets and colons in a user's text stay as they are."""
    from rich.console import Console

    return Console(stderr=True, markup=False, emoji=False, highlight=False)


def say(message: str) -> None:
    print(escape(message), file=sys.stderr, flush=True)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar while the block runs, on a terminal only. Call what it yields with each number of rows done."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    title = TextColumn("{task.description}", markup=False)
    columns = title, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console(), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.advance(task, done)


def with_progress(table: "Table", verb: str) -> Generator[list["Row"], None, None]:
    """The table's batches, under a bar of the share read, or a count of rows if its size is unknown."""
    sized = table.fraction_read() is not None
    with progress(f"{'Percent' if sized else 'Rows'} {verb}", 100 if sized else None) as advance:
        shown = 0
        for rows in table.batches():
            yield rows
            done = int(100 * (table.fraction_read() or 0)) if sized else shown + len(rows)
            advance(done - shown)
            shown = done
