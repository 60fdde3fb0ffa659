"""Caches for what is keyed by users' strings. A string can be of any length, so they are bounded in bytes.

A full cache starts afresh. That keeps a hit as quick as a dictionary's, which an order of eviction would not.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, wraps
from itertools import compress, count, filterfalse
from operator import not_
from sys import getsizeof
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")

MOST_BYTES = 24 * 2**20
"""Of each cache."""
_SLOT = 60  # of a dictionary
_CONTAINERS = (tuple, list, set, frozenset)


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
    """The same for records of one `dtype`. They are kept as bytes, since joining those is the quickest way from a
    list of keys to an array. A key is a string or a number.
    """

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self._dtype = dtype
        self._records: dict[Any, bytes] = {}
        self._held = 0

    def get(self, keys: Sequence[Any], compute: Callable[[list[int]], np.ndarray]) -> np.ndarray:
        """A record for each of some distinct keys. `compute` makes those at the positions that it is given."""
        found: list[Any] = list(map(self._records.get, keys))
        if missing := list(compress(count(), map(not_, found))):
            new_keys, size = list(map(keys.__getitem__, missing)), self._dtype.itemsize
            new = compute(missing).view(f"V{size}").tolist()
            for at, record in zip(missing, new, strict=True):
                found[at] = record
            self._records.update(zip(new_keys, new, strict=True))
            self._held += (2 * _SLOT + size) * len(new) + sum(map(getsizeof, new_keys))
            if self._held > MOST_BYTES:
                self._records, self._held = {}, 0
        return np.frombuffer(b"".join(found), self._dtype)


def _size(value: Any) -> int:
    """With all that its containers hold. Any other object is taken to be shared, but for its own shell."""
    if type(value) is str:
        return getsizeof(value)
    if isinstance(value, dict):
        return getsizeof(value) + sum(map(_size, value)) + sum(map(_size, value.values()))
    if isinstance(value, _CONTAINERS):
        return getsizeof(value) + sum(map(_size, value))
    return getsizeof(value)
