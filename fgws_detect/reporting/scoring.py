"""Scoring the batches of a file or a frame, with a memory or without."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import IO, Any

import numpy as np

from fgws_detect.errors import InputError
from fgws_detect.files.headers import cell
from fgws_detect.files.records import Cells, Row
from fgws_detect.memory import Memory, as_memory
from fgws_detect.memory.arrivals import Arrivals
from fgws_detect.memory.fingerprints import ENTRY, NO_ROWS, Fingerprints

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


@contextmanager
def scoring(
    annotator: Annotator, remembering: Remembering | None, batches: Iterable[Sequence[Row]], summary: Summary
) -> Iterator[Iterator[list[Cells]]]:
    """Yields the batches with the columns added. A memory gets their rows only if the block succeeds."""
    if remembering is None:
        yield (score_rows(annotator, rows, summary) for rows in batches)
        return
    rule = annotator.rule()  # It may refuse the detector, so it comes before the memory is made.
    with remembering.memory._run() as run:
        key, judge = remembering.memory._key, partial(run.judge, rule=rule)
        alone = (
            (rows, remembering.alone(annotator, [row.text for row in rows], [row.cells for row in rows], key))
            for rows in batches
        )
        in_order = ((rows, found, judge(found.fingerprints)) for rows, found in alone)
        judged = in_order if remembering.time_column is None else _by_time(alone, judge)
        yield (
            counted(rows, annotator.matched(found, entries, run.started), summary)
            for rows, found, entries in judged
        )


def _by_time(
    alone: Iterable[tuple[Sequence[Row], Unmatched]], judge: Callable[[Fingerprints], np.ndarray]
) -> Iterator[tuple[Sequence[Row], Unmatched, np.ndarray]]:
    """Each batch with the memory's entries. The batches wait on the disk, so that rows are judged in order of time."""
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
            entries[own] = judge(_read(prints, places, starts, own))
        waiting.seek(0)
        for start, end in pairwise(starts):
            rows, found = pickle.load(waiting)
            yield rows, found, entries[start:end]


def _read(prints: IO[bytes], places: list[int], starts: np.ndarray, rows: np.ndarray) -> Fingerprints:
    """The fingerprints of sorted `rows`. Each batch has its offset in `places`, and its first row in `starts`."""
    batches, parts = starts.searchsorted(rows, side="right") - 1, []
    for batch in np.unique(batches).tolist():
        prints.seek(places[batch])
        parts.append(pickle.load(prints).take(rows[batches == batch] - starts[batch]))
    return Fingerprints.join(parts)
