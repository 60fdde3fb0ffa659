"""What an attack wants from the model."""

import math
from dataclasses import dataclass

import numpy as np

from fgws_detect.models.base import Floats, log_odds


@dataclass(frozen=True)
class Goal:
    """Any class but `label`, or the class `target`, with at least `min_confidence` if that is given."""

    label: int
    target: int | None = None
    min_confidence: float | None = None

    def scores(self, log_probs: Floats) -> Floats:
        """What a search maximises, in log-odds, since a transformer's probabilities saturate."""
        if self.target is None and not self.min_confidence:
            return -log_odds(log_probs, self.label)
        return log_odds(log_probs, self._wanted(log_probs))

    def margins(self, log_probs: Floats) -> Floats:
        """How far beyond the goal each row is, in log-odds. Positive means success."""
        rows, wanted = np.arange(len(log_probs)), self._wanted(log_probs)
        rival = self.label if self.target is None else _best_other(log_probs, self.target)
        lead: Floats = log_probs[rows, wanted] - log_probs[rows, rival]
        if not self.min_confidence:
            return lead
        needed = math.log(self.min_confidence / (1 - self.min_confidence))
        return np.minimum(lead, log_odds(log_probs, wanted) - needed)

    def _wanted(self, log_probs: Floats) -> np.ndarray:
        return (
            _best_other(log_probs, self.label)
            if self.target is None
            else np.full(len(log_probs), self.target)
        )


def _best_other(log_probs: Floats, label: int) -> np.ndarray:
    return np.where(np.arange(log_probs.shape[1]) == label, -np.inf, log_probs).argmax(axis=1)
