"""Finding the words that are spelt nearly like a string."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

_REPEAT = re.compile(r"(.)\1+")


def squeeze(word: str) -> str:
    """Each run of one letter as a single letter."""
    return _REPEAT.sub(r"\1", word)


def _deletions(word: str) -> set[str]:
    return {word[:i] + word[i + 1 :] for i in range(len(word))}


class SpellingIndex:
    """A symmetric-delete index, built one word length at a time.

    `symspellpy` has the same index, but takes seconds to build all of it before its first answer.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self._by_length: dict[int, list[str]] = defaultdict(list)
        for word in words:
            self._by_length[len(word)].append(word)
        self._indexes: dict[int, dict[str, str]] = {}

    def near(self, word: str, *, deletions: int) -> set[str]:
        """Words that, whole or less one letter, equal `word` less up to `deletions` letters."""
        keys = {word}
        for _ in range(deletions):
            keys = keys.union(*map(_deletions, keys))
        found: set[str] = set()
        for key in keys:
            for length in (len(key), len(key) + 1):
                if words := self._index(length).get(key):
                    found.update(words.split())
        return found

    def _index(self, length: int) -> dict[str, str]:
        if length not in self._indexes:
            # Strings in place of lists take a third of the memory, and cost the garbage collector nothing.
            index: dict[str, str] = {}
            for word in self._by_length.get(length, ()):
                for key in (word, *_deletions(word)):
                    index[key] = f"{index[key]} {word}" if key in index else word
            self._indexes[length] = index
        return self._indexes[length]

    def alike_but_for_repeats(self, word: str) -> list[str]:
        return self._by_squeezed.get(squeeze(word), "").split()

    @cached_property
    def _by_squeezed(self) -> dict[str, str]:
        words = [word for words in self._by_length.values() for word in words]
        index: dict[str, str] = {}
        for word, key in zip(words, squeeze("\n".join(words)).split(), strict=False):
            index[key] = f"{index.get(key, '')} {word}"
        return index
