"""What an attack wants from the model."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats, Indices
from fgws_detect.models.answers import Answers


@dataclass(frozen=True)
class Goal:
    """That the outcome `label` no longer holds, or that `target` does. Outcomes are the columns of `Answers`."""

    label: int
    target: int | None = None
    min_confidence: float | None = None
    """The least probability of the outcome that takes the place of `label`."""
    others: tuple[int, ...] = ()
    """Of a multi-label model: outcomes whose loss would do as well, though the search does not steer for it."""

    def scores(self, answers: Answers) -> Floats:
        """What a search maximises, in log-odds, since a transformer's probabilities saturate."""
        if self.target is None and not self.min_confidence:
            return -answers.log_odds(self.label)
        return answers.log_odds(self._wanted(answers))

    def is_met(self, answers: Answers) -> NDArray[np.bool_]:
        """By the model's own decision."""
        met = ~answers.hold(self.label) if self.target is None else answers.hold(self.target)
        if self.min_confidence:
            return met & (answers.probabilities(self._wanted(answers)) > self.min_confidence)
        return met | ~answers.holds[:, self.others].all(axis=1) if self.others else met

    def margins(self, answers: Answers) -> Floats:
        """How far beyond the goal each row is, in log-odds."""
        lead = -answers.margins(self.label) if self.target is None else answers.margins(self.target)
        if self.min_confidence:
            excess = np.log(answers.probabilities(self._wanted(answers))) - math.log(self.min_confidence)
            return np.minimum(lead, excess / (1 - self.min_confidence))  # to first order
        return np.asarray(np.max([lead, *(-answers.margins(other) for other in self.others)], axis=0))

    def _wanted(self, answers: Answers) -> Indices | int:
        return answers.rivals(self.label) if self.target is None else self.target
