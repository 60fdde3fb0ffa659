"""What can be said of a word whatever its context, and what it may have been before an attack."""

import math
from collections.abc import Mapping
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from fgws_detect.languages import Language
from fgws_detect.models.base import Floats

from .context import Context
from .corpus import Corpus
from .leanings import Leanings

GUESSES = 4
NO_GUESS = -8.0
FEATURES = (
    *("zipf", "count", "seen", "rate", "in_dictionary", "length", "letters", "originals", "odds"),
    *("leaning", "ratio", "leaning_gain", "ratio_gain", "motive"),
)

_MOST_CACHED = 200_000  # words times classes
_LONGEST_WORD = 24
_RARE_ZIPF = 3.5  # a commoner word is not taken for a typo
_TYPO_CHANCE = 0.1  # against a synonym of the same frequency


class Profile(NamedTuple):
    """`rows` and `guesses` have an entry for each class that the model may predict."""

    handle: tuple[float, ...]
    rows: list[Floats]
    """`FEATURES`, and then for each guess the logarithm of its weight and its handle."""
    guesses: list[list[str]]
    """The likeliest originals."""


class Profiles:
    """An attacker replaces a word that spoke against the class now predicted. So a word is suspect when it is
    rare beside its synonyms and near spellings, and those lean away from that class more than it does.
    """

    def __init__(
        self,
        language: Language,
        corpus: Corpus,
        context: Context,
        leanings: Leanings,
        more: Mapping[str, str],
    ) -> None:
        """`more` gives words a further candidate, from the user's own thesaurus or neighbours."""
        self.language, self.corpus, self.context, self.leanings, self.more = (
            language,
            corpus,
            context,
            leanings,
            more,
        )
        # A last row of zeros answers for unknown words.
        self._asked = np.pad(leanings.values, ((0, 1), (0, 0)))
        self._counted = np.pad(corpus.opinion.ratios, ((0, 1), (0, 0)))
        self._cache: dict[str, Profile] = {}

    def of(self, words: list[str]) -> list[Profile]:
        if len(self._cache) * self._asked.shape[1] > _MOST_CACHED:
            self._cache = {}
        cache = self._cache
        return [cache.get(word) or cache.setdefault(word, self._profile(word)) for word in words]

    def _profile(self, word: str) -> Profile:
        chances = _originals(self.language, word) | ({self.more[word]: 1.0} if word in self.more else {})
        originals, rate = list(chances), self.context.rate(word)
        # The word itself comes last with a tiny weight, which keeps every sum above zero.
        odds = np.array(
            [*(chance * self.context.rate(other) / rate for other, chance in chances.items()), 1e-3]
        )
        asked = self._asked[[self.leanings.index.get(other, -1) for other in [*originals, word]]]
        counted = self._counted[[self.corpus.opinion.index.get(other, -1) for other in [*originals, word]]]
        # For each original and class: how much the swap would have helped that class.
        by_model, by_counts = asked[-1] - asked, counted[-1] - counted
        weights = odds[:, None] * (np.maximum(by_model + 2 * by_counts, 0) + 0.05) ** 2
        shares = odds / (1 + odds.sum())
        by_class = [
            asked[-1],
            counted[-1],
            shares @ by_model,
            shares @ by_counts,
            np.log(weights.sum(axis=0)),
        ]
        shared = [*self._rarity(word), math.log1p(len(originals)), math.log(odds.sum())]
        profile = Profile(self.context.handle(word), [], [])
        for own, column in zip(np.transpose(by_class).tolist(), np.log(weights[:-1]).T.tolist(), strict=True):
            best = sorted(zip(column, originals, strict=True), reverse=True)[:GUESSES]
            cells = [cell for weight, guess in best for cell in (weight, *self.context.handle(guess))]
            cells += [-np.inf, 0, 0, 0, 0] * (GUESSES - len(best))
            profile.rows.append(np.array(shared + own + cells))
            profile.guesses.append([guess for _, guess in best])
        return profile

    def _rarity(self, word: str) -> list[float]:
        count = self.corpus.counts.get(word, 0)
        return [
            self.language.frequencies().get(word, 0),
            math.log1p(count),
            count > 0,
            math.log(self.context.rate(word)),
            word in self.language.dictionary(),
            min(len(word), 15),
            word.isalpha(),
        ]


@lru_cache(maxsize=30_000)
def _originals(language: Language, word: str) -> dict[str, float]:
    """Each word that could have become this one, with how readily."""
    if len(word) > _LONGEST_WORD or word in language.stop_words:
        return {}
    zipf, thesaurus = language.frequencies(), language.thesaurus()
    misspelt = word.isascii() and zipf.get(word, 0) < _RARE_ZIPF
    chances = dict.fromkeys(
        filter(zipf.__contains__, _near_spellings(word) if misspelt else ()), _TYPO_CHANCE
    )
    chances |= dict.fromkeys(
        filter(zipf.__contains__, language.synonyms(word, thesaurus) if thesaurus else ()), 1.0
    )
    return {
        other: chance
        for other, chance in chances.items()
        if other != word and other not in language.stop_words
    }


def _near_spellings(word: str) -> list[str]:
    """One deletion, swap, insertion or substitution away."""
    cuts = [(word[:at], word[at : at + 1], word[at + 1 :]) for at in range(len(word) + 1)]
    near = [head + tail for head, _, tail in cuts]
    near += [head + tail[:1] + own + tail[1:] for head, own, tail in cuts]
    near += [
        head + new + rest
        for head, own, tail in cuts
        for rest in (own + tail, tail)
        for new in ascii_lowercase
    ]
    return near
