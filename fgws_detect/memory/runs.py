"""Judging rows in order against those before them, in one process."""

from collections.abc import Sequence

import numpy as np

from fgws_detect.arrays import Floats, Indices

from . import search, times
from .comparing import LINK, compare
from .fingerprints import ENTRY, Fingerprints
from .segments import Segment, merged_tail, starts_of, thinned
from .settling import Rule, settle

NO_TIME = np.iinfo(np.int64).min
_ROWS_AT_ONCE = 4096


def stamp(entries: np.ndarray, *, keep: int, now: int, started: int) -> None:
    """Give new rows their times. `started` is when their run did."""
    entries["time"][entries["time"] == NO_TIME] = now
    entries["until"], entries["group_began"] = entries["time"] + keep, started


def links_of(rows: Fingerprints, first: int, segments: Sequence[Segment]) -> np.ndarray:
    """Between `rows`, the first of which has the position `first`, and the rows of `segments` before each."""
    probes = search.probes_of(rows, first, search.first_recent(rows.entries, segments))
    new, old = search.candidates(search.holders(*probes, search.indexes_of(segments)))
    return compare(rows, first, new, old, *search.rows_at(segments, old)) if len(new) else np.zeros(0, LINK)


def repeats(entries: np.ndarray, earlier: Sequence[Segment]) -> tuple[Indices, np.ndarray]:
    """For each row the first that it repeats, and whether it is new. A remembered one gets its stored entry."""
    firsts, (known, positions) = search.first_of_repeats(entries), search.remembered(entries, earlier)
    is_new = firsts == np.arange(len(entries))
    is_new[known] = False
    if len(known):
        entries[known] = search.rows_at(earlier, positions)[0]
    return firsts, is_new


def last_serial(segments: Sequence[Segment]) -> int:
    return int(segments[-1].entries["serial"][-1]) if segments else 0


class Run:
    """Sees the `stored` segments as they were when it began. Its own rows wait in `added` until it has succeeded."""

    def __init__(self, stored: list[Segment], *, keep: int, most_rows: int) -> None:
        self.stored, self.added, self.started = stored, list[Segment](), times.now()
        self._keep, self._most_rows = keep, most_rows

    def judge(self, rows: Fingerprints, rule: Rule) -> np.ndarray:
        """The entry of each row, or of the one that it repeats. Rows are taken in the order of their times."""
        stamp(rows.entries, keep=self._keep, now=times.now(), started=self.started)
        order, entries = rows.entries["time"].argsort(kind="stable"), np.empty(len(rows), ENTRY)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            own = order[start : start + _ROWS_AT_ONCE]
            entries[own] = self._judge(rows, own, rule)
        return entries

    def _judge(self, rows: Fingerprints, own: Indices, rule: Rule) -> np.ndarray:
        earlier, entries = [*self.stored, *self.added], rows.entries[own]
        firsts, is_new = repeats(entries, earlier)
        if is_new.any():
            new, first = rows.take(own[is_new]), int(starts_of(earlier)[-1])
            segment = Segment.of(new)
            settle(new.entries, links_of(new, first, [*earlier, segment]), first, last_serial(earlier), rule)
            entries[is_new] = new.entries
            self.add(segment)
        return entries[firsts]

    def add(self, segment: Segment) -> None:
        self.added.append(segment)
        if sum(map(len, self.added)) > self._most_rows:
            whole = Segment.merge(self.added).without_expired(min(segment.latest, times.now()))
            self.added = [thinned(whole, self._most_rows)]
        else:
            count = merged_tail(self.added)
            self.added[-count:] = [Segment.merge(self.added[-count:])]


def best_scores(rows: Fingerprints, earlier: Fingerprints) -> Floats:
    """Each row's highest score as a retry of one of the `earlier` rows that has another text."""
    links, scores = links_of(rows, len(earlier), [Segment.of(earlier)]), np.zeros(len(rows))
    np.maximum.at(scores, links["new"] - len(earlier), links["retry"] * np.isfinite(links["likeness"]))
    return scores
