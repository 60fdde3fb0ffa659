"""The split-conformal threshold."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError
from fgws_detect.models.base import Floats, Label
from fgws_detect.models.labels import LabelMap

Rate = float | Mapping[Any, float]
"""One false-alarm rate for all rows, or one for each predicted class. A class left out is never flagged."""


class Reference:
    """The scores of clean texts, each already raised by the rounding error that it may have."""

    def __init__(self, scores: Floats) -> None:
        self.scores = np.sort(scores)

    def p_values(self, scores: Floats) -> Floats:
        at_least = len(self.scores) - np.searchsorted(self.scores, scores, side="left")
        return (1 + at_least) / (len(self.scores) + 1)

    def threshold(self, fpr: float, *, of: str = "") -> float:
        """The score above which, and only above which, the p-value is at most `fpr`."""
        count = len(self.scores)
        alarms = int((np.arange(1, count + 1) / (count + 1) <= fpr).sum())
        if not alarms:
            raise InputError(
                f"a false-alarm rate of {fpr:g} needs at least {texts_needed(fpr):,} clean texts{of} "
                f"to set the threshold on, and there are {count:,}"
            )
        return float(self.scores[-alarms])


class Calibration:
    """Clean scores with the class predicted for each, from which any rate's threshold can be read."""

    def __init__(self, scores: Floats, predicted: NDArray[np.intp], classes: tuple[Label, ...]) -> None:
        self.scores, self.predicted, self.classes = scores, predicted, classes
        self._overall = Reference(scores)
        self._by_class = [Reference(scores[predicted == index]) for index in range(len(classes))]

    def thresholds(self, fpr: Rate) -> Floats:
        """For each predicted class; infinite for one that is not guarded."""
        check_rate(fpr)
        if not isinstance(fpr, Mapping):
            return np.full(len(self.classes), self._overall.threshold(fpr))
        thresholds = np.full(len(self.classes), np.inf)
        for index, rate in class_rates(fpr, self.classes).items():
            thresholds[index] = self._by_class[index].threshold(
                rate, of=f" predicted {self.classes[index]!r}"
            )
        return thresholds

    def p_values(self, scores: Floats, predicted: NDArray[np.intp], fpr: Rate) -> Floats:
        if not isinstance(fpr, Mapping):
            return self._overall.p_values(scores)
        p_values = np.ones(len(scores))
        for index in class_rates(fpr, self.classes):
            p_values[predicted == index] = self._by_class[index].p_values(scores[predicted == index])
        return p_values


def class_rates(fpr: Rate, classes: tuple[Label, ...]) -> dict[int, float]:
    """The rate of each guarded class, by its position."""
    if not isinstance(fpr, Mapping):
        return dict.fromkeys(range(len(classes)), float(fpr))
    labels = LabelMap(classes)
    return {index: float(rate) for label, rate in fpr.items() if (index := labels.index(label)) is not None}


def check_rate(fpr: Any) -> None:
    rates = list(fpr.values()) if isinstance(fpr, Mapping) else [fpr]
    if not rates or not all(isinstance(rate, Real) and 0 < float(rate) < 1 for rate in rates):
        raise InputError(f"fpr must lie between 0 and 1, or map predicted classes to such rates; got {fpr!r}")


def texts_needed(fpr: Rate) -> int:
    """The fewest clean texts whose smallest p-value reaches the rate."""
    rates = fpr.values() if isinstance(fpr, Mapping) else [fpr]
    return sum(math.ceil(1 / rate - 1e-9) - 1 for rate in rates)
