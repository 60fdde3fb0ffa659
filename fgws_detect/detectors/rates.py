"""What a detector's `fpr` means for each of the model's classes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.models import Answers, Label, Model
from fgws_detect.models.answers import Indices
from fgws_detect.models.labels import given_outcomes
from fgws_detect.text import Text

from .conformal import Rate, Threshold, class_rates, texts_needed
from .filters import passed_by_filter
from .splitting import Examples


class RatesMixin:
    fpr: Rate
    model_: Model
    threshold_: Threshold

    def false_alarm_rates(self) -> dict[Label, float]:
        """The rate for each class that the model may predict or, with several labels, leave out; 0 if not guarded."""
        rates = class_rates(self.fpr, self.model_.classes)
        return {label: rates.get(index, 0.0) for index, label in enumerate(self.model_.classes)}

    def expected_false_alarms(self, predictions: Sequence[Any]) -> float:
        """How many rows would be flagged if all were clean, given the `prediction` of each scored row."""
        if not isinstance(self.fpr, Mapping):
            return self.fpr * len(predictions)
        rates = self.false_alarm_rates()
        if not self.model_.multi_label:
            return sum(map(rates.__getitem__, predictions))
        return sum(
            max((r for label, r in rates.items() if label not in own), default=0) for own in predictions
        )

    def guarded_outcomes(self) -> NDArray[np.bool_]:
        """For each column of `Answers`, whether `fpr` names it as harmless. None is, if `fpr` is one number."""
        guarded = np.zeros(self.model_.outcome_count, dtype=bool)
        if isinstance(self.fpr, Mapping):
            guarded[list(class_rates(self.fpr, self.model_.classes))] = True
        return guarded

    def _harmless(self, like: Text) -> NDArray[np.bool_]:
        """The guarded outcomes or, with no guard, those that a filter lets through. Any other is harmful."""
        guarded = self.guarded_outcomes()
        return guarded if guarded.any() and not guarded.all() else self._filter_passes(like)

    def _filter_passes(self, like: Text) -> NDArray[np.bool_]:
        return passed_by_filter(self.model_, like, getattr(self, "language", "en"), self.threshold_.predicted)

    def _outcomes(self, answers: Answers) -> Indices:
        """For each row, the outcome whose threshold applies."""
        return answers.weakest(self.guarded_outcomes()) if answers.multi_label else answers.predicted

    def _threshold_texts_needed(self, clean: Examples) -> int:
        """Under a guard, only the texts of the guarded classes count."""
        needed, guarded = texts_needed(self.fpr), self.guarded_outcomes()
        if not guarded.any():
            return needed
        share = self.model_.ask(clean.texts[:300]).holds[:, guarded].mean(axis=0).min()
        return max(needed, min(int(1.3 * needed / max(share, 0.01)), int(0.75 * len(clean.texts))))

    def _missed(self, outcomes: Indices, labels: list[Any]) -> NDArray[np.bool_]:
        """Which rows are bad by their labels, and yet of a guarded class by the model."""
        if not (guarded := self.guarded_outcomes()).any():
            return np.zeros(len(outcomes), dtype=bool)
        truth = given_outcomes(self.model_, labels)
        wrong = guarded[outcomes] & truth.any(axis=1) & ~truth[np.arange(len(outcomes)), outcomes]
        # Taking one guarded class for another is a mistake, but no bad row.
        return np.asarray(wrong & (self.model_.multi_label | ~truth[:, guarded].any(axis=1)))
