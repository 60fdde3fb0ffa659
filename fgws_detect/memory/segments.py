"""Consecutive rows of a memory, with their index. A segment is never changed: it is merged into a new one."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Indices
from fgws_detect.lexicons.hashing import Hashes

from .fingerprints import DETAIL, FINGERPRINT, LANE, PASSED, Fingerprints, mixed
from .ragged import Ragged, ranks

MOST_ROWS = int(DETAIL)
_SLOTS = 16
_GROWTH, _SMALL, _LARGE = 4, 256, 2**18
_KEPT_WHEN_FULL = 0.9


@dataclass(frozen=True, eq=False)
class Segment:
    entries: np.ndarray
    kept: Ragged
    postings: Hashes
    """Sorted. Each is a fingerprint, the lane of a row that has it, and that row's number."""

    def __len__(self) -> int:
        return len(self.entries)

    @classmethod
    def of(cls, rows: Fingerprints) -> "Segment":
        entries, numbers = rows.entries, np.arange(len(rows))
        (known,) = entries["sender"].nonzero()
        prints = rows.anchors.values, entries["id"], repeat_prints(entries), entries["sender"][known]
        owners = np.concatenate([rows.anchors.owners, numbers, numbers, known])
        holders = lanes(entries) * LANE | numbers.astype(np.uint64)
        return cls(entries, rows.kept, np.sort(np.concatenate(prints) & FINGERPRINT | holders[owners]))

    @classmethod
    def merge(cls, parts: Sequence["Segment"]) -> "Segment":
        if len(parts) == 1:
            return parts[0]
        shifts = starts_of(parts).tolist()
        postings = np.concatenate([part.postings + at for part, at in zip(parts, shifts, strict=False)])
        postings.sort(kind="stable")  # which merges the sorted runs
        entries = np.concatenate([part.entries for part in parts])
        return cls(entries, Ragged.join([part.kept for part in parts]), postings)

    def only(self, is_kept: NDArray[np.bool_]) -> "Segment":
        if is_kept.all():
            return self
        postings = self.postings[is_kept[self.postings & DETAIL]]
        postings -= (~is_kept).cumsum().astype(np.uint64)[postings & DETAIL]
        return Segment(self.entries[is_kept], self.kept.take(is_kept.nonzero()[0]), postings)

    def without_expired(self, now: int) -> "Segment":
        return self.only(self.entries["until"] >= now)

    @cached_property
    def latest(self) -> int:
        """The time of its newest row."""
        return int(self.entries["time"].max())

    @cached_property
    def reach(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The latest `time` and `until` of the rows up to each."""
        return np.maximum.accumulate(self.entries["time"]), np.maximum.accumulate(self.entries["until"])

    @cached_property
    def due(self) -> int:
        """When it has to be written anew, so that no expired row stays for over an eighth of `keep` longer."""
        until = self.entries["until"]
        return int(min(until.max(), (until + (until - self.entries["time"]) // 8).min()))


def lanes(entries: np.ndarray) -> Hashes:
    return np.asarray(entries["answer"] & 1, np.uint64)


def repeat_prints(entries: np.ndarray) -> Hashes:
    """A text that comes again is remembered anew only once in each sixteenth of `keep`. These are equal within one."""
    return mixed(entries["id"], slots(entries).view(np.uint64))


def slots(entries: np.ndarray) -> NDArray[np.int64]:
    return np.asarray(entries["time"] // np.maximum((entries["until"] - entries["time"]) // _SLOTS, 1))


def starts_of(segments: Sequence[Sized]) -> Indices:
    """The position of each one's first row among the rows of all, and then their number."""
    return np.cumsum([0, *map(len, segments)])


def merged_tail(segments: Sequence[Segment]) -> int:
    """How many of the last segments should become one. They stay few, and a large one is seldom written again."""
    count, rows = 1, len(segments[-1])
    for earlier in map(len, reversed(segments[:-1])):
        if earlier > min(max(_GROWTH * rows, _SMALL), _LARGE):
            break
        count, rows = count + 1, rows + earlier
    return count


def thinned(segment: Segment, most_rows: int) -> Segment:
    """Of too many rows, those that passed go first. Among the rest, the last arrivals of the busiest seconds go first.

    So a flood pushes out only its own rows, and those that came in the same seconds.
    """
    if len(segment) <= most_rows:
        return segment
    entries = segment.entries
    has_passed = (entries["answer"] == PASSED) & (entries["p_value"] == 1)
    order = (seconds := entries["time"] // 10**6 * 2 + has_passed).argsort(kind="stable")
    arrivals = np.empty(len(entries), np.intp)
    arrivals[order] = ranks(seconds[order])
    is_kept = np.zeros(len(entries), bool)
    is_kept[np.lexsort((-seconds, arrivals, has_passed))[: max(1, int(_KEPT_WHEN_FULL * most_rows))]] = True
    return segment.only(is_kept)
