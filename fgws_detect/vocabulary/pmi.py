"""Pointwise mutual information: how much more often two words meet than chance would have it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.lexicons.hashing import Hashes, hashes_of_terms, pair_hashes
from fgws_detect.lexicons.word_list import PairCounts

_PRIOR_WORDS = 30_000  # the language at large counts as this many words of domain text
_DOMAIN_FLOOR = 0.3

RATED = np.dtype([("hash", "u8"), ("domain_rate", "f8"), ("general_rate", "f8")])
"""A word and its probabilities. All zeros stand for a text's start or end, whose PMI with any word is 0."""


class PMI(NamedTuple):
    """Of neighbouring words, in the user's domain, which has `total` words, and in the language at large."""

    total: int
    domain: PairCounts
    general: PairCounts

    @classmethod
    def of(cls, total: int, counts: Mapping[str, int], general: PairCounts) -> "PMI":
        """`counts` are the domain's, of "first second"."""
        return cls(total, PairCounts(hashes_of_terms(list(counts)), np.array(list(counts.values()))), general)

    def rated(self, hashes: Hashes, counts: Floats, zipfs: Floats) -> np.ndarray:
        """A `RATED` for each word, from its count in the domain and its Zipf value."""
        words = np.empty(len(hashes), RATED)
        words["hash"] = hashes
        words["general_rate"] = general = 10 ** (np.where(zipfs > 0, zipfs, 0.5) - 9)
        words["domain_rate"] = (counts + _PRIOR_WORDS * general) / (self.total + _PRIOR_WORDS)
        return words

    def between(self, first: np.ndarray, second: np.ndarray) -> tuple[Floats, Floats]:
        """For arrays of `RATED`: in the domain, and at large. Near 0 where the words are too rare to tell."""
        pairs = pair_hashes(first["hash"], second["hash"])
        # A pair that is not listed may have nearly the count of the rarest that is.
        floor = self.general.least / 3
        in_domain = self.total * (first["domain_rate"] * second["domain_rate"])
        at_large = self.general.total * (first["general_rate"] * second["general_rate"])
        return (
            np.log((self.domain.get(pairs) + _DOMAIN_FLOOR) / (in_domain + _DOMAIN_FLOOR)),
            np.log((self.general.get(pairs) + floor) / (at_large + floor)),
        )
