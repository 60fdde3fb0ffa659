"""A language's word frequencies in a fifth of the memory that a dictionary of them would take."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import wordfreq
from wordfreq.preprocess import preprocess_text

# Words down to this Zipf value are kept as strings. They are a tenth of a large list, and 95% of any text.
_COMMON = 2.6
# A bit for each slot of the hashes rules out most strings that are no word, without a search.
_SLOTS = 2**23
_CASE_FOLDED = ("de", "el")  # ß and ς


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
        hashes = np.fromiter(map(hash, chain.from_iterable(buckets)), np.int64)
        # Strings of the same bytes, as "c0" and "っ", share every hash. The commoner must answer in every process.
        order = np.argsort(hashes, kind="stable")
        self._hashes = hashes[order]
        self._buckets = np.repeat(np.arange(len(buckets), dtype=np.int16), list(map(len, buckets)))[order]
        taken = np.zeros(_SLOTS, np.bool_)
        taken[hashes & (_SLOTS - 1)] = True
        self._taken = np.packbits(taken, bitorder="little")
        self._rare = ["\n".join(words).encode() for words in buckets[cut:] if words]
        self._letters = frozenset("".join(chain.from_iterable(buckets[:400])))

    def get(self, word: str, default: Any = None) -> Any:
        if zipf := self.common.get(word):
            return zipf
        if not (word.isascii() or self._letters.issuperset(word)):
            word = preprocess_text(word.replace("’", "'"), self._code)  # type: ignore[arg-type]
        hashes, key = self._hashes.data, hash(word)
        at = bisect_left(hashes, key)
        return _zipf(self._buckets.data[at]) if at < len(hashes) and hashes[at] == key else default

    def among(self, words: Sequence[str]) -> list[str]:
        """Those of many words that were counted, as they stand but for letter case."""
        if not words:
            return []
        folded = map(str.casefold, words) if self._code in _CASE_FOLDED else words
        keys = np.fromiter(map(hash, folded), np.int64, len(words))
        slots = keys & (_SLOTS - 1)
        (likely,) = (self._taken.take(slots >> 3) & (1 << (slots & 7))).nonzero()
        keys = keys[likely]
        found = likely[self._hashes.take(self._hashes.searchsorted(keys), mode="clip") == keys]
        return [words[at] for at in found.tolist()]

    def __getitem__(self, word: str) -> float:
        if zipf := self.get(word):
            return zipf
        raise KeyError(word)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.get(word) is not None

    def __iter__(self) -> Iterator[str]:
        yield from self.common
        for words in self._rare:
            yield from map(_as_written, words.decode().split("\n"))

    def __len__(self) -> int:
        return len(self._hashes)


def _zipf(bucket: int) -> float:
    return (900 - bucket) / 100


def _as_written(word: str) -> str:
    """Case folding has taken away the final form of the Greek sigma."""
    return word[:-1] + "ς" if word.endswith("σ") and len(word) > 1 else word
