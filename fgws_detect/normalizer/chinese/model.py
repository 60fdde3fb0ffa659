"""How likely a run of characters is, in Chinese at large and in the user's own text."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from fgws_detect.languages.chinese.ngrams import BREAK, OTHER, STEPS_PER_POWER, chinese_ngrams, symbols
from fgws_detect.text.patterns import lazy_re
from fgws_detect.text.samples import FEWEST_TEXTS

_REPEAT = lazy_re(f"(?<=[{BREAK}])[{BREAK}]+|(?<={OTHER}){OTHER}+")
_UNSEEN = 1e-8
_USUAL_PAIR = 2e-6
_MOST_LEARNED = 300_000
# The user's counts outweigh the general model once a context has been seen this often,
_PRIOR_COUNT = 40
# and never drown it, since their sample lacks most of what can be said.
_MOST_WEIGHT = 0.7


def collapse(marks: str) -> str:
    """A number, a Latin word or a row of punctuation counts once."""
    return _REPEAT.sub("", marks)


def learn(texts: Iterable[str]) -> dict[str, int]:
    """In how many texts each run of one to three characters occurs. Rare runs may be errors, and are left out."""
    counts: Counter[str] = Counter()
    for text in texts:
        marks = collapse(BREAK + symbols(text) + BREAK)
        counts.update({marks[start : start + size] for size in (1, 2, 3) for start in range(len(marks))})
    common = sorted((-count, gram) for gram, count in counts.items() if count >= FEWEST_TEXTS)
    return dict(sorted((gram, -count) for count, gram in common[:_MOST_LEARNED]))


class CharacterModel:
    """Interpolated character trigrams over the output of `symbols`."""

    def __init__(self, vocabulary: Mapping[str, int]) -> None:
        self._follows, self._left = chinese_ngrams()
        self._learned = vocabulary
        if vocabulary:
            self._mix_in(vocabulary)
        self._pairs = [gram for gram in self._follows if len(gram) == 2]
        self._usual: dict[str, set[str]] = defaultdict(set)
        for pair in self._pairs:
            if self._follows[pair] * self._follows.get(pair[0], 0.0) > _USUAL_PAIR:
                self._usual[pair[0]].add(pair[1])

    def _mix_in(self, counts: Mapping[str, int]) -> None:
        continued: Counter[str] = Counter()
        for gram, count in counts.items():
            continued[gram[:-1]] += count
        # The share of the rare runs, which were left out, stays with the general model.
        totals = {context: max(n, counts.get(context, 0)) + _PRIOR_COUNT for context, n in continued.items()}
        totals[""] = totals.get("", 0) + 100 * _PRIOR_COUNT
        general = {
            context: 1 - _MOST_WEIGHT * continued[context] / total for context, total in totals.items()
        }
        self._follows = {gram: p * general.get(gram[:-1], 1.0) for gram, p in self._follows.items()}
        self._left = self._left | {
            context: self._left.get(context, 1.0) * w for context, w in general.items()
        }
        for gram, count in counts.items():
            self._follows[gram] = self._follows.get(gram, 0.0) + _MOST_WEIGHT * count / totals[gram[:-1]]

    def was_learned(self, run: str) -> bool:
        """Whether two or three characters stand together in several of the user's own texts."""
        return len(run) > 1 and run in self._learned

    def usual_followers(self, char: str) -> set[str]:
        """The characters with which `char` forms a common word or phrase."""
        return self._usual[char]

    def pair_rarities(self, alphabet: Sequence[str]) -> NDArray[np.uint8]:
        """-log10 P(second | first) in whole steps, a row for each first character."""
        ids = {char: index for index, char in enumerate(alphabet)}
        alone = np.array([self._follows.get(char, _UNSEEN) for char in alphabet])
        left = np.array([self._left.get(char, 1.0) for char in alphabet])
        table = np.add.outer(_rarity(left), _rarity(alone))
        pairs = [gram for gram in self._pairs if gram[0] in ids and gram[1] in ids]
        first, second = (np.array([ids[pair[side]] for pair in pairs]) for side in (0, 1))
        table[first, second] = _rarity(left[first] * alone[second] + [self._follows[pair] for pair in pairs])
        return table

    def score(self, marks: str) -> float:
        """log10 of the probability of a few characters. The first two are only context."""
        follows, left = self._follows.get, self._left.get
        probability = 1.0
        before = marks[:2]
        y = before[1]
        for z in marks[2:]:
            pair = y + z
            shorter = follows(pair, 0.0) + left(y, 1.0) * follows(z, _UNSEEN)
            probability *= follows(before + z, 0.0) + left(before, 1.0) * shorter
            y, before = z, pair
        return math.log10(probability)


def _rarity(probabilities: NDArray[np.float64]) -> NDArray[np.uint8]:
    return (-STEPS_PER_POWER * np.log10(probabilities)).round().clip(0, 127).astype(np.uint8)
