"""What counts as a word, how common it is, and how well it goes with its neighbours.

All values are powers of ten. A frequency is a Zipf value: log10 of a word's uses in a billion.
"""

import math
import re
from collections.abc import Collection, Mapping
from functools import cache, cached_property
from itertools import takewhile

from fgws_detect.languages.english.spelling import english_pairs, english_words
from fgws_detect.lexicons.frequencies import zipf_frequencies

from .near_spellings import SpellingIndex

ONE_BILLION = 9.0
TRIPLE = re.compile(r"([a-z])\1\1")
SHORT_WORDS = frozenset(
    "a i am an as at be by do go he hi if in is it me my no of oh ok on or so to tv up us we".split()  # noqa: SIM905
)

# A string this common is a word, listed or not: slang, a brand, a contraction.
_EVERYDAY = 3.3
# The bigram list keeps the pairs seen at least 6.4 million times in about 2e13.
_LOG_PAIRS = 13.3
_RAREST_PAIR = math.log10(6.4e6) - _LOG_PAIRS + ONE_BILLION
# The user's counts are read as if their text had at least this many words, so a few rows cannot dominate.
_LEAST_SAMPLE = 100_000


@cache
def _dictionary() -> frozenset[str]:
    zipfs = zipf_frequencies("en")  # from the commonest down
    everyday = takewhile(lambda word: zipfs[word] >= _EVERYDAY, zipfs)
    ordinary, names = english_words()
    return ordinary.union(
        names, (w for w in everyday if w.replace("'", "").isalpha() and not TRIPLE.search(w))
    )


@cache
def _dictionary_index() -> SpellingIndex:
    zipfs, ordinary = zipf_frequencies("en"), english_words().ordinary
    seen = takewhile(lambda word: zipfs[word] >= 1.5, zipfs)
    return SpellingIndex(w for w in seen if w in ordinary or (zipfs[w] >= _EVERYDAY and w in _dictionary()))


def fold(word: str) -> str:
    """The form in which words are looked up."""
    return word.lower().replace("’", "'")


class Lexicon:
    """English at large, and the user's words. Each list is read when it is first needed."""

    def __init__(self, *, allow: Collection[str] = (), vocabulary: Mapping[str, int] | None = None) -> None:
        counts = vocabulary or {}
        sample = max(sum(count for key, count in counts.items() if " " not in key), _LEAST_SAMPLE)
        self._learned = {key: math.log10(count / sample) + ONE_BILLION for key, count in counts.items()}
        self.allowed = frozenset(fold(word) for entry in allow for word in (entry, *entry.split()))
        self._own = {word for word in (*self._learned, *self.allowed) if " " not in word}

    @cached_property
    def words(self) -> frozenset[str]:
        """The strings that are right as they stand."""
        return _dictionary() | self._own if self._own else _dictionary()

    @cached_property
    def _zipfs(self) -> dict[str, float]:
        general = zipf_frequencies("en")
        own = {word: max(self._learned.get(word, 3.0), general.get(word, 0)) for word in self._own}
        return general | own if own else general

    @cached_property
    def indexes(self) -> tuple[SpellingIndex, ...]:
        return _dictionary_index(), SpellingIndex(self._own - _dictionary())

    def is_attested(self, word: str) -> bool:
        return word in self._zipfs

    def zipf(self, word: str) -> float:
        """A string that nobody has counted is less likely the longer it is."""
        return self._zipfs.get(word) or min(0.8, 3.8 - 0.6 * len(word))

    def is_plain_word(self, word: str, *, least: float = 2.0) -> bool:
        """Whether a repair may produce `word`. Nearly any few letters abbreviate something, so ask more of them."""
        if len(word) < 3:
            return word in SHORT_WORDS
        if word in self._own and word not in _dictionary():
            return True
        if word in english_words().ordinary:
            return self.zipf(word) >= (max(least, 3.0) if len(word) == 3 else least)
        return (
            len(word) > 3
            and word in self.words
            and self.zipf(word) >= max(least, 3.6 if len(word) < 6 else _EVERYDAY)
        )

    def affinity(self, first: str, second: str) -> float:
        """How much likelier two words are side by side than by chance. An empty word stands for no neighbour."""
        if first not in self.words or second not in self.words:
            return 0.0
        pair = f"{first} {second}"
        by_chance = self.zipf(first) + self.zipf(second) - ONE_BILLION
        if count := english_pairs().get(pair):
            general = math.log10(count) - _LOG_PAIRS + ONE_BILLION - by_chance
        elif "'" in pair:  # the list has no contractions
            general = 0.0
        else:
            general = min(-0.2, _RAREST_PAIR - 0.5 - by_chance)
        return max(general, self._learned.get(pair, -math.inf) - by_chance, -1.0)

    def fit(self, before: str, words: str, after: str) -> float:
        """How well a word, or several with spaces between them, goes between two others."""
        return self.affinity(before, words.partition(" ")[0]) + self.affinity(words.rpartition(" ")[2], after)
