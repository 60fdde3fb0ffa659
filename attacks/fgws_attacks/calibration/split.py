"""Three disjoint parts of the clean sample."""

from typing import NamedTuple

import numpy as np

from fgws_detect.detectors.conformal import Rate, texts_needed
from fgws_detect.errors import InputError

_FEWEST_ATTACKED, _MOST_ATTACKED = 20, 2500
_THRESHOLD_SHARE, _MOST_FOR_THRESHOLD = 0.35, 20_000


class Parts(NamedTuple):
    """Row numbers. Every fourth of `attacked` is for testing, so that stopping early shortens both alike."""

    attacked: list[int]
    threshold: list[int]

    @property
    def test(self) -> list[int]:
        return self.attacked[3::4]

    @property
    def fit(self) -> list[int]:
        return [row for position, row in enumerate(self.attacked) if position % 4 != 3]


def split_sample(rows: list[int], fpr: Rate, seed: int, *, guarded_share: float = 1.0) -> Parts:
    """`guarded_share` is the share of rows predicted as the rarest class that has a rate of its own."""
    needed = texts_needed(fpr)
    if guarded_share < 1:
        needed = int(1.5 * needed / guarded_share)  # with room for the luck of the draw
    if len(rows) < needed + _FEWEST_ATTACKED:
        raise InputError(
            f"this false-alarm rate needs at least {needed + _FEWEST_ATTACKED:,} clean texts "
            f"({needed:,} for the threshold, the rest to attack), and there are {len(rows):,}"
        )
    shuffled: list[int] = np.random.default_rng(seed).permutation(rows).tolist()
    count = max(_FEWEST_ATTACKED, len(rows) - max(needed, int(_THRESHOLD_SHARE * len(rows))))
    count = min(count, _MOST_ATTACKED)
    return Parts(shuffled[:count], shuffled[count : count + max(_MOST_FOR_THRESHOLD, 20 * needed)])
