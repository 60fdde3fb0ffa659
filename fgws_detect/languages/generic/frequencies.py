"""A language's word frequencies in a fifth of the memory that a dictionary of them would take."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np
import wordfreq
from wordfreq.preprocess import preprocess_text

# Words down to this Zipf value are kept as strings. They are a tenth of a large list, and 95% of any text.
_COMMON = 2.6


class Frequencies(Mapping[str, float]):
    """Zipf values of lower-case words, from the commonest down. Rare words are looked up by their hashes.

    A word is found under any spelling that `wordfreq` counts as the same: with ß or ss, with or without the vowel
    points of Arabic and Hebrew, in either of Serbian's scripts.
    """

    def __init__(self, code: str) -> None:
        self._code = code
        # `wordfreq`'s other readers would keep every string in their caches.
        buckets = wordfreq.read_cBpack(wordfreq.available_languages("best")[code])
        cut = round((9 - _COMMON) * 100) + 1
        self.common = {
            _as_written(word): zipf
            for i, words in enumerate(buckets[:cut])
            for zipf in [_zipf(i)]
            for word in words
        }
        rare = buckets[cut:]
        hashes = np.fromiter(map(hash, chain.from_iterable(rare)), np.int64)
        order = np.argsort(hashes)
        positions = np.repeat(np.arange(cut, cut + len(rare), dtype=np.int16), list(map(len, rare)))
        self._hashes = array("q", hashes[order].tobytes())
        self._positions = array("h", positions[order].tobytes())
        self._rare = ["\n".join(words) for words in rare if words]

    def get(self, word: str, default: Any = None) -> Any:
        if zipf := self.common.get(word):
            return zipf
        if not word.isascii():
            word = preprocess_text(word.replace("’", "'"), self._code)
            if zipf := self.common.get(_as_written(word)):
                return zipf
        at = bisect_left(self._hashes, key := hash(word))
        return _zipf(self._positions[at]) if at < len(self._hashes) and self._hashes[at] == key else default

    def __getitem__(self, word: str) -> float:
        if zipf := self.get(word):
            return zipf
        raise KeyError(word)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.get(word) is not None

    def __iter__(self) -> Iterator[str]:
        yield from self.common
        for words in self._rare:
            yield from map(_as_written, words.split("\n"))

    def __len__(self) -> int:
        return len(self.common) + len(self._hashes)


def _zipf(bucket: int) -> float:
    return (900 - bucket) / 100


def _as_written(word: str) -> str:
    """Case folding has taken away the final form of the Greek sigma."""
    return word[:-1] + "ς" if word.endswith("σ") and len(word) > 1 else word
