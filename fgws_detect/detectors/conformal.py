"""The split-conformal threshold."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats, Indices
from fgws_detect.errors import InputError
from fgws_detect.languages import UNKNOWN
from fgws_detect.models import Label
from fgws_detect.models.labels import LabelMap

Rate = float | Mapping[Any, float]
"""One false-alarm rate for all rows, or one for each guarded class. A class left out is never flagged."""

Languages = NDArray[np.str_] | None
"""The language of each row, for a detector of mixed traffic."""

BEYOND_LIMIT = 1e6
"""The score of a text that is too long to be read whole. It is flagged at any rate, and sets no threshold."""


class TooFewTextsError(InputError):
    """The clean texts cannot give the false-alarm rate that was asked for."""


class Reference:
    """The scores of clean texts, each already raised by its rounding error and by the room that a memory needs."""

    def __init__(self, scores: Floats) -> None:
        self.scores = np.sort(scores)

    def p_values(self, scores: Floats) -> Floats:
        at_least = len(self.scores) - np.searchsorted(self.scores, scores, side="left")
        return (1 + at_least) / (len(self.scores) + 1)

    def alarms(self, fpr: float) -> int:
        """The greatest k for which k / (n + 1) is at most `fpr`. Rounding may put it one off the product."""
        count = len(self.scores)
        near = int(fpr * (count + 1))
        return min(count, max(k for k in (0, near - 1, near, near + 1) if k / (count + 1) <= fpr))

    def threshold(self, fpr: float, *, of: str = "") -> float:
        """The score above which, and only above which, the p-value is at most `fpr`."""
        if not (alarms := self.alarms(fpr)):
            raise TooFewTextsError(
                f"a false-alarm rate of {fpr:g} needs at least {texts_needed(fpr):,} clean texts{of} "
                f"to set the threshold on, and there are {len(self.scores):,}"
            )
        return float(self.scores[-alarms])


@dataclass(eq=False)
class Threshold:
    """Clean scores with the outcome and language of each, from which any rate's threshold can be read.

    A row is compared with the clean texts of its guarded class, or with all. In mixed traffic it is compared with
    those of its language, if they are enough for the rate. If they are too few, it must still beat them all.
    Texts in an unknown language score high whatever they say, so they raise the threshold of no other language.
    """

    scores: Floats
    predicted: Indices
    classes: tuple[Label, ...]
    languages: Languages = None

    def __post_init__(self) -> None:
        self._references: dict[tuple[int | None, str | None], Reference] = {}
        self._rates_met: dict[str, list[tuple[int | None, float, float]]] = {}

    @classmethod
    def join(cls, parts: Sequence["Threshold"]) -> "Threshold":
        """The clean texts of all the `parts`."""
        scores = np.hstack([one.scores for one in parts])
        predicted = np.hstack([one.predicted for one in parts])
        languages = [one.languages for one in parts if one.languages is not None]
        return cls(scores, predicted, parts[0].classes, np.hstack(languages) if languages else None)

    def state(self) -> dict[str, Any]:
        """Sorted by score, so that nothing is saved in the order of the user's texts."""
        order = np.lexsort((self.predicted, self.scores))
        languages = None if self.languages is None else self.languages[order]
        return {"scores": self.scores[order], "predicted": self.predicted[order], "languages": languages}

    def own_thresholds(self, fpr: Rate) -> Floats:
        """For each of its clean texts."""
        return self.thresholds(fpr, self.predicted, self.languages)

    def guarded_scores(self, fpr: Rate) -> Floats:
        """Those of the clean texts that can be flagged, which alone set a threshold."""
        return self.scores[np.isfinite(self.own_thresholds(fpr))]

    def typical(self, fpr: Rate) -> float:
        """The median threshold of the clean texts that can be flagged."""
        thresholds = self.own_thresholds(fpr)
        return float(np.median(thresholds[np.isfinite(thresholds)]))

    def thresholds(self, fpr: Rate, predicted: Indices, languages: Languages = None) -> Floats:
        """For each row; infinite where its class is not guarded."""
        thresholds = np.full(len(predicted), np.inf)
        for outcome, rate, shared in self.check(fpr):
            rows = True if outcome is None else predicted == outcome
            np.copyto(thresholds, shared, where=rows)
            for own, among in self._by_language(outcome, rows, languages):
                thresholds[among] = own.threshold(rate) if own.alarms(rate) else max(shared, own.scores[-1])
        return thresholds

    def p_values(self, scores: Floats, fpr: Rate, predicted: Indices, languages: Languages = None) -> Floats:
        p_values = np.ones(len(scores))
        for outcome, rate, _ in self.check(fpr):
            rows = True if outcome is None else predicted == outcome
            np.copyto(p_values, self._reference(outcome).p_values(scores), where=rows)
            for own, among in self._by_language(outcome, rows, languages):
                shared, in_language = p_values[among], own.p_values(scores[among])
                too_few = np.where(scores[among] > own.scores[-1], shared, np.maximum(shared, in_language))
                p_values[among] = in_language if own.alarms(rate) else too_few
        return p_values

    def allows(self, fpr: Rate) -> bool:
        """Whether there are clean texts enough for `fpr`."""
        try:
            self.check(fpr)
        except TooFewTextsError:
            return False
        return True

    def check(self, fpr: Rate) -> list[tuple[int | None, float, float]]:
        """Each guarded outcome, or None for all, with its rate and threshold. Raises if the clean texts are too few."""
        if (key := repr(fpr)) not in self._rates_met:
            check_rate(fpr)
            rates: Any = class_rates(fpr, self.classes) if isinstance(fpr, Mapping) else {None: fpr}
            self._rates_met[key] = [(one, rate, self._shared(one, rate)) for one, rate in rates.items()]
        return self._rates_met[key]

    def _shared(self, outcome: int | None, rate: float) -> float:
        of = "" if outcome is None else f" of the guarded class {self.classes[outcome]!r}"
        return self._reference(outcome).threshold(rate, of=of)

    def _by_language(
        self, outcome: int | None, rows: Any, languages: Languages
    ) -> Iterator[tuple[Reference, NDArray[np.bool_]]]:
        if languages is not None and self.languages is not None:
            for language in np.unique(languages).tolist():
                if len((own := self._reference(outcome, language)).scores):
                    yield own, rows & (languages == language)

    def _reference(self, outcome: int | None, language: str | None = None) -> Reference:
        if (outcome, language) not in self._references:
            rows = np.ones(len(self.scores), dtype=bool) if outcome is None else self.predicted == outcome
            scores = self.scores
            if language is not None:
                rows = rows & (self.languages == language)
            elif self.languages is not None:
                scores = np.where(self.languages == UNKNOWN, scores.min(initial=np.inf), scores)
            self._references[outcome, language] = Reference(scores[rows])
        return self._references[outcome, language]


