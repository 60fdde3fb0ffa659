"""Keeping Python's garbage collector out of the way of a long run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


@contextmanager
def rare_collections() -> Iterator[None]:
    """Each batch makes enough small objects to set off collections, which then walk all the lexicons."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _ALLOCATIONS_BETWEEN_COLLECTIONS:  # as within another such block, of any thread
        yield
        return
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
