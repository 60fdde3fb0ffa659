"""The one search for words that are spelt nearly like a string."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Indices

from .hashing import BASE, LONGEST, POWERS, Characters, Hashes, HashIndex

_BASE, _INVERSE = np.uint64(BASE), np.uint64(pow(BASE, -1, 2**64))
_MOST_PROBES = 60_000  # at once, so that they stay in the processor's cache
_REPEAT = re.compile(r"(.)(?=\1)")
_BLOCK = re.compile(r"(?s).{0,30000}\n")  # of lines, whose arrays stay in the processor's cache
_END = 4  # letters


def squeeze(word: str) -> str:
    """Each run of one letter as a single letter."""
    return _REPEAT.sub("", word)


def _letter_set(word: str) -> int:
    """A bit for each letter. Letters may share one, so what it finds must be checked."""
    return sum({1 << (code & 63) for code in map(ord, word)})


def _key(start: Any, parts: Iterable[Any]) -> Any:
    """One number of several, or one array of several."""
    for part in parts:
        start = (start * BASE + part) & (2**64 - 1)
    return start


class _Groups:
    """The ids of words by a key that several may share."""

    def __init__(self, keys: Hashes) -> None:
        self._ids = keys.argsort()
        self._keys = keys[self._ids].data

    def between(self, least: int, most: int) -> Indices:
        return self._ids[bisect_left(self._keys, least) : bisect_left(self._keys, most + 1)]


class SpellingIndex:
    """A fixed list of words. A word's id is its position in the list.

    It tries every slip of a string, as Norvig's corrector does, but on hashes: no string is built.

    Examples
    --------
    >>> index = SpellingIndex("film\\nfile\\nflame")
    >>> owners, ids = index.one_slip_away(["flim", "filt"], "abcdefghijklmnopqrstuvwxyz")
    >>> owners.tolist(), index.words(ids)
    ([0, 1, 1], ['film', 'film', 'file'])
    """

    def __init__(self, lines: str) -> None:
        """`lines` has one word on each line, and no word twice."""
        hashes, starts = [], []
        for block in _BLOCK.finditer(f"{lines}\n"):
            characters = Characters.of_lines(block[0][:-1])
            hashes.append(characters.hashes())
            starts.append(characters.starts + block.start())
        self.lines, self.hashes = lines, np.concatenate(hashes)
        self.ids, self._starts = HashIndex(self.hashes), np.concatenate([*starts, [len(lines) + 1]])

    @classmethod
    def of(cls, words: Iterable[str], lines: str = "") -> "SpellingIndex":
        """With the words of `lines`, and those of `words` that a line can hold."""
        others = [word for word in words if 0 < len(word) < LONGEST and "\n" not in word]
        return cls("\n".join([lines, *others] if lines else others))

    def __len__(self) -> int:
        return len(self.hashes)

    def word(self, number: int) -> str:
        starts = self._starts.data
        return self.lines[starts[number] : starts[number + 1] - 1]

    def words(self, ids: Indices) -> list[str]:
        lines, starts = self.lines, self._starts.data
        return [lines[starts[number] : starts[number + 1] - 1] for number in ids.tolist()]

    def where(self, wanted: NDArray[np.bool_]) -> list[str]:
        """`wanted` has an entry for each id."""
        return self.words(wanted.nonzero()[0])

    def first(self, count: int) -> list[str]:
        return self.lines[: self._starts[count] - 1].split("\n") if count else []

    def one_slip_away(self, words: Sequence[str], alphabet: str) -> tuple[Indices, Indices]:
        """The listed words that one deletion, swap, insertion or substitution makes of each of `words`.

        Gives the position in `words` and the id of each match, in that order. A listed word matches itself.
        """
        if not words:
            return np.zeros(0, np.intp), np.zeros(0, np.intp)
        characters = Characters.of(words)
        codes, terms = characters.codes.astype(np.uint64), characters.terms()
        owners = (characters.positions == 0).cumsum() - 1
        factors, running = POWERS[characters.positions], terms.cumsum() - terms
        # For each character: the hash of its word, of the part before it, and of the part from it on.
        whole = np.add.reduceat(terms, characters.starts)[owners]
        before = running - running[characters.starts][owners]
        rest = whole - before
        deleted = before + (rest - terms) * _INVERSE
        swapped = whole + (np.append(codes[1:], codes[:1]) - codes) * (factors - factors * _BASE)
        # With room for a letter in each character's place, and before it.
        with_gap = np.array([whole - terms, before + rest * _BASE]).T
        letters = np.array(list(map(ord, alphabet)), np.uint64)

        found, ids = self.ids.matches(np.concatenate([deleted, swapped]))
        matches = [owners[found % len(codes)] * len(self) + ids]
        width = 2 * len(letters)
        for start in range(0, len(codes) if width else 0, step := 1 + _MOST_PROBES // max(width, 1)):
            part = slice(start, start + step)
            probes = with_gap[part, :, None] + (factors[part, None] * letters)[:, None]
            found, ids = self.ids.matches(probes.ravel())
            matches.append(owners[start + found // width] * len(self) + ids)
        ordered = np.sort(np.concatenate(matches))
        return np.divmod(ordered[np.diff(ordered, prepend=-1) > 0], len(self))

    def near(self, words: Sequence[str]) -> list[list[str]]:
        """For each of `words`, the listed ones that are at most one slip away, with any letter that they have."""
        found: list[list[str]] = [[] for _ in words]
        owners, ids = self.one_slip_away(words, self._alphabet)
        for owner, word in zip(owners.tolist(), self.words(ids), strict=True):
            found[owner].append(word)
        return found

    def may_be_pieces(self, hashes: Hashes, lengths: Indices) -> NDArray[np.bool_]:
        """For each row of strings, whether its first two or more make a word, or two do with a letter between them.

        >>> from .hashing import hashes_of
        >>> rows = hashes_of(["fi", "l", "m", "fi", "m", "x", "f", "m", "x"]).reshape(3, 3)
        >>> SpellingIndex("film").may_be_pieces(rows, np.array([[2, 1, 1], [2, 1, 1], [1, 1, 1]])).tolist()
        [True, True, False]
        """
        factors = POWERS.take(lengths.cumsum(axis=1) - lengths, mode="clip")  # of each piece's first letter
        joined = (hashes * factors * _INVERSE).cumsum(axis=1)[:, 1:]
        letters = np.array(list(map(ord, self._alphabet)), np.uint64)
        probes = np.hstack([joined, hashes[:, :1] + factors[:, 1:2] * (letters + hashes[:, 1:2])])
        return np.bincount(self.ids.matches(probes.ravel())[0] // probes.shape[1], minlength=len(hashes)) > 0

    def two_slips_away(self, word: str) -> list[str]:
        """Of a long word. Only those that keep its first or its last four letters, and its length within one."""
        from rapidfuzz.distance import OSA

        letters, found = np.uint64(_letter_set(word)), []
        for groups, end in zip(self._by_ends, (word[:_END], word[-_END:]), strict=True):
            key = _key(0, [*map(ord, end), len(word)])
            found.append(groups.between(key - 1, key + 1))
        ids = np.concatenate(found)
        sets = self._letter_sets[ids]
        ids = ids[np.maximum(np.bitwise_count(sets & ~letters), np.bitwise_count(letters & ~sets)) <= 2]
        return [other for other in dict.fromkeys(self.words(ids)) if OSA.distance(word, other) == 2]

    def alike_but_for_repeats(self, word: str) -> list[str]:
        return sorted(other for other in self._with_letters_of(word) if squeeze(other) == squeeze(word))

    def alike_but_for_order(self, word: str) -> list[str]:
        """Words with the same first and last letter, and the same letters between them."""
        return [other for other in self._with_letters_of(word) if sorted(other) == sorted(word)]

    def _with_letters_of(self, word: str) -> list[str]:
        key = _key(_letter_set(word), (ord(word[0]), ord(word[-1])))
        return self.words(self._by_letters.between(key, key))

    @cached_property
    def _codes(self) -> NDArray[np.uint32]:
        return np.frombuffer(f"{self.lines}\n".encode("utf-32-le", "surrogatepass"), np.uint32)

    @cached_property
    def _alphabet(self) -> str:
        return "".join(sorted(set(self.lines) - {"\n"}))

    @cached_property
    def _letter_sets(self) -> Hashes:
        bits = np.uint64(1) << (self._codes & 63)
        bits[self._starts[1:] - 1] = 0
        return np.bitwise_or.reduceat(bits, self._starts[:-1])

    @cached_property
    def _by_letters(self) -> _Groups:
        return _Groups(_key(self._letter_sets, self._codes[[self._starts[:-1], self._starts[1:] - 2]]))

    @cached_property
    def _by_ends(self) -> list[_Groups]:
        """By the first letters and the length, and by the last letters and the length."""
        lengths = np.diff(self._starts).astype(np.uint64) - 1
        ends = (self._starts[:-1], self._starts[1:] - 1 - _END)
        codes = ([self._codes.take(starts + at, mode="clip") for at in range(_END)] for starts in ends)
        return [_Groups(_key(np.zeros_like(lengths), [*end, lengths])) for end in codes]
