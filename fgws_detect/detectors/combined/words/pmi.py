"""Pointwise mutual information: how much more often two words meet than chance would have it."""

from collections.abc import Mapping, Sequence
from itertools import repeat

import numpy as np

from fgws_detect.languages import Language
from fgws_detect.lexicons.hashing import hashes_of, pair_hashes
from fgws_detect.models.base import Floats

_PRIOR_WORDS = 30_000  # the language at large counts as this many words of domain text
_DOMAIN_FLOOR = 0.3

KEY = np.dtype([("domain_id", "i4"), ("general_id", "u8"), ("domain_rate", "f8"), ("general_rate", "f8")])
"""What `PMI.between` looks a word up by. All zeros stand for a text's start or end, whose PMI with any word is 0."""


def looked_up(table: Mapping[str, float], words: Sequence[str], default: float) -> np.ndarray:
    return np.array(list(map(table.get, words, repeat(default))))


class PairTable:
    """A number for each "first second", under integer keys, so that a whole batch is looked up at once."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        words = " ".join(counts).split(" ") if counts else []
        self.ids = {word: number for number, word in enumerate(dict.fromkeys(words), start=1)}
        numbers = np.fromiter(map(self.ids.__getitem__, words), np.int64, len(words))
        keys = np.r_[numbers[::2] << 32 | numbers[1::2], np.iinfo(np.int64).max]
        order = np.argsort(keys)
        self._keys, self._counts = keys[order], np.array([*counts.values(), 0], dtype=float)[order]
        self.total = float(self._counts.sum())
        # A pair that is not listed may still have nearly the count of the rarest that is.
        self.floor = min(counts.values(), default=1) / 3

    def get(self, first: np.ndarray, second: np.ndarray) -> Floats:
        keys = first.astype(np.int64) << 32 | second
        at = self._keys.searchsorted(keys)
        return np.asarray(self._counts[at] * (self._keys[at] == keys))


class PMI:
    """Of neighbouring words, in the user's domain and in the language at large."""

    def __init__(self, language: Language, total: int, pair_counts: Mapping[str, int]) -> None:
        """The domain has `total` words."""
        self._total, self._domain, self._general = total, PairTable(pair_counts), language.pair_counts()

    def keys(self, words: Sequence[str], counts: np.ndarray, zipfs: Floats) -> np.ndarray:
        """A `KEY` for each word, from its count in the domain and its Zipf value. A rate is the word's probability."""
        keys = np.zeros(len(words), KEY)
        keys["domain_id"] = looked_up(self._domain.ids, words, 0)
        keys["general_id"] = hashes_of(words)
        keys["general_rate"] = general = 10 ** (np.where(zipfs > 0, zipfs, 0.5) - 9)
        keys["domain_rate"] = (counts + _PRIOR_WORDS * general) / (self._total + _PRIOR_WORDS)
        return keys

    def between(self, first: np.ndarray, second: np.ndarray) -> tuple[Floats, Floats]:
        """For arrays of keys: in the domain, and at large. Near 0 where the words are too rare to tell."""
        general = self._general
        in_domain = self._domain.get(first["domain_id"], second["domain_id"]) + _DOMAIN_FLOOR
        at_large = general.get(pair_hashes(first["general_id"], second["general_id"])) + general.least / 3
        return (
            np.log(
                in_domain / (self._total * (first["domain_rate"] * second["domain_rate"]) + _DOMAIN_FLOOR)
            ),
            np.log(
                at_large
                / (general.total * (first["general_rate"] * second["general_rate"]) + general.least / 3)
            ),
        )
