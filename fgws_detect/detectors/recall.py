"""Refusing a threshold that a few unlabelled attacks in the clean sample have raised too far.

Such rows cannot just be dropped: the oddest honest rows look the same, and the rate holds only if those stay in.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.text import Text

from .clean_sample import RecallCollapseError
from .conformal import Rate, Threshold, highest_rate

FEWEST_EVASIONS = 20
_MOST_LOST, _MOST_LOST_AT_FIRST = (
    0.2,
    0.4,
)  # of recall. More in a first fit, which has no threshold to fall back on


def checked_recall(
    new: Threshold,
    earlier: Threshold | None,
    fpr: Rate,
    texts: list[Text],
    is_labelled: Any,
    evasion_scores: Callable[[], dict[str, Floats]],
) -> dict[str, tuple[float, float]]:
    """Each family's recall under the `earlier` threshold and under the `new` one, which was set on `texts`.

    Raises if the unlabelled texts above the ordinary threshold cost much of it.
    """
    usable = earlier if earlier is not None and earlier.allows(fpr) else None
    clean, rate, threshold = new.guarded_scores(fpr), highest_rate(fpr), new.typical(fpr)
    ordinary = usable.typical(fpr) if usable else _ordinary(clean, rate)
    is_suspect = ~is_labelled & (new.scores > ordinary) & np.isfinite(new.own_thresholds(fpr))
    without = replace(new, scores=np.where(is_suspect, ordinary, new.scores)).typical(fpr)
    if earlier is None and (without == threshold or not are_too_many(is_suspect.sum(), rate * len(clean))):
        return {}

    evasions = {
        family: np.asarray(own) for family, own in evasion_scores().items() if len(own) >= FEWEST_EVASIONS
    }
    before, possible, after = (
        {family: float((scores > level).mean()) for family, scores in evasions.items()}
        for level in (ordinary, without, threshold)
    )
    worst = max(evasions, key=lambda family: possible[family] - after[family], default=None)
    if worst and possible[worst] - after[worst] > (_MOST_LOST if earlier else _MOST_LOST_AT_FIRST):
        error = RecallCollapseError(
            f"{is_suspect.sum():,} unlabelled texts of the sample look like attacks, and a threshold that lets them "
            f"pass catches {after[worst]:.0%} of the family {worst}, down from {possible[worst]:.0%}. Give them their "
            "true labels and, if no class is guarded, take the attacks out"
        )
        error.texts = [texts[row] for row in np.argsort(-new.scores, kind="stable") if is_suspect[row]]
        raise error
    return {family: (before[family], after[family]) for family in evasions if usable}


def _ordinary(scores: Floats, rate: float) -> float:
    """`extrapolated`, and then again without the outliers, since attacks shift the quantiles that it rests on."""
    highest = max(
        extrapolated(scores, rate, least_scale=1), np.quantile(scores, 0.8)
    )  # drops at most a fifth
    return extrapolated(scores[scores <= highest], rate, least_scale=1)


def extrapolated(scores: Floats, rate: float, least_scale: float = 0.0) -> float:
    """The threshold that a sample would give with no attack in it: that of an exponential tail on its bulk."""
    median, high = np.quantile(scores, [0.5, 0.8])
    return float(high + max(least_scale, (high - median) / np.log(0.5 / 0.2)) * np.log(0.2 / rate))


def are_too_many(flagged: int, expected: float) -> bool:
    """Two standard deviations more than the rate explains."""
    return bool(flagged > expected + 2 * np.sqrt(expected))
