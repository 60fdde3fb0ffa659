"""Finding the words that are spelt nearly like a string."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

_REPEAT = re.compile(r"(.)\1+")


def squeeze(word: str) -> str:
    """Each run of one letter as a single letter."""
    return _REPEAT.sub(r"\1", word)


def _inside_sorted(word: str) -> str:
    return word[0] + "".join(sorted(word[1:-1])) + word[-1]


class SpellingIndex:
    """Words by how they begin and end, since one slip leaves one end of a word as it was.

    Each table is built when a string of its length is first looked up. `symspellpy` takes seconds to build
    all of its index before its first answer.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self._by_length: dict[int, list[str]] = defaultdict(list)
        for word in words:
            self._by_length[len(word)].append(word)
        self._by_ends: dict[int, tuple[dict[str, list[str]], dict[str, list[str]]]] = {}
        self._by_letters: dict[int, dict[str, list[str]]] = {}

    def near(self, word: str, slips: int = 1) -> dict[str, int]:
        """Words within one letter of its length, and how many slips away. Two slips are found if one end is whole."""
        size = min((len(word) - 1) // 2, 4)
        if len(word) not in self._by_ends:
            starts, ends = defaultdict(list), defaultdict(list)
            for length in range(len(word) - 1, len(word) + 2):
                for listed in self._by_length.get(length, ()):
                    starts[listed[:size]].append(listed)
                    ends[listed[-size:]].append(listed)
            self._by_ends[len(word)] = starts, ends
        by_start, by_end = self._by_ends[len(word)]
        choices = by_start.get(word[:size], []) + by_end.get(word[-size:], [])
        found = process.extract(word, choices, scorer=OSA.distance, score_cutoff=slips, limit=None)
        return {listed: int(distance) for listed, distance, _ in found}

    def alike_but_for_repeats(self, word: str) -> list[str]:
        return self._by_squeezed.get(squeeze(word), "").split()

    def alike_but_for_order(self, word: str) -> list[str]:
        """Words with the same first and last letter, and the same letters between them."""
        if len(word) not in self._by_letters:
            table = defaultdict(list)
            for listed in self._by_length.get(len(word), ()):
                table[_inside_sorted(listed)].append(listed)
            self._by_letters[len(word)] = table
        return self._by_letters[len(word)].get(_inside_sorted(word), [])

    @cached_property
    def _by_squeezed(self) -> dict[str, str]:
        # Strings in place of lists take a third of the memory, and cost the garbage collector nothing.
        words = [word for words in self._by_length.values() for word in words]
        index: dict[str, str] = {}
        for word, key in zip(words, squeeze("\n".join(words)).split(), strict=False):
            index[key] = f"{index.get(key, '')} {word}"
        return index
