"""Numbering the tokens of many texts. ASCII text is cut on arrays, which makes no string for most of its tokens."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Indices

_BYTES = 8  # of a number
_MASKS = np.array([256**letters - 1 for letters in range(_BYTES + 1)], np.uint64)
_ZERO_AS_SPACE = bytes.maketrans(b"\0", b" ")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Numbered(NamedTuple):
    words: list[str]
    """A few may stand twice. The rest has an entry for each token."""
    ids: Indices
    owners: Indices
    starts: Indices
    ends: Indices


def numbered(tokens: Iterable[str], first: Iterable[str] = ()) -> tuple[list[str], Indices]:
    """The distinct words `first` and those of `tokens`, and the position of each token among them."""
    positions = defaultdict(None, zip(first, count()))
    positions.default_factory = count(len(positions)).__next__
    ids = np.fromiter(map(positions.__getitem__, tokens), np.intp)
    return list(positions), ids


def first_uses(keys: NDArray[np.uint64]) -> Indices:
    """For each key, the place of the first that equals it. Only those that share a slot of a table are sorted."""
    bits, places = len(keys).bit_length() + 1, np.arange(len(keys))
    slots, table = (keys * _MIXER >> np.uint64(64 - bits)).view(np.int64), np.full(2**bits, len(keys))
    np.minimum.at(table, slots, places)
    firsts = table.take(slots)
    if len(left := (keys.take(firsts) != keys).nonzero()[0]):
        _, own, inverse = np.unique(keys[left], return_index=True, return_inverse=True)
        firsts[left] = left[own][inverse]
    return firsts


def split_lines(line: bytes, sizes: Sequence[int], given: Mapping[int, Sequence[str]]) -> Numbered:
    """What stands between the spaces of some ASCII texts, which have these `sizes`, and are one `line` with spaces.

    The texts whose tokens are `given`, in order, are blank. Those tokens have no offsets.

    Examples
    --------
    >>> tokens = split_lines(b"so so  dull", [5, 0, 4], {1: ["très", "dull"]})
    >>> [tokens.words[at] for at in tokens.ids], tokens.owners.tolist()
    (['so', 'so', 'très', 'dull', 'dull'], [0, 0, 1, 1, 2])
    """
    line = b" " + line + b" " * 2 * _BYTES
    is_space = np.frombuffer(line, np.uint8) == ord(" ")
    starts, ends = ((is_space[1:] != is_space[:-1]).nonzero()[0] + 1).reshape(-1, 2).T.copy()
    edges = np.cumsum([0, *sizes]) + np.arange(1, len(sizes) + 2)
    before = starts.searchsorted(edges)
    owners, places = np.arange(len(sizes)).repeat(before[1:] - before[:-1]), np.arange(len(starts))

    # A word of under 16 letters is two numbers. A longer one, or one whose key another has, counts as new each time.
    from_each_byte, lengths = np.ndarray(len(line) - _BYTES + 1, "<u8", line, strides=(1,)), ends - starts
    head = from_each_byte[starts] & _MASKS.take(lengths, mode="clip")
    tail = from_each_byte[starts + _BYTES] & _MASKS.take(lengths - _BYTES, mode="clip")
    firsts = first_uses(head + tail * _MIXER)
    firsts = np.where((tail.take(firsts) == tail) & (lengths < 2 * _BYTES), firsts, places)
    (new,) = (firsts == places).nonzero()
    padded = np.array([head[new], tail[new], np.zeros_like(new, np.uint64)], "<u8").T
    words = padded.tobytes().translate(_ZERO_AS_SPACE).decode().split()
    for at in (lengths[new] > 2 * _BYTES).nonzero()[0].tolist():
        words[at] = line[starts[new[at]] : ends[new[at]]].decode()
    words += chain.from_iterable(given.values())
    places[new], offsets = np.arange(len(new)), edges[owners]
    columns = [places[firsts], owners, starts - offsets, ends - offsets]
    if given:
        others = np.array(list(given), np.intp).repeat(list(map(len, given.values())))
        is_given = np.zeros(len(owners) + len(others), bool)
        is_given[before[others] + np.arange(len(others))] = True
        table = np.zeros((len(columns), len(is_given)), np.intp)
        for merged, own in zip(table, columns, strict=True):
            merged[~is_given] = own
        table[:2, is_given] = np.arange(len(new), len(words)), others
        columns = list(table)
    return Numbered(words, *columns)
