"""The interface that every attack and detector sees."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError
from fgws_detect.text import Edit, Text, Word, fields

from .answers import Answers
from .answers import Floats as Floats

Label = str | int | float | bool
Span = TypeVar("Span", Word, Edit)

_DOUBT = 0.15
"""In half precision, a row whose top two classes are closer than this in log-odds may have them swapped."""


class Model(ABC):
    """A classifier. An adapter writes `classes` and `_log_probs`; de-duplicating and counting happen here."""

    unknown = "[UNK]"
    """What stands in for a word that is hidden from the model."""
    precision = "full"
    rounding = 1e-6
    """Log-odds that differ by less are the same answer, whatever the device and precision."""
    source: str | None = None
    """The name or path from which `as_model` can open this model again."""
    multi_label = False
    """Whether a text may have any number of `classes`."""
    has_scores = True
    """False for a model that gives only labels."""
    queries = 0
    """Texts scored so far."""

    @property
    @abstractmethod
    def classes(self) -> tuple[Label, ...]:
        """The labels, in the order of the columns of `log_probs`."""

    @abstractmethod
    def _log_probs(self, texts: list[Text], exact: bool) -> Floats: ...

    @abstractmethod
    def bundle(self, folder: Path) -> str:
        """Write the model into `folder` and return the name of what was written."""

    @property
    def is_approximate(self) -> bool:
        """Whether `exact=True` gives better answers than the default."""
        return self.precision in ("bfloat16", "float16")

    def log_probs(self, texts: Sequence[Text], *, exact: bool = False) -> Floats:
        """A row for each text and a column for each class. `exact` asks for full precision."""
        positions: dict[Text, int] = {}
        rows = [positions.setdefault(text, len(positions)) for text in texts]
        if not rows:
            return np.empty((0, len(self.classes)))
        answers = self._log_probs(list(positions), exact)
        if not np.isfinite(answers).all():
            raise InputError("the model returned a score that is not a finite number")
        self.queries += len(positions)
        return answers[rows]

    @property
    def outcome_count(self) -> int:
        """The number of columns of `Answers`."""
        return len(self.classes) * (2 if self.multi_label else 1)

    def ask(self, texts: Sequence[Text], *, exact: bool = False) -> Answers:
        """Scores, decisions and margins. `exact` asks for full precision."""
        return Answers.likeliest(self.log_probs(texts, exact=exact))

    def decide(self, texts: Sequence[Text]) -> Answers:
        """As `ask`, but close calls are asked again at full precision, so that each decision is the true one."""
        return Answers.likeliest(self.settled_log_probs(texts))

    def predictions(self, answers: Answers) -> list[Any]:
        """Each row's class or, for a multi-label model, the list of its labels."""
        classes = self.classes
        if self.multi_label:
            return [[classes[i] for i in np.flatnonzero(row)] for row in answers.holds[:, len(classes) :]]
        return [classes[index] for index in answers.predicted.tolist()]

    def settled_log_probs(self, texts: Sequence[Text]) -> Floats:
        """As `log_probs`, but close calls are asked again at full precision, so that the label is the true one."""
        answers = self.log_probs(texts)
        if self.is_approximate and len(close := np.flatnonzero(top_margin(answers) < _DOUBT)):
            answers[close] = self.log_probs([texts[i] for i in close.tolist()], exact=True)
        return answers

    def visible(self, text: Text) -> tuple[int, ...]:
        """How many characters of each field the model reads."""
        return tuple(map(len, fields(text)))

    def within_window(self, text: Text, spans: Sequence[Span]) -> tuple[Span, ...]:
        """Those of the words or edits that begin in the part of `text` that the model reads."""
        if not spans or (ends := self.visible(text)) == tuple(map(len, fields(text))):
            return tuple(spans)
        return tuple(span for span in spans if span.start < ends[span.field])

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # nothing here ever changes the weights, and they may be large


def top_margin(log_probs: Floats) -> Floats:
    """The log-odds of each row's likeliest class against its runner-up."""
    ordered = np.sort(log_probs, axis=1)
    return ordered[:, -1] - ordered[:, -2]


def log_odds(log_probs: Floats, classes: NDArray[np.intp] | int) -> Floats:
    """ln(P / (1 − P)) of one class in each row."""
    rows = np.arange(len(log_probs))
    others = log_probs.copy()
    others[rows, classes] = -np.inf
    result: Floats = log_probs[rows, classes] - np.logaddexp.reduce(others, axis=1)
    return result


def normalize_logits(logits: Any) -> Floats:
    """Log-softmax. A single column is the log-odds of the second of two classes."""
    scores = np.asarray(logits, dtype=float).reshape(len(logits), -1)
    if scores.shape[1] == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    result: Floats = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    return result


def log_of(probabilities: Any) -> Floats:
    """Trees and neighbours give exact zeros, which get a floor."""
    result: Floats = np.log(np.maximum(np.asarray(probabilities, dtype=float), 1e-30))
    return result
