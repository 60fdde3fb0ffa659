"""When each row of a batch came, and from whom."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fgws_detect.errors import InputError
from fgws_detect.lexicons.hashing import digests
from fgws_detect.text import as_rows
from fgws_detect.text.samples import is_null

from .fingerprints import Fingerprints
from .runs import NO_TIME
from .times import time_of


class Arrivals:
    """`times` and `senders` have a cell for each row, or are None. `key` is the memory's."""

    def __init__(self, key: bytes, times: Any = None, senders: Any = None) -> None:
        self.key = key
        self._cells, self._senders = (None if one is None else _cells(one) for one in (times, senders))
        self._times = None if self._cells is None else list(map(time_of, self._cells))

    @property
    def senders(self) -> list[str] | None:
        """Each as text, which is empty if it is unknown."""
        return None if self._senders is None else list(map(_name, self._senders))

    def problems(self, count: int) -> list[str | None]:
        """For each of so many rows, why it cannot be placed in time."""
        for name, cells in {"times": self._cells, "senders": self._senders}.items():
            if cells is not None and len(cells) != count:
                raise InputError(f"there are {count} texts but {len(cells)} {name}")
        if self._cells is None or self._times is None:
            return [None] * count
        return [
            _problem(cell) if time is None else None
            for cell, time in zip(self._cells, self._times, strict=True)
        ]

    def of(self, parts: Sequence[Fingerprints], is_scored: Sequence[bool]) -> Fingerprints:
        """The fingerprints of the scored rows, with their times and senders."""
        rows, scored = Fingerprints.join(parts), np.flatnonzero(is_scored).tolist()
        rows.entries["time"] = NO_TIME if self._times is None else [self._times[row] for row in scored]
        if senders := self.senders:
            names = [senders[row].casefold() for row in scored]
            is_known = np.array(names, object) != ""
            rows.entries["sender"] = digests(names, self.key, b"sender") * is_known
        return rows


def _name(cell: Any) -> str:
    """A number is the same sender as its digits, also if a null has made its column floats."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if is_null(cell) else str(cell).strip()


def _cells(column: Any) -> list[Any]:
    """Not through NumPy, which gives a time in nanoseconds as a bare number."""
    if isinstance(column, np.ndarray) and column.dtype.kind == "M":
        column = column.astype("datetime64[us]")
    listing = getattr(column, "to_pylist", None) or getattr(column, "to_list", None)
    return listing() if listing else as_rows(column)


def _problem(cell: Any) -> str:
    if not _name(cell) or cell != cell:
        return "the time is missing"
    return f"the time is unreadable or ambiguous; write it like 2026-01-31 09:30: {str(cell)[:40]!r}"
