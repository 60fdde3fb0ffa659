"""`Memory`: where the rows are kept, for how long, and how a run's rows join them."""

import copy
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from fgws_detect.errors import InputError
from fgws_detect.files.stores import StoreOf, absolute

from . import times
from .fingerprints import Fingerprints
from .keys import key_in, new_key, record_of
from .runs import Run, last_serial, repeats
from .segments import MOST_ROWS, Segment, merged_tail, thinned
from .settling import Rule

if TYPE_CHECKING:  # a process that has no memory does not wait for its libraries
    from .folder import Folder

KEEP, MAX_ROWS = "7d", 2_000_000


class Memory:
    """Keyed fingerprints of recent rows, and none of their text.

    Pass it as `memory=` to `inspect`, `annotate` or a `GuardedClassifier`. A row is then also flagged, with the reason
    "retry", if it is a near-copy of a recent row that got another answer. Near-copies share a group.

    Parameters
    ----------
    path : path or URL, optional
        A folder, which is made if it is not there. Processes of one machine can share it. Without one, the memory
        lives in this object, and goes along when that is pickled.
    keep : str or timedelta, default "7d"
        For how long a row counts: a number with s, m, h, d or w.
    max_rows : int, default 2,000,000
        The most rows that it holds. Each takes at most 650 bytes.

    Examples
    --------
    >>> from fgws_detect import AdversarialDetector, Memory
    >>> def spam(texts):
    ...     return [0.9 if "free prize" in text else 0.1 for text in texts]
    >>> clean = [f"See you at {hour} on {day}" for hour in range(24) for day in ("Monday", "Friday")]
    >>> detector, memory = AdversarialDetector(spam, fpr={0: 0.05}).fit(clean), Memory()
    >>> tries = [f"See you on Monday at 9 for your {words}" for words in ("free prize", "prize")]
    >>> first, second = detector.inspect(tries, memory=memory)
    >>> first.group == second.group, len(memory)
    (True, 2)
    """

    __module__ = "fgws_detect"

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        keep: str | timedelta = KEEP,
        max_rows: int = MAX_ROWS,
    ) -> None:
        if not isinstance(max_rows, int | np.integer) or not 0 < max_rows <= MOST_ROWS // 2:
            raise InputError(
                f"max_rows must be a whole number from 1 to {MOST_ROWS // 2:,}; got {max_rows!r}"
            )
        self.path, self.keep, self.max_rows = None if path is None else absolute(path), keep, int(max_rows)
        self._span, self._lock = times.duration(keep), threading.RLock()

    def __len__(self) -> int:
        with self._locked():
            return sum(map(len, self._place.segments().values()))

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"Memory({'' if self.path is None else f'{self.path!r}, '}keep={self.keep!r})"

    def copy(self) -> "Memory":
        """A memory in this process that starts with the same rows. What is added to either never reaches the other."""
        twin = Memory(keep=self.keep, max_rows=self.max_rows)
        with self._lock:
            twin._place = _InProcess(self._key, list(self._place.segments().values()))
        return twin

    @cached_property
    def _place(self) -> "Folder | _InProcess":
        from .folder import Folder

        return _InProcess(new_key(), []) if self.path is None else Folder(self.path)

    def _reopened(self, store_of: StoreOf) -> "Memory":
        """A copy that reaches its folder through these stores."""
        from .folder import Folder

        twin = copy.copy(self)
        if self.path is not None:
            twin._place = Folder(self.path, store_of)
        return twin

    @property
    def _key(self) -> bytes:
        with self._lock:
            return self._place.key

    def _judge(self, rows: Fingerprints, rule: Rule) -> np.ndarray:
        """Judge and add rows while other processes wait, so that tries which are sent together see each other."""
        with self._locked():
            run = self._begin()
            entries = run.judge(rows, rule)
            self._commit(run.added, last_serial(run.stored))
        return entries

    @contextmanager
    def _run(self) -> Iterator[Run]:
        """For many batches, which are added only if the block succeeds. Other processes go on meanwhile."""
        with self._locked():
            run = self._begin()
        yield run
        with self._locked():
            self._commit(run.added, last_serial(run.stored))

    def _add_once(self, added: Sequence[Segment], serial: int) -> None:
        """Store rows that were judged elsewhere, except those that an earlier attempt has stored."""
        with self._locked():
            run = self._begin()
            for segment in added:
                if len(new := segment.only(repeats(segment.entries.copy(), run.stored)[1])):
                    run.add(new)
            self._commit(run.added, serial)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self._lock, self._place.locked():
            yield

    def _begin(self) -> Run:
        return Run(list(self._place.segments().values()), keep=self._span, most_rows=self.max_rows)

    def _commit(self, added: Sequence[Segment], serial: int) -> None:
        """Store a run's rows, whose serials go on from `serial`, and forget what is due."""
        if not added:
            return
        stored, new = self._place.segments(), Segment.merge(added)
        names, segments = list(stored), list(stored.values())
        if shift := last_serial(segments) - serial:
            new = replace(new, entries=new.entries.copy())
            new.entries["serial"] += shift
        # Never later than the clock, or one row with a date in the future would empty the memory.
        now = min(max(one.latest for one in (*segments, new)), times.now())
        is_full = sum(map(len, segments)) + len(new) > self.max_rows
        start = 0 if is_full else len(segments) + 1 - merged_tail([*segments, new])
        # A run's own rows stay until the next write, however old, so that the same run again finds them all.
        tail = [one.without_expired(now) for one in segments[start:]]
        tail.append(new.without_expired(now) if is_full else new)
        self._place.replace(names[start:], thinned(Segment.merge(tail), self.max_rows), is_last=True)
        for name, segment in zip(names[:start], segments, strict=False):
            if segment.due < now:
                self._place.replace([name], segment.without_expired(now), is_last=False)

    def __getstate__(self) -> dict[str, Any]:
        state = {"path": self.path, "keep": self.keep, "max_rows": self.max_rows}
        if self.path is not None:
            return state
        from .folder import as_bytes

        with self._lock:
            segments = list(map(as_bytes, self._place.segments().values()))
            return state | record_of(self._key) | {"segments": segments}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from .folder import read_segment

        Memory.__init__(self, state["path"], keep=state["keep"], max_rows=state["max_rows"])
        if self.path is None:
            key = key_in(state, "this pickled Memory")
            self._place = _InProcess(key, [read_segment(one)[0] for one in state["segments"]])


class _InProcess:
    """Holds the segments of a memory that has no path. Its methods are those of `Folder`."""

    def __init__(self, key: bytes, segments: list[Segment]) -> None:
        self.key, self._names = key, map(str, count())
        self._segments = dict(zip(self._names, segments, strict=False))

    def locked(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def segments(self) -> dict[str, Segment]:
        return self._segments

    def replace(self, old: Sequence[str], segment: Segment, *, is_last: bool) -> None:
        now = self._segments | {(name := next(self._names) if is_last else old[-1]): segment}
        self._segments = {
            key: own for key, own in now.items() if len(own) and (key == name or key not in old)
        }


def as_memory(memory: Any, *its_options: Any) -> Memory | None:
    """A `Memory` as it is, or that of a path. `its_options` are refused if there is none."""
    if memory is None and any(one is not None for one in its_options):
        raise InputError("times, senders and keep are for a memory: give memory= or --memory too")
    if memory is None or isinstance(memory, Memory):
        return memory
    if not isinstance(memory, str | os.PathLike):
        raise InputError(f"memory must be a Memory or the path of one, not a {type(memory).__name__}")
    return Memory(memory)
