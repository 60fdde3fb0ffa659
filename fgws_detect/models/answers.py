"""What a model says of some texts: its scores, its decisions and the margins to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Answers:
    """A row for each text and a column for each outcome.

    The outcomes of a single-label model are its classes, and one holds for each text. A model with L labels has
    2L: column j is "without label j" and column L + j is "with label j", and one of each pair holds.
    """

    log_probs: Floats
    """As the model gives them. For a model that gives only labels, they say no more than `holds`."""
    scores: Floats
    """`log_probs`, shifted so that the decision boundary lies where an outcome and its rival score alike."""
    holds: NDArray[np.bool_]
    """The model's own decision."""
    multi_label: bool = False

    @classmethod
    def likeliest(cls, log_probs: Floats) -> "Answers":
        """Those of a model that decides for its likeliest class."""
        return cls(log_probs, log_probs, np.arange(log_probs.shape[1]) == log_probs.argmax(axis=1)[:, None])

    @classmethod
    def join(cls, parts: Sequence["Answers"]) -> "Answers":
        """The rows of `parts`, one after another."""
        arrays = (
            np.vstack([getattr(part, name) for part in parts]) for name in ("log_probs", "scores", "holds")
        )
        return cls(next(arrays), next(arrays), next(arrays), parts[0].multi_label)

    def __len__(self) -> int:
        return len(self.holds)

    def __getitem__(self, rows: Any) -> "Answers":
        """`rows` is a slice, a mask or row numbers."""
        return Answers(self.log_probs[rows], self.scores[rows], self.holds[rows], self.multi_label)

    @cached_property
    def predicted(self) -> Indices:
        """The outcome that holds. Where several do, the one that holds by the least."""
        return self.weakest(np.ones(self.holds.shape[1], dtype=bool))

    def weakest(self, preferred: NDArray[np.bool_]) -> Indices:
        """As `predicted`, but one of the `preferred` outcomes wherever one of them holds."""
        if not self.multi_label:
            return np.asarray(self.holds.argmax(axis=1))
        among = self.holds & (preferred | ~(self.holds & preferred).any(axis=1, keepdims=True))
        return np.asarray(np.where(among, self.scores, np.inf).argmin(axis=1))

    def hold(self, outcomes: Indices | int) -> NDArray[np.bool_]:
        """Whether an outcome holds: the same for all rows, or one for each."""
        return self.holds[np.arange(len(self)), outcomes]

    def rivals(self, outcomes: Indices | int) -> Indices:
        """The strongest outcome that cannot hold together with each of `outcomes`."""
        if self.multi_label:
            width = self.holds.shape[1]
            return np.broadcast_to((outcomes + width // 2) % width, len(self))
        return np.asarray(self._without(outcomes).argmax(axis=1))

    def margins(self, outcomes: Indices | int) -> Floats:
        """The log-odds of an outcome against its strongest rival: positive where it holds, ties aside."""
        rows = np.arange(len(self))
        return np.asarray(self.scores[rows, outcomes] - self.scores[rows, self.rivals(outcomes)])

    def log_odds(self, outcomes: Indices | int) -> Floats:
        """The same against all its rivals together."""
        if self.multi_label:
            return self.margins(outcomes)
        own = self.scores[np.arange(len(self)), outcomes]
        return np.asarray(own - np.logaddexp.reduce(self._without(outcomes), axis=1))

    def probabilities(self, outcomes: Indices | int) -> Floats:
        """The model's own probability of an outcome."""
        return np.asarray(np.exp(self.log_probs[np.arange(len(self)), outcomes]))

    def _without(self, outcomes: Indices | int) -> Floats:
        others = self.scores.copy()
        others[np.arange(len(self)), outcomes] = -np.inf
        return others
