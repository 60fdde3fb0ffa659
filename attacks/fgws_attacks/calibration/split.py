"""Three parts of the clean sample that share no text."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fgws_detect.detectors.conformal import Rate, TooFewTextsError, texts_needed
from fgws_detect.text import Text

_FEWEST_ATTACKED, _MOST_ATTACKED = 20, 2500
_LEAST_SHARE, _GREATEST_SHARE, _MOST_FOR_THRESHOLD = 0.35, 0.6, 20_000
_STEADY = 12  # times the fewest texts that a rate needs, from which the threshold is steady
_ENOUGH_ATTACKED = 250


class Parts(NamedTuple):
    """Every fourth of `attacked` is for testing, so that stopping early shortens both alike."""

    attacked: list[Text]
    threshold: list[Text]

    @property
    def test(self) -> list[Text]:
        return self.attacked[3::4]

    @property
    def fit(self) -> list[Text]:
        return [text for position, text in enumerate(self.attacked) if position % 4 != 3]


def split_sample(
    texts: list[Text], fpr: Rate, seed: int, *, guarded_share: float = 1.0, originals: Collection[Text] = ()
) -> Parts:
    """`texts` are distinct.

    `guarded_share` is the share of honest texts of the rarest class that has a rate of its own. The `originals` of
    known attacks come first among the attacked, whether the sample has them or not.
    """
    needed = texts_needed(fpr)
    if guarded_share < 1:
        needed = int(1.5 * needed / guarded_share)  # with room for the luck of the draw
    distinct = [text for text in texts if text not in originals]
    least = max(0, _FEWEST_ATTACKED - len(originals))
    if len(distinct) < needed + least:
        raise TooFewTextsError(
            f"this false-alarm rate needs at least {needed + least:,} clean texts "
            f"({needed:,} for the threshold, the rest to attack), and there are {len(distinct):,} distinct ones"
            + " beside the originals of the known attacks"
            * (len(distinct) < len(texts))
        )
    shuffled = [distinct[row] for row in np.random.default_rng(seed).permutation(len(distinct))]
    steady = min(
        _STEADY * texts_needed(fpr) / guarded_share,
        _GREATEST_SHARE * len(distinct),
        len(distinct) - _ENOUGH_ATTACKED,
    )
    kept = int(max(needed, steady, _LEAST_SHARE * len(distinct)))
    count = min(max(least, len(distinct) - kept), _MOST_ATTACKED)
    return Parts(
        [*originals, *shuffled[:count]], shuffled[count : count + max(_MOST_FOR_THRESHOLD, 20 * needed)]
    )
