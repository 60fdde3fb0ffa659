"""The threshold of a retry: how often honest text matches an unrelated row so well by chance."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats

from .comparing import LEAST_SCORE

SHARE_OF_RATE = 0.1
"""Of the false-alarm rate, for chance matches."""
ROOM = -math.log1p(-SHARE_OF_RATE)
"""A score is -ln p, so clean scores that are raised by this give a threshold that leaves that share free."""

_TAIL = 20  # the highest scores, to which the tail is fitted
_TYPICAL_SCALE, _PRIOR_TEXTS = 2.0, 10  # a prior on the tail's scale, and how many scores it counts for
_NEAR, _FAR = 100, 2**24  # the ranks over which the rate is shared out
_SAME_SENDER = 1_000  # how many times nearer a sender's own rows count


@dataclass(frozen=True)
class Chance:
    """Of `in_pairs` pairs of unrelated rows, one scores `level` or more. Above that, the tail is exponential."""

    level: float
    in_pairs: float
    scale: float

    @classmethod
    def fit(cls, scores: Floats, pairs: int) -> "Chance":
        """`scores` has each honest row's best, among so many `pairs` of rows in all."""
        highest = np.sort(scores)[::-1][: _TAIL + 1]
        level = max(LEAST_SCORE, float(highest[_TAIL]) if len(highest) > _TAIL else 0)
        excess = highest[highest > level] - level
        # The few true copies in a sample are no chance, and must not flatten the tail.
        bounded = np.minimum(excess, 4 * _TYPICAL_SCALE)
        scale = (bounded.sum() + _PRIOR_TEXTS * _TYPICAL_SCALE) / (len(excess) + _PRIOR_TEXTS)
        return cls(level, max(pairs, 1) / (len(excess) + 1), float(scale))

    def p_values(self, scores: Floats, between: NDArray[np.int64], same_sender: NDArray[np.bool_]) -> Floats:
        """To be compared with the false-alarm rate. `between` counts the rows in between that could have matched too.

        A row that lies further back has to match better: the nth gets a share of the rate that falls as 1/n. The shares
        add up to the same whatever the size of the memory. A sender's own rows count as much nearer than they are.
        """
        rank = (_NEAR + np.maximum(between, 0)) / np.where(same_sender, _SAME_SENDER, 1)
        by_chance = np.exp(-np.clip((scores - self.level) / self.scale, -50, 500)) / self.in_pairs
        return np.asarray(by_chance * np.maximum(rank, 1) * np.log(_FAR / _NEAR) / SHARE_OF_RATE)
