"""Records of words, whatever their context. Those of a batch's new words are made together, on arrays, and kept."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np

from fgws_detect.arrays import Floats, Indices
from fgws_detect.caching import RecordCache, keys_of
from fgws_detect.lexicons.hashing import LONGEST, Hashes, HashIndex, hashes_of
from fgws_detect.text.stray import as_typed

from .class_scores import ClassScores
from .originals import OriginalFinder
from .pmi import PMI, RATED
from .readability import length_of, unreadable_shares
from .surrogate import Surrogate

RARITY = ("zipf", "count", "seen", "rate", "in_dictionary", "length", "letters")
SWAP = ("originals", "odds", "class_score", "ratio", "class_score_gain", "ratio_gain", "swap_weight")
GUESSES = 4
_POOREST_GUESS = -3.0  # the logarithm of its weight

ENTRY = np.dtype(
    [
        ("rated", RATED),
        *((name, "i8") for name in ("key", "class_scores_row", "surrogate_row")),
        *((name, "f8") for name in ("count", "zipf", "is_content", "length", "unreadable", "unfamiliar")),
    ]
)
"""What the checks ask of any word. A row of -1 means that the table lacks it."""
PROFILE = np.dtype(
    [("features", "f8", len(RARITY + SWAP)), ("guess_weights", "f8", GUESSES), ("guesses", RATED, GUESSES)]
)
"""What tells whether an attack put a word in. Guesses are its likeliest originals; an empty place weighs -inf."""


class Vocabulary:
    """An attacker replaces a word that spoke against the outcome that now holds. So a word is suspect when it is
    rare beside its synonyms and near spellings, and those speak for that outcome less than it does.

    `counts` and `pair_counts` are of the user's text, the latter of "first second". `allowed` words are never suspect.
    """

    def __init__(
        self,
        counts: Mapping[str, int],
        pair_counts: Mapping[str, int],
        surrogate: Surrogate,
        class_scores: ClassScores,
        originals: OriginalFinder,
        allowed: Collection[str],
    ) -> None:
        self.counts, self.pair_counts, self.surrogate = counts, pair_counts, surrogate
        self.class_scores, self.originals, self.allowed = class_scores, originals, allowed
        self.language = originals.language
        self.pmi = PMI.of(sum(counts.values()), pair_counts, self.language.pair_counts())
        self._counted = HashIndex(hashes_of(list(counts)))
        self._counts = np.array([*counts.values(), 0], float)
        self._entries, self._profiles = RecordCache(ENTRY), RecordCache(PROFILE)

    def entries(self, words: Sequence[str]) -> np.ndarray:
        """An `ENTRY` for each of some distinct lower-case words."""
        return self._entries.get(keys_of(words), lambda new: self._new_entries([words[at] for at in new]))

    def profiles(
        self, words: Sequence[str], entries: np.ndarray, ids: Indices, outcomes: Indices
    ) -> np.ndarray:
        """A `PROFILE` for each distinct pair of a word, `words[id]`, and the outcome that holds for its text."""

        def compute(new: list[int]) -> np.ndarray:
            own = ids[new]
            return self._new_profiles(
                [as_typed(words[at]) for at in own.tolist()], entries.take(own), outcomes[new]
            )

        return self._profiles.get(entries["key"][ids] + outcomes, compute)

    @cached_property
    def class_scores_from_median(self) -> Floats:
        """So that a word that says nothing has 0, in standard deviations among the domain's own words."""
        scores = self.class_scores
        if not any(own := [word in self.counts for word in scores.words]):
            return scores.padded
        values = scores.values - np.median(scores.values, axis=0)
        return np.pad(values / (values[own].std() or 1), ((0, 1), (0, 0)))

    def _new_entries(self, written: list[str]) -> np.ndarray:
        words = list(map(as_typed, written))
        hashes = hashes_of(words)
        counts = self._counts[self._counted.find(hashes)]
        zipfs = self.language.zipfs_of(words, hashes)
        is_open = np.array([word not in self.allowed for word in words])
        entries, stop_words = np.empty(len(words), ENTRY), self.language.stop_words
        entries["key"], entries["count"], entries["zipf"] = keys_of(written), counts, zipfs
        entries["rated"] = self.pmi.rated(hashes, counts, zipfs)
        entries["class_scores_row"] = self.class_scores.rows.find(hashes)
        entries["surrogate_row"] = self.surrogate.rows.find(hashes)
        entries["is_content"] = is_open & [word not in stop_words for word in words]
        entries["length"] = lengths = np.fromiter(map(length_of, written), float, len(words))
        entries["unreadable"] = unreadable_shares(words, lengths, counts, zipfs, self.language) * is_open
        entries["unfamiliar"] = (counts == 0) & is_open
        return entries

    def _class_scores(self, hashes: Hashes, outcomes: Indices) -> tuple[Floats, Floats]:
        """How far each word speaks for an outcome: by the model, and by naive Bayes."""
        return (
            self.class_scores.padded[self.class_scores.rows.find(hashes), outcomes],
            self.surrogate.padded_ratios[self.surrogate.rows.find(hashes), outcomes],
        )

    def _new_profiles(self, words: list[str], entries: np.ndarray, outcomes: Indices) -> np.ndarray:
        hashes, rates = entries["rated"]["hash"], entries["rated"]["domain_rate"]
        counts, zipfs, dictionary = entries["count"], entries["zipf"], self.language.dictionary()
        found = self.originals.find(words, hashes, zipfs)
        owners = found.owners
        originals = self.pmi.rated(found.hashes, self._counts[self._counted.find(found.hashes)], found.zipfs)

        def total(values: Floats) -> Floats:
            return np.asarray(np.bincount(owners, values, len(words)))

        # For each original: how much the swap would have helped the outcome, and how likely the swap is.
        class_score, ratio = self._class_scores(hashes, outcomes)
        old_class_score, old_ratio = self._class_scores(found.hashes, outcomes[owners])
        by_model, by_counts = class_score[owners] - old_class_score, ratio[owners] - old_ratio
        odds = found.chances * originals["domain_rate"] / rates[owners]
        weights = odds * (np.maximum(by_model + 2 * by_counts, 0) + 0.05) ** 2
        all_odds = total(odds) + 1e-3  # the word itself, with a tiny weight, keeps every sum above zero
        features = {
            "zipf": zipfs,
            "count": np.log1p(counts),
            "seen": counts > 0,
            "rate": np.log(rates),
            "in_dictionary": list(map(dictionary.__contains__, words)),
            "length": np.minimum(list(map(len, words)), 15),
            "letters": [word[:LONGEST].isalpha() for word in words],
            "originals": np.log1p(np.bincount(owners, minlength=len(words))),
            "odds": np.log(all_odds),
            "class_score": class_score,
            "ratio": ratio,
            "class_score_gain": total(odds * by_model) / (1 + all_odds),
            "ratio_gain": total(odds * by_counts) / (1 + all_odds),
            "swap_weight": np.log(total(weights) + 1e-3 * 0.05**2),
        }
        profiles = np.zeros(len(words), PROFILE)
        profiles["features"] = np.array([features[name] for name in RARITY + SWAP]).T
        profiles["guess_weights"] = -np.inf

        (likely,) = (weights > np.exp(_POOREST_GUESS)).nonzero()
        likely = likely[np.lexsort((-found.ids[likely], -weights[likely], owners[likely]))]
        ranks = np.arange(len(likely)) - owners[likely].searchsorted(owners[likely])
        best, places = likely[ranks < GUESSES], ranks[ranks < GUESSES]
        profiles["guess_weights"][owners[best], places] = np.log(weights[best])
        profiles["guesses"][owners[best], places] = originals[best]
        return profiles
