"""Caches for what is keyed by users' strings. A string can be of any length, so they are bounded in bytes.

A full cache starts afresh. That keeps a hit as quick as a dictionary's, which an order of eviction would not.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, wraps
from itertools import chain, filterfalse
from sys import getsizeof
from threading import Lock
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.int64]
Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")

MOST_BYTES = 24 * 2**20
"""Of each cache."""
_SLOT = 60  # of a dictionary
_SLOTS = 2**19  # of a `RecordCache`
_CONTAINERS = (tuple, list, set, frozenset, dict)


def bounded_cache(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """As `functools.cache`, within `MOST_BYTES`."""
    held = 0

    @cache
    @wraps(function)
    def cached(*arguments: Any, **keywords: Any) -> Value:
        nonlocal held
        value = function(*arguments, **keywords)
        size = _SLOT + _size((*arguments, *keywords.values())) + _size(value)
        held += size
        if held > MOST_BYTES:
            cached.cache_clear()
            held = size
        return value

    return cached  # type: ignore[return-value]


class BatchCache(Generic[Key, Value]):
    """For values that are best computed many at a time."""

    def __init__(self) -> None:
        self._values: dict[Key, Value] = {}
        self._held = 0

    def covering(
        self, keys: Iterable[Key], compute: Callable[[list[Key]], Sequence[Value]]
    ) -> dict[Key, Value]:
        """A dictionary that has at least `keys`. It is the caller's to read, and not to keep."""
        values = self._values
        if missing := list(dict.fromkeys(filterfalse(values.__contains__, keys))):
            computed = compute(missing)
            values.update(zip(missing, computed, strict=True))
            self._held += _SLOT * len(missing) + sum(map(_size, missing)) + sum(map(_size, computed))
            if self._held > MOST_BYTES:
                self._values, self._held = {}, 0  # not cleared, as another thread may be reading it
        return values


class RecordCache:
    """The same for records of one `dtype`, by 64-bit keys, without a step in Python for each key.

    A new record takes the place of the oldest, and hides any other whose key ends in the same bits.
    """

    def __init__(self, dtype: np.dtype[Any]) -> None:
        size = min(MOST_BYTES // (dtype.itemsize + 8), _SLOTS)
        self._dtype = dtype
        self._records = np.zeros(size, f"V{dtype.itemsize}")  # plain bytes are copied faster than fields
        self._keys, self._rows = np.zeros(size, np.int64), np.zeros(_SLOTS, np.int32)
        self._added, self._lock = 0, Lock()

    def get(self, keys: Keys, compute: Callable[[list[int]], np.ndarray]) -> np.ndarray:
        """A record for each of some distinct keys. `compute` makes those at the positions that it is given."""
        with self._lock:
            rows = self._rows.take(keys & (_SLOTS - 1))
            found, (missing,) = self._records.take(rows), (self._keys.take(rows) != keys).nonzero()
        if len(missing):
            found[missing] = compute(missing.tolist()).view(found.dtype)
            kept = missing[: len(self._keys)]
            with self._lock:
                oldest = np.arange(self._added, self._added + len(kept)) % len(self._keys)
                self._records[oldest], self._keys[oldest] = found[kept], keys[kept]
                self._rows[keys[kept] & (_SLOTS - 1)] = oldest
                self._added += len(kept)
        return found.view(self._dtype)


def keys_of(words: Sequence[str]) -> Keys:
    """For a `RecordCache`. Nobody can make a string that has another's key, and no key is 0."""
    return ~np.fromiter(map(hash, words), np.int64, len(words))


def _size(value: Any) -> int:
    """With all that its containers hold. Any other object is taken to be shared, but for its own shell."""
    if type(value) is str or not isinstance(value, _CONTAINERS):
        return getsizeof(value)
    inner = chain(value, value.values()) if isinstance(value, dict) else value
    return getsizeof(value) + sum(map(_size, inner))
