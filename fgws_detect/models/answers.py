"""What a model says of some texts: its scores, its decisions and the margins to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats, Indices

_NOMINAL_PROBABILITY = 0.99


@dataclass(frozen=True)
class Answers:
    """A row for each text and a column for each outcome. An outcome *holds* where the model decides for it.

    The outcomes of a single-label model are its classes, and one holds for each text. A model with L labels has
    2L: column j is "without label j" and column L + j is "with label j", and one of each pair holds. A method that
    takes `outcomes` takes one for all rows, or one for each.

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
    def likeliest(cls, log_probs: Floats, multi_label: bool = False) -> "Answers":
        """The answers of a model that decides for its likeliest class, or for each label that is at least even odds."""
        width = log_probs.shape[1]
        if not multi_label:
            return cls(log_probs, log_probs, np.arange(width) == log_probs.argmax(axis=1)[:, None])
        given = log_probs[:, width // 2 :] >= log_probs[:, : width // 2]
        return cls(log_probs, log_probs, np.hstack([~given, given]), True)

    @classmethod
    def of_labels(cls, marks: NDArray[np.bool_], multi_label: bool) -> "Answers":
        """The answers of a model that gives no scores. `marks` has a column for each class, true where it is given."""
        holds = np.hstack([~marks, marks]) if multi_label else marks
        rivals = 1 if multi_label else max(1, marks.shape[1] - 1)
        log_probs = np.log(np.where(holds, _NOMINAL_PROBABILITY, (1 - _NOMINAL_PROBABILITY) / rivals))
        return cls(log_probs, log_probs, holds, multi_label)

    @classmethod
    def join(cls, parts: Sequence["Answers"]) -> "Answers":
        """The rows of `parts`, one after another."""
        if len(parts) == 1:
            return parts[0]
        tables = zip(*((part.log_probs, part.scores, part.holds) for part in parts), strict=True)
        log_probs, scores, holds = map(np.concatenate, tables)
        return cls(log_probs, scores, holds, parts[0].multi_label)

    def __len__(self) -> int:
        return len(self.holds)

    def __getitem__(self, rows: Any) -> "Answers":
        """`rows` is a slice, a mask or row numbers."""
        return Answers(self.log_probs[rows], self.scores[rows], self.holds[rows], self.multi_label)

    @cached_property
    def predicted(self) -> Indices:
        """The outcome that holds. Where several do, the one with the smallest margin."""
        return self.weakest(np.True_)

    def weakest(self, preferred: NDArray[np.bool_] | np.bool_) -> Indices:
        """As `predicted`, but one of the `preferred` outcomes wherever one of them holds."""
        if not self.multi_label:
            return np.asarray(self.holds.argmax(axis=1))
        among = self.holds & (preferred | ~(self.holds & preferred).any(axis=1, keepdims=True))
        return np.asarray(np.where(among, self.scores, np.inf).argmin(axis=1))

    def hold(self, outcomes: Indices | int) -> NDArray[np.bool_]:
        """Whether an outcome holds."""
        return self.holds[self._rows, outcomes]

    def passes(self, harmless: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Whether one of the `harmless` outcomes holds or, of a multi-label model's, all do."""
        holds = self.holds[:, harmless]
        return np.asarray(holds.all(axis=1) if self.multi_label else holds.any(axis=1))

    def probabilities(self, outcomes: Indices | int) -> Floats:
        """The model's own probability of an outcome."""
        return np.asarray(np.exp(self.log_probs[self._rows, outcomes]))

    def rivals(self, outcomes: Indices | int) -> Indices:
        """The strongest outcome that cannot hold together with each of `outcomes`."""
        if self._are_paired:
            rows, width = self.holds.shape
            return np.asarray((np.zeros(rows, dtype=np.intp) + outcomes + width // 2) % width)
        return np.asarray(self._without(outcomes).argmax(axis=1))

    def margins(self, outcomes: Indices | int) -> Floats:
        """The log-odds of an outcome against its strongest rival: positive where it holds, ties aside."""
        rows, half = self._rows, self.holds.shape[1] // 2
        # A negative column counts from the end.
        rivals = np.subtract(outcomes, half) if self._are_paired else self.rivals(outcomes)
        return np.asarray(self.scores[rows, outcomes] - self.scores[rows, rivals])

    def closest_margins(self) -> Floats:
        """The margin of `predicted`: how near each row is to another decision."""
        return self.margins(self.predicted)

    def log_odds(self, outcomes: Indices | int) -> Floats:
        """The log-odds of an outcome against all its rivals together."""
        if self._are_paired:
            return self.margins(outcomes)
        rivals = np.logaddexp.reduce(self._without(outcomes), axis=1)
        return np.asarray(self.scores[self._rows, outcomes] - rivals)

    @property
    def _rows(self) -> Indices:
        return np.arange(len(self.holds))

    @property
    def _are_paired(self) -> bool:
        """Whether each outcome has one rival only, half the table's width away from it."""
        return self.multi_label or self.holds.shape[1] == 2

    def _without(self, outcomes: Indices | int) -> Floats:
        others = self.scores.copy()
        others[self._rows, outcomes] = -np.inf
        return others


def normalize_logits(logits: Any, multi_label: bool = False) -> Floats:
    """The log-probability of each outcome. A single column is the log-odds of the second of two classes."""
    scores = np.asarray(logits, dtype=float)
    if multi_label:
        return -np.logaddexp(0, np.hstack([scores, -scores]))
    if (scores := scores.reshape(len(scores), -1)).shape[1] == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    return np.asarray(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))


def log_of(probabilities: Any) -> Floats:
    """The logarithm with a floor, since trees and nearest neighbours give probabilities of exactly 0."""
    return np.asarray(np.log(np.maximum(np.asarray(probabilities, dtype=float), 1e-30)))
