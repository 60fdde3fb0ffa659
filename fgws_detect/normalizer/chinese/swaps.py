"""Shortlisting the characters that may have been swapped for one that sounds or looks alike.

Every character has dozens of possible originals. A table of character pairs rules out nearly all of them in a
few array operations, so that the trigram model is asked about only a handful.
"""

from collections.abc import Collection, Iterator
from itertools import groupby

import numpy as np

from fgws_detect.caching import bounded_cache
from fgws_detect.languages.chinese.characters import characters
from fgws_detect.languages.chinese.ngrams import BREAK, OTHER, STEPS_PER_POWER

from .confusions import HABITUAL, originals
from .model import CharacterModel
from .proposals import Option, Site

_MOST_ORIGINALS = 40
_NEVER = 1000
_CHARACTERS_AT_ONCE = 4096
# All in powers of ten. A swap stays on the list if, by pairs alone, it falls this far short of its cost at most
# (a habitual slip, twice as far).
_SHORTFALL = 1.5
# Two neighbours may both be wrong if the second is this unlikely after the first, and the two this unlikely:
_ODD_SECOND, _ODD_PAIR = 2.8, 6.0
# They then cost this much less than two swaps far apart.
_SECOND_DISCOUNT = 1.0


class Swaps:
    def __init__(self, steps: Collection[str], model: CharacterModel) -> None:
        self._steps = frozenset(steps)
        self._model = model
        self._alphabet = ["\0", BREAK, OTHER, *characters()]
        self._ids = np.zeros(0x10000, np.intp)
        self._ids[list(map(ord, self._alphabet))] = range(len(self._alphabet))
        self._rarity = model.pair_rarities(self._alphabet)
        # A character's row of originals and costs is filled in when it is first met.
        self._options: dict[str, list[Option]] = {}
        self._originals = np.zeros((len(self._alphabet), _MOST_ORIGINALS), np.intp)
        self._costs = np.full(self._originals.shape, _NEVER, np.int16)
        self._both = bounded_cache(self._find_both)

    def __call__(self, marks: str) -> Iterator[Site]:
        """`marks` is the text as `symbols` gives it."""
        for char in set(marks).difference(self._options):
            self._meet(char)
        padded = BREAK + marks + BREAK
        for start in range(0, len(marks), _CHARACTERS_AT_ONCE):
            yield from self._shortlist(padded[start : start + _CHARACTERS_AT_ONCE + 2], start)

    def _meet(self, char: str) -> None:
        row = self._ids[ord(char)]
        cheapest = sorted(originals(char, self._steps).items(), key=lambda item: item[1])[:_MOST_ORIGINALS]
        self._originals[row, : len(cheapest)] = self._ids[[ord(original) for original, _ in cheapest]]
        costs = [cost - _SHORTFALL * (1 + (char + original in HABITUAL)) for original, (cost, _) in cheapest]
        self._costs[row, : len(cheapest)] = np.multiply(costs, STEPS_PER_POWER)
        self._options[char] = [Option(original, *how) for original, how in cheapest]

    def _shortlist(self, padded: str, offset: int) -> Iterator[Site]:
        ids = self._ids.take(np.frombuffer(padded.encode("utf-16-le"), np.uint16))
        size, rarity = len(self._alphabet), self._rarity.take
        rows = ids * size
        pairs = rarity(rows[:-1] + ids[1:]).astype(np.int16)
        as_written = pairs[:-1] + pairs[1:]
        options = self._originals.take(ids[1:-1], axis=0)
        swapped = self._costs.take(ids[1:-1], axis=0)
        swapped += rarity(rows[:-2, None] + options)
        swapped += rarity(options * size + ids[2:, None])
        hopeful = np.flatnonzero(swapped < as_written[:, None]).tolist()
        for at, indexes in groupby(hopeful, lambda index: index // _MOST_ORIGINALS):
            row = self._options[padded[at + 1]]
            yield Site(offset + at, offset + at + 1, tuple(row[index % _MOST_ORIGINALS] for index in indexes))
        odd = (pairs[1:] > _ODD_SECOND * STEPS_PER_POWER) & (as_written > _ODD_PAIR * STEPS_PER_POWER)
        for at in np.flatnonzero(odd).tolist():
            if both := self._both(padded[at + 1 : at + 3]):
                yield Site(offset + at, offset + at + 2, both)

    def _find_both(self, pair: str) -> tuple[Option, ...]:
        """The common pairs for which both characters may have been swapped."""
        firsts, seconds = (originals(char, self._steps) for char in pair)
        wanted = set(seconds)
        return tuple(
            Option(a + b, cost + seconds[b][0] - _SECOND_DISCOUNT, step)
            for a, (cost, step) in firsts.items()
            for b in sorted(self._model.usual_followers(a) & wanted)
        )
