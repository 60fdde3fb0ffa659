"""Words as 64-bit numbers, so that many can be looked up at once and no table needs a dictionary of strings.

The hash is a polynomial in the word's characters. That is the same in every process, and the hash of a misspelling
follows from the word's by arithmetic. Among a million words, a false match has one chance in 10^13.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import blake2b
from operator import mul
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Indices

Hashes = NDArray[np.uint64]

BASE = 0x9E3779B97F4A7C15
LONGEST = 256
"""Longer words are told apart by their first so many characters."""
POWERS = np.full(LONGEST + 2, BASE, np.uint64).cumprod()
"""The factor of the character at each position."""

_POWERS = POWERS.tolist()
_PAIR_FACTOR = 0xC2B2AE3D27D4EB4F
_FINER = np.uint64(2)  # how many more leading bits the table of bits reads
_FEW_KEYS = 256  # for which a binary search is quicker than the table of leading bits


class Characters(NamedTuple):
    """The characters of many words, one after another. A code of 0 ends each word."""

    codes: NDArray[np.uint32]
    positions: Indices
    """Of each character in its word."""
    starts: Indices
    """Where each word begins."""

    @classmethod
    def of_lines(cls, lines: str) -> "Characters":
        """`lines` has a word on each line."""
        codes = np.frombuffer(f"{lines}\n".encode("utf-32-le", "surrogatepass"), np.uint32)
        is_end = codes == ord("\n")
        sizes = np.diff(is_end.nonzero()[0], prepend=-1)
        starts = sizes.cumsum() - sizes
        return cls(codes * ~is_end, np.arange(len(codes)) - starts.repeat(sizes), starts)

    @classmethod
    def of(cls, words: Sequence[str]) -> "Characters":
        """At least one word."""
        return cls.of_lines("\n".join([word[:LONGEST].replace("\n", " ") for word in words]))

    def terms(self) -> Hashes:
        """What each character adds to its word's hash."""
        terms = POWERS.take(self.positions)
        terms *= self.codes
        return terms

    def hashes(self) -> Hashes:
        return np.add.reduceat(self.terms(), self.starts)


def hashes_of(words: Sequence[str]) -> Hashes:
    return Characters.of(words).hashes() if len(words) else np.zeros(0, np.uint64)


def hash_of(word: str) -> int:
    """The same for one word, without the fixed cost of arrays."""
    return int(sum(map(mul, map(ord, word[:LONGEST]), _POWERS)) % 2**64)


def pair_hashes(first: Hashes, second: Hashes) -> Hashes:
    return first * np.uint64(_PAIR_FACTOR) + second


def hashes_of_terms(terms: Sequence[str]) -> Hashes:
    """The hash of each word, and the `pair_hashes` of each "first second"."""
    hashes = hashes_of(" ".join(terms).split(" ") if terms else [])
    is_pair = np.array([" " in term for term in terms], bool)
    ends = (1 + is_pair).cumsum() - 1
    return np.where(is_pair, pair_hashes(hashes[ends - 1], hashes[ends]), hashes[ends])


def pair_hash(first: str, second: str) -> int:
    return (hash_of(first) * _PAIR_FACTOR + hash_of(second)) % 2**64


def digests(strings: Iterable[str], key: bytes = b"", kind: bytes = b"") -> Hashes:
    """BLAKE2b, for what is stored. If it has a key, nobody else can tell whether a string is among them."""
    start = blake2b(key=key, digest_size=8, person=kind)

    def digest(string: str) -> bytes:
        own = start.copy()
        own.update(string.encode("utf-8", "surrogatepass"))
        return own.digest()

    return np.frombuffer(b"".join(map(digest, strings)), "<u8")


class HashIndex:
    """Finds the positions of hashes in a fixed array of them. Of equal ones, it may give any."""

    def __init__(self, hashes: Hashes) -> None:
        order = hashes.argsort()
        # The last entry answers for whatever lies beyond the others.
        self._sorted = np.append(hashes[order], np.uint64(2**64 - 1))
        self._positions = np.append(order, -1)
        self._shift = np.uint64(62 - len(self._sorted).bit_length())
        self._spare_searches = len(hashes) // 8  # which cost about what building the tables does

    def find(self, keys: Hashes) -> Indices:
        """The position of each key, or -1."""
        self._spare_searches -= len(keys)
        if len(keys) <= _FEW_KEYS or self._spare_searches > 0:
            at = self._sorted.searchsorted(keys)
            at[self._sorted[at] != keys] = -1
            return self._positions[at]
        positions, firsts = np.full(len(keys), -1), self._firsts.take((keys >> self._shift).view(np.int64))
        (likely,) = (firsts >= 0).nonzero()
        at, keys = firsts.take(likely).astype(np.intp), keys.take(likely)
        (behind,) = ((listed := self._sorted.take(at)) < keys).nonzero()
        while len(behind):  # few hashes share their leading bits
            at[behind] += 1
            listed[behind] = later = self._sorted.take(at[behind])
            behind = behind[later < keys[behind]]
        (found,) = (listed == keys).nonzero()
        positions[likely.take(found)] = self._positions.take(at.take(found))
        return positions

    def find_one(self, key: int) -> int:
        at = bisect_left(keys := self._sorted.data, key)
        return self._positions.data[at] if keys[at] == key else -1

    def matches(self, keys: Hashes) -> tuple[Indices, Indices]:
        """Which keys are there, and their positions. For where few are: a table of bits rules out most."""
        if len(keys) < max(_FEW_KEYS, self._spare_searches):
            likely = np.arange(len(keys))
        else:
            slots = keys >> self._shift - _FINER
            bits = self._bits.take((slots >> np.uint64(3)).view(np.int64)) >> (slots.astype(np.uint8) & 7)
            (likely,) = (bits & 1).view(bool).nonzero()
        (found,) = ((positions := self.find(keys.take(likely))) >= 0).nonzero()
        return likely.take(found), positions.take(found)

    @cached_property
    def _bits(self) -> NDArray[np.uint8]:
        is_used = np.zeros(2 ** (64 - int(self._shift - _FINER)), bool)
        is_used[(self._sorted >> self._shift - _FINER).view(np.int64)] = True
        return np.packbits(is_used, bitorder="little")

    @cached_property
    def _firsts(self) -> NDArray[np.int32]:
        """For each value of the leading bits, the first of the sorted hashes that has them, or -1."""
        slots = (self._sorted[:-1] >> self._shift).view(np.int64)
        (first,) = (np.diff(slots, prepend=-1) > 0).nonzero()
        firsts = np.full(2 ** (64 - int(self._shift)), -1, np.int32)
        firsts[slots[first]] = first
        return firsts
