"""How common words are, alone and beside each other."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fgws_detect.languages import Language
from fgws_detect.models.base import Floats

from .corpus import Corpus

_PRIOR_WORDS = 30_000  # the language at large counts as this many words of domain text
_DOMAIN_FLOOR = 0.3

EDGE = (0.0, 0.0, 0.0, 0.0)
"""The handle of the nothing before and after a text. It fits any word."""


class _Pairs:
    """Counts of word pairs under integer keys, so that a whole batch is looked up at once."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        words = " ".join(counts).split(" ") if counts else []
        self.ids = {word: number for number, word in enumerate(dict.fromkeys(words), start=1)}
        numbers = np.array([self.ids[word] for word in words], dtype=np.int64)
        keys = np.r_[numbers[::2] << 32 | numbers[1::2], np.iinfo(np.int64).max]
        order = np.argsort(keys)
        self._keys, self._counts = keys[order], np.array([*counts.values(), 0], dtype=float)[order]
        self.total = float(self._counts.sum())
        # A pair that is not listed may still have nearly the count of the rarest that is.
        self.floor = min(counts.values(), default=1) / 3

    def count(self, first: Floats, second: Floats) -> Floats:
        keys: NDArray[np.int64] = first.astype(np.int64) << 32 | second.astype(np.int64)
        at = np.searchsorted(self._keys, keys)
        return np.where(self._keys[at] == keys, self._counts[at], 0.0)


@cache
def _general_pairs(language: Language) -> _Pairs:
    return _Pairs(language.pair_counts())


class Context:
    def __init__(self, language: Language, corpus: Corpus) -> None:
        self._counts, self._zipf = corpus.counts, language.frequencies()
        self._total = sum(corpus.counts.values())
        self._domain, self._general = _Pairs(corpus.pairs), _general_pairs(language)

    def rate(self, word: str) -> float:
        """The word's probability in the domain."""
        prior = _PRIOR_WORDS * self._general_rate(word)
        return (self._counts.get(word, 0) + prior) / (self._total + _PRIOR_WORDS)

    def _general_rate(self, word: str) -> float:
        return 10 ** (self._zipf.get(word, 0.5) - 9)

    def handle(self, word: str) -> tuple[float, float, float, float]:
        """What `fit` needs to know of a word."""
        numbers = self._domain.ids.get(word, 0), self._general.ids.get(word, 0)
        return *numbers, self.rate(word), self._general_rate(word)

    def fit(self, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        """For arrays of handles, the logarithm of how much more often the two meet than chance would have it,
        in the domain and in the language at large. Near 0 where the words are too rare to tell.
        """
        general, chance = self._general, first * second
        domain = self._domain.count(first[..., 0], second[..., 0]) + _DOMAIN_FLOOR
        at_large = general.count(first[..., 1], second[..., 1]) + general.floor
        return (
            np.log(domain / (self._total * chance[..., 2] + _DOMAIN_FLOOR)),
            np.log(at_large / (general.total * chance[..., 3] + general.floor)),
        )