def class_rates(fpr: Rate, classes: tuple[Label, ...]) -> dict[int, float]:
    """The rate of each guarded class, by its position."""
    if not isinstance(fpr, Mapping):
        return dict.fromkeys(range(len(classes)), float(fpr))
    labels = LabelMap(classes)
    return {index: float(rate) for label, rate in fpr.items() if (index := labels.index(label)) is not None}


def highest_rate(fpr: Rate) -> float:
    return max(fpr.values()) if isinstance(fpr, Mapping) else fpr


def check_rate(fpr: Any) -> None:
    rates = list(fpr.values()) if isinstance(fpr, Mapping) else [fpr]
    if not rates or not all(isinstance(rate, Real) and 0 < float(rate) < 1 for rate in rates):
        raise InputError(f"fpr must lie between 0 and 1, or map predicted classes to such rates; got {fpr!r}")


def check_enough(count: int, fpr: Rate) -> None:
    """Raise if so many clean texts are too few for the threshold, whatever their classes."""
    if count < (needed := texts_needed(fpr)):
        raise TooFewTextsError(
            f"this false-alarm rate needs at least {needed:,} clean texts for the threshold, and there are {count:,}"
        )


def texts_needed(fpr: Rate) -> int:
    """The fewest clean texts whose smallest p-value reaches the rate."""
    rates = fpr.values() if isinstance(fpr, Mapping) else [fpr]
    return sum(math.ceil(1 / rate - 1e-9) - 1 for rate in rates)
