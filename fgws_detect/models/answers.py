"""What a model says of some texts: its scores, its decisions and the margins to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_NOMINAL_PROBABILITY = 0.99


@dataclass(frozen=True)
class Answers:
    """A row for each text and a column for each outcome.

    The outcomes of a single-label model are its classes, and one holds for each text. A model with L labels has
    2L: column j is "without label j" and column L + j is "with label j", and one of each pair holds.

    Examples
    --------
    >>> answers = Answers.likeliest(np.log([[0.2, 0.8], [0.9, 0.1]]))
    >>> answers.predicted.tolist(), np.exp(answers.margins(1)).round(2).tolist()
    ([1, 0], [4.0, 0.11])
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
    def decided(
        cls, log_probs: Floats, scores: Floats, holds: NDArray[np.bool_], multi_label: bool
    ) -> "Answers":
        """Those of a model that tells its decision. Where `scores` contradict it, the margin to it is zero."""
        rivals = np.roll(scores, scores.shape[1] // 2, axis=1) if multi_label else scores.max(axis=1)[:, None]
        return cls(log_probs, np.where(holds, np.maximum(scores, rivals), scores), holds, multi_label)

    @classmethod
    def of_labels(cls, marks: NDArray[np.bool_], multi_label: bool) -> "Answers":
        """Those of a model that gives no scores. `marks` has a column for each class, true where it is given."""
        holds = np.hstack([~marks, marks]) if multi_label else marks
        rivals = 1 if multi_label else max(1, marks.shape[1] - 1)
        log_probs = np.log(np.where(holds, _NOMINAL_PROBABILITY, (1 - _NOMINAL_PROBABILITY) / rivals))
        return cls(log_probs, log_probs, holds, multi_label)

    @classmethod
    def join(cls, parts: Sequence["Answers"]) -> "Answers":
        """The rows of `parts`, one after another."""
        if len(parts) == 1:
            return parts[0]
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

    def closest_margins(self) -> Floats:
        """The margin of `predicted`: how near each row is to another decision."""
        return self.margins(self.predicted)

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
