"""A list of numbers for each row, as two arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Indices
from fgws_detect.lexicons.hashing import Hashes


@dataclass(frozen=True, eq=False)
class Ragged:
    """Row `i` has `values[offsets[i] : offsets[i + 1]]`.

    Examples
    --------
    >>> Ragged.of(np.array([7, 8, 9]), np.array([0, 0, 2]), 3).take(np.array([2, 1, 0])).values.tolist()
    [9, 7, 8]
    """

    values: Hashes
    offsets: Indices

    @classmethod
    def of(cls, values: Hashes, owners: Indices, rows: int) -> "Ragged":
        """`owners` has the row of each value."""
        return cls(values[owners.argsort(kind="stable")], _offsets(np.bincount(owners, minlength=rows)))

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(np.concatenate([part.values for part in parts]), _offsets(sizes))

    @property
    def sizes(self) -> Indices:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owners(self) -> Indices:
        return np.arange(len(self.offsets) - 1).repeat(self.sizes)

    def take(self, rows: Indices) -> "Ragged":
        sizes = self.offsets[rows + 1] - (starts := self.offsets[rows])
        return Ragged(self.values[ranges(starts, sizes)], _offsets(sizes))


EMPTY = Ragged(np.zeros(0, np.uint64), np.zeros(1, np.intp))


def ranges(starts: Indices, sizes: Indices) -> Indices:
    """So many consecutive numbers from each start, one run after another."""
    return np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes)


def ranks(groups: NDArray[Any]) -> Indices:
    """For each item, how many directly before it have the same value."""
    places = np.arange(len(groups))
    is_first = np.ones(len(groups), bool)
    is_first[1:] = groups[1:] != groups[:-1]
    return places - np.maximum.accumulate(places * is_first)


def best(groups: Indices, merits: NDArray[Any], count: int | Indices) -> Indices:
    """The places of the `count` highest merits of each group. Of equal ones, the earlier comes first.

    `count` is one number for all groups or, for each item, that of its group. No merit may be NaN.

    Examples
    --------
    >>> best(np.array([1, 0, 1, 1, 0]), np.array([2.0, -np.inf, np.inf, 2.0, 0.0]), 2).tolist()
    [4, 1, 2, 0]
    """
    # Complex numbers sort by their real part, then their imaginary one, and several times faster than `lexsort`.
    keys = groups.astype(complex)
    keys.imag = -merits
    order = keys.argsort(kind="stable")
    return order[ranks(groups[order]) < (count if isinstance(count, int) else count[order])]


def _offsets(sizes: Indices) -> Indices:
    return np.concatenate([[0], sizes.cumsum()]).astype(np.intp, copy=False)
