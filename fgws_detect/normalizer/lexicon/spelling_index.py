"""Finding the words that are spelt nearly like a string."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from operator import itemgetter

from rapidfuzz import process
from rapidfuzz.distance import OSA

from fgws_detect.caching import bounded_cache

_REPEAT = re.compile(r"(.)\1+")
_BACKWARDS = itemgetter(slice(None, None, -1))
_LAST = "\U0010ffff"
Key = Callable[[str], str] | None


def squeeze(word: str) -> str:
    """Each run of one letter as a single letter."""
    return _REPEAT.sub(r"\1", word)


def _inside_sorted(word: str) -> str:
    return word[0] + "".join(sorted(word[1:-1])) + word[-1]


class SpellingIndex:
    """Words by how they begin and end, since one slip leaves one end of a word as it was.

    The words of one length are sorted when they are first needed. `symspellpy` takes seconds to build all of its
    index before its first answer, and ten times the memory.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self._by_length: dict[int, list[str]] = defaultdict(list)
        for word in words:
            self._by_length[len(word)].append(word)
        self._orders: dict[tuple[int, Key], list[str]] = {}
        self._about = bounded_cache(self._find_about)

    def _sorted(self, length: int, key: Key) -> list[str]:
        if (length, key) not in self._orders:
            self._orders[length, key] = sorted(self._by_length.get(length, ()), key=key)
        return self._orders[length, key]

    def _beginning(self, start: str, length: int, key: Key = None) -> list[str]:
        """The words of a length whose keys begin with `start`."""
        words = self._sorted(length, key)
        first = bisect_left(words, start, key=key)
        return words[first : bisect_left(words, start + _LAST, first, key=key)]

    def _find_about(self, start: str, length: int, key: Key) -> list[str]:
        shorter, same, longer = (self._beginning(start, length + step, key) for step in (-1, 0, 1))
        return shorter + same + longer

    def near(self, word: str, slips: int = 1) -> dict[str, int]:
        """Words within one letter of its length, and how many slips away. Two slips are found if one end is whole."""
        head, tail = min((len(word) - 1) // 2, 4), min(len(word) // 2, 4)
        choices = self._about(word[:head], len(word), None) + self._about(
            word[::-1][:tail], len(word), _BACKWARDS
        )
        found = process.extract(word, choices, scorer=OSA.distance, score_cutoff=slips, limit=None)
        return {listed: int(distance) for listed, distance, _ in found}

    def alike_but_for_repeats(self, word: str) -> list[str]:
        plain = squeeze(word)
        return sorted(self._beginning(plain, len(plain)) + self._with_repeats.get(plain, "").split())

    def alike_but_for_order(self, word: str) -> list[str]:
        """Words with the same first and last letter, and the same letters between them."""
        words, key = self._sorted(len(word), _inside_sorted), _inside_sorted(word)
        first = last = bisect_left(words, key, key=_inside_sorted)
        while last < len(words) and _inside_sorted(words[last]) == key:
            last += 1
        return words[first:last]

    @cached_property
    def _with_repeats(self) -> dict[str, str]:
        # Strings in place of lists take a third of the memory, and cost the garbage collector nothing.
        words = [word for words in self._by_length.values() for word in filter(_REPEAT.search, words)]
        index: dict[str, str] = {}
        for word, key in zip(words, squeeze("\n".join(words)).split(), strict=False):
            index[key] = f"{index.get(key, '')} {word}"
        return index
