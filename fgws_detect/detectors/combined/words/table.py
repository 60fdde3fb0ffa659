"""What can be said of a word whatever its context. Each distinct word is looked up once, and kept as bytes."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from fgws_detect.caching import BatchCache

from .originals import originals
from .pmi import KEY, PMI, PairTable, looked_up
from .readability import length_of, unreadable_shares

if TYPE_CHECKING:
    from ..domain import Domain

GUESSES = 4
RARITY = ("zipf", "count", "seen", "rate", "in_dictionary", "length", "letters")
SWAP = ("originals", "odds", "class_score", "ratio", "class_score_gain", "ratio_gain", "motive")

ENTRY = np.dtype(
    [
        ("key", KEY),
        *((name, "i4") for name in ("class_scores_row", "surrogate_row", "pair_id", "is_content")),
        *((name, "f8") for name in ("length", "unreadable", "unfamiliar")),
    ]
)
"""A row of -1 means that the table lacks the word."""
PROFILE = np.dtype(
    [
        *((name, "f8") for name in (*RARITY, *SWAP)),
        ("guess_weights", "f8", GUESSES),
        ("guess_keys", KEY, GUESSES),
        ("guess_positions", "i2", GUESSES),
    ]
)
"""Guesses are the likeliest of `WordTable.originals`, by their positions there."""


class _Cache:
    """Records by word. Joining bytes is the quickest way from a list of words to an array of records."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self._records: BatchCache[Any, bytes] = BatchCache()

    def get(self, keys: Sequence[Any], compute: Callable[[list[Any]], np.ndarray]) -> np.ndarray:
        records = self._records.covering(
            keys, lambda new: compute(new).view(f"V{self.dtype.itemsize}").tolist()
        )
        return np.frombuffer(b"".join(map(records.__getitem__, keys)), self.dtype)


class WordTable:
    """An attacker replaces a word that spoke against the outcome that now holds. So a word is suspect when it is
    rare beside its synonyms and near spellings, and those speak for that outcome less than it does.
    """

    def __init__(self, domain: "Domain") -> None:
        self.domain, self.language = domain, domain.language
        self.pmi = PMI(self.language, sum(domain.counts.values()), domain.pair_counts)
        # A last row of zeros answers for unknown words.
        self.class_scores = np.pad(domain.class_scores.values, ((0, 1), (0, 0)))
        self.ratios = np.pad(domain.surrogate.ratios, ((0, 1), (0, 0)))
        self.pair_rows = PairTable(
            {term: row + 1 for term, row in domain.surrogate.index.items() if " " in term}
        )
        self._entries, self._profiles = _Cache(ENTRY), _Cache(PROFILE)

    @cached_property
    def class_scores_from_median(self) -> np.ndarray:
        """So that a word that says nothing has 0, in standard deviations among the domain's own words."""
        scores = self.domain.class_scores
        own = [word in self.domain.counts for word in scores.words]
        if not any(own):
            return self.class_scores
        values = scores.values - np.median(scores.values, axis=0)
        return np.pad(values / (values[own].std() or 1), ((0, 1), (0, 0)))

    def entries(self, words: Sequence[str]) -> np.ndarray:
        """An `ENTRY` for each lower-case word."""
        return self._entries.get(words, self._new_entries)

    def profiles(self, words: Sequence[tuple[str, int]]) -> np.ndarray:
        """A `PROFILE` for each lower-case word, with the outcome that holds for its text."""
        return self._profiles.get(words, self._new_profiles)

    def originals(self, word: str) -> list[tuple[str, float]]:
        """In a fixed order, with the candidate that the user's own thesaurus or neighbours give."""
        chances = originals(self.language, word, self.domain.version)
        if own := self.domain.substitutes.table.get(word):
            chances = chances | {own: 1.0}
        return sorted(chances.items(), reverse=True)

    def _new_entries(self, words: list[str]) -> np.ndarray:
        domain, entries = self.domain, np.zeros(len(words), ENTRY)
        counts, zipfs = looked_up(domain.counts, words, 0), looked_up(self.language.frequencies(), words, 0.0)
        is_allowed = np.array(list(map(domain.substitutes.allow.__contains__, words)))
        entries["key"] = self.pmi.keys(words, counts, zipfs)
        entries["class_scores_row"] = looked_up(domain.class_scores.index, words, -1)
        entries["surrogate_row"] = looked_up(domain.surrogate.index, words, -1)
        entries["pair_id"] = looked_up(self.pair_rows.ids, words, 0)
        entries["is_content"] = ~is_allowed & ~np.array(
            list(map(self.language.stop_words.__contains__, words))
        )
        entries["length"] = lengths = np.array(list(map(length_of, words)))
        entries["unreadable"] = unreadable_shares(words, lengths, counts, zipfs, self.language) * ~is_allowed
        entries["unfamiliar"] = (counts == 0) & ~is_allowed
        return entries

    def _new_profiles(self, asked: list[tuple[str, int]]) -> np.ndarray:
        words, outcomes = [word for word, _ in asked], np.array([outcome for _, outcome in asked])
        candidates = list(map(self.originals, words))
        sizes = np.array(list(map(len, candidates)))
        owners = np.repeat(np.arange(len(words)), sizes)
        own, others = self.entries(words), self.entries([other for other, _ in chain(*candidates)])

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(owners, values, len(words))

        class_score = self.class_scores[own["class_scores_row"], outcomes]
        ratio = self.ratios[own["surrogate_row"], outcomes]
        # For each original: how much the swap would have helped the outcome, and how likely the swap is.
        by_model = class_score[owners] - self.class_scores[others["class_scores_row"], outcomes[owners]]
        by_counts = ratio[owners] - self.ratios[others["surrogate_row"], outcomes[owners]]
        chances = np.array([chance for _, chance in chain(*candidates)])
        odds = chances * others["key"]["domain_rate"] / own["key"]["domain_rate"][owners]
        weights = odds * (np.maximum(by_model + 2 * by_counts, 0) + 0.05) ** 2
        all_odds = total(odds) + 1e-3  # the word itself, with a tiny weight, keeps every sum above zero

        profiles = np.zeros(len(words), PROFILE)
        for name, column in {
            **self._rarity(words),
            "rate": np.log(own["key"]["domain_rate"]),
            "originals": np.log1p(sizes),
            "odds": np.log(all_odds),
            "class_score": class_score,
            "ratio": ratio,
            "class_score_gain": total(odds * by_model) / (1 + all_odds),
            "ratio_gain": total(odds * by_counts) / (1 + all_odds),
            "motive": np.log(total(weights) + 1e-3 * 0.05**2),
            "guess_weights": -np.inf,
        }.items():
            profiles[name] = column
        order = np.lexsort((-weights, owners))
        starts = (np.cumsum(sizes) - sizes)[owners]
        ranks = np.arange(len(order)) - starts
        top = ranks < GUESSES
        best, slots = order[top], (owners[top], ranks[top])
        profiles["guess_weights"][slots] = np.log(weights[best])
        profiles["guess_keys"][slots] = others["key"][best]
        profiles["guess_positions"][slots] = best - starts[top]
        return profiles

    def _rarity(self, words: list[str]) -> dict[str, list[float]]:
        zipf, dictionary = self.language.frequencies(), self.language.dictionary()
        counts = [self.domain.counts.get(word, 0) for word in words]
        return {
            "zipf": [zipf.get(word, 0) for word in words],
            "count": list(map(math.log1p, counts)),
            "seen": [count > 0 for count in counts],
            "in_dictionary": [word in dictionary for word in words],
            "length": [min(len(word), 15) for word in words],
            "letters": [word.isalpha() for word in words],
        }
