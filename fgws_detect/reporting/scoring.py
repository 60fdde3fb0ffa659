"""Scoring the batches of a file or a frame, with a memory or without."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import IO, Any

import numpy as np

from fgws_detect.errors import InputError
from fgws_detect.files.headers import cell
from fgws_detect.files.records import Cells, Row
from fgws_detect.memory import Memory, as_memory
from fgws_detect.memory.arrivals import Arrivals
from fgws_detect.memory.fingerprints import ENTRY, NO_ROWS, Fingerprints
from fgws_detect.memory.runs import Run

from .annotator import Annotator, Unmatched, counted, other_cells, score_rows
from .summary import Summary

_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Remembering:
    """A memory, and the columns that say when each row came and from whom."""

    memory: Memory
    time_column: str | None = None
    sender_column: str | None = None

    @classmethod
    def of(
        cls, memory: Any, *, time_column: str | None = None, sender_column: str | None = None, **settings: Any
    ) -> "Remembering | None":
        """From a user's options. `settings` are those of `Memory`, for one that is given by its path."""
        given = {name: value for name, value in settings.items() if value is not None}
        if isinstance(memory, Memory) and given:
            raise InputError(f"give {' and '.join(given)} to the Memory itself")
        if (opened := as_memory(memory, time_column, sender_column, *given.values())) is None:
            return None
        return cls(Memory(opened.path, **given) if given else opened, time_column, sender_column)

    @property
    def columns(self) -> dict[str, str]:
        """Those that it reads, by the keyword that names each."""
        named = {"time_column": self.time_column, "sender_column": self.sender_column}
        return {option: name for option, name in named.items() if name is not None}

    def alone(
        self, annotator: Annotator, texts: Sequence[Any], cells: Sequence[Cells], key: bytes
    ) -> Unmatched:
        """`cells` are the rows of `texts`, and `key` is the memory's."""
        times, senders = (
            None if name is None else [cell(row, name) for row in cells]
            for name in (self.time_column, self.sender_column)
        )
        return annotator.alone(texts, other_cells(annotator, cells), Arrivals(key, times, senders))

    def scored(
        self, annotator: Annotator, batches: Iterable[Sequence[Row]], summary: Summary, run: Run
    ) -> Iterator[list[Cells]]:
        """Each batch with the columns added. With times, all rows are scored before the first is given."""
        rule, key = annotator.rule(), self.memory._key
        alone = (
            (rows, self.alone(annotator, [row.text for row in rows], [row.cells for row in rows], key))
            for rows in batches
        )
        if self.time_column is None:
            for rows, found in alone:
                yield counted(
                    rows, annotator.matched(found, run.judge(found.fingerprints, rule), run.started), summary
                )
            return
        with tempfile.TemporaryFile() as waiting, tempfile.TemporaryFile() as prints:
            places, times = [], []
            for rows, found in alone:
                places.append(prints.tell())
                times.append(found.fingerprints.entries["time"].copy())
                pickle.dump(found.fingerprints, prints)
                pickle.dump((rows, found._replace(fingerprints=NO_ROWS)), waiting)
            starts = np.cumsum([0, *map(len, times)])
            order = np.concatenate([np.zeros(0, np.int64), *times]).argsort(kind="stable")
            entries = np.empty(len(order), ENTRY)
            for start in range(0, len(order), _ROWS_AT_ONCE):
                own = np.sort(order[start : start + _ROWS_AT_ONCE])
                entries[own] = run.judge(_read(prints, places, starts, own), rule)
            waiting.seek(0)
            for start, end in pairwise(starts):
                rows, found = pickle.load(waiting)
                yield counted(rows, annotator.matched(found, entries[start:end], run.started), summary)


@contextmanager
def scoring(
    annotator: Annotator, remembering: Remembering | None
) -> Iterator[Callable[[Iterable[Sequence[Row]], Summary], Iterator[list[Cells]]]]:
    """A function that adds the columns to batches of rows. A memory gets those rows only if the block succeeds."""
    if remembering is None:
        yield lambda batches, summary: (score_rows(annotator, rows, summary) for rows in batches)
        return
    annotator.rule()  # before a memory is made in vain
    with remembering.memory._run() as run:
        yield lambda batches, summary: remembering.scored(annotator, batches, summary, run)


def _read(prints: IO[bytes], places: list[int], starts: np.ndarray, rows: np.ndarray) -> Fingerprints:
    """Some sorted rows, of batches that lie at `places` and begin with the rows `starts`."""
    batches, parts = starts.searchsorted(rows, side="right") - 1, []
    for batch in np.unique(batches).tolist():
        prints.seek(places[batch])
        parts.append(pickle.load(prints).take(rows[batches == batch] - starts[batch]))
    return Fingerprints.join(parts)
