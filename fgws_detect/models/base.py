"""The interface that every attack and detector sees."""

import copy
import dataclasses
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.errors import InputError
from fgws_detect.text import Edit, Text, Word, fields
from fgws_detect.text.samples import characters_in

from .answers import Answers
from .calls import Caller, CallLimits
from .failures import Result, Row, RowFailure, UnusableModelError, in_halves
from .frames import FrameInput
from .labels import Label, LabelMap
from .thresholds import decision_rule

Span = TypeVar("Span", Word, Edit)

_CLOSE_CALL = 0.15
"""In half precision, a decision whose margin is smaller than this may be the wrong one."""


class Model(ABC):
    """A classifier, as `as_model` gives it. It owns the decision, and the margin to that decision.

    A subclass writes `classes`, `_log_probs` and `bundle`. De-duplicating, batching, retrying, counting and the
    threshold happen here.

    Attributes
    ----------
    multi_label : bool
        Whether a text may have any number of `classes`.
    queries : int
        Texts scored so far.
    source : str or None
        The name or path from which `as_model` can open this model again.
    tolerance : float
        Log-odds that differ by less are the same answer, whatever the device and precision.
    unknown : str
        What stands in for a word that is hidden from the model.

    Examples
    --------
    >>> from fgws_detect import as_model
    >>> model = as_model(lambda texts: [text.count("!") / 10 for text in texts], threshold=0.25)
    >>> model.predictions(model.decide(["Hello!", "Buy now!!!"]))
    [0, 1]
    """

    multi_label = False
    queries = 0
    source: str | None = None
    tolerance = 1e-6
    unknown = "[UNK]"
    precision = "full"
    is_always_exact = False
    threshold: list[Any] | None = None
    limits = CallLimits()
    frame: FrameInput | None = None
    """How texts become the rows of a frame, for a model that reads one."""

    _batch_size: ClassVar[int] = sys.maxsize
    _takes_threads: ClassVar[bool] = True
    _is_remote: ClassVar[bool] = False
    _has_half_weights = False

    @property
    @abstractmethod
    def classes(self) -> tuple[Label, ...]:
        """The labels, in the order of the model's columns."""

    @abstractmethod
    def bundle(self, folder: Path) -> str:
        """Write the model into `folder` and return the name of what was written."""

    def _log_probs(self, texts: list[Text], exact: bool) -> Floats:
        """A row for each text of one batch, and a column for each outcome."""
        raise NotImplementedError

    def _answers(self, texts: list[Text], exact: bool) -> Answers:
        """The answers for one batch. Override it for a model whose decision is not always its likeliest class."""
        return Answers.likeliest(self._log_probs(texts, exact), self.multi_label)

    @property
    def has_scores(self) -> bool:
        """False for a model that gives only labels."""
        return True

    @property
    def is_approximate(self) -> bool:
        """Whether it answers in a lower precision than it was deployed in, unless asked with `exact=True`."""
        return self.precision in ("bfloat16", "float16")

    @property
    def outcome_count(self) -> int:
        """The number of columns of `Answers`."""
        return len(self.classes) * (2 if self.multi_label else 1)

    def guarded_outcome(self, label: Any) -> int:
        """The column of `Answers` that a guard on `label` protects: that class or, if multi-label, "without" it."""
        return LabelMap(self.classes).position(label)

    def learn_outputs(self, texts: Sequence[Text], labels: Sequence[Any] | None = None) -> None:
        """Show the model a sample of real input, from which it learns a frame's columns or a callable's classes."""
        if self.frame and len(texts):
            self.frame.learn(texts[0])

    def ask(self, texts: Sequence[Text], *, exact: bool = False) -> Answers:
        """Scores, decisions and margins. `exact` asks for full precision.

        A text that the model cannot score raises the model's own exception. A model that scores nothing, even after
        some more tries, raises `ModelUnavailableError`.
        """
        distinct = sorted(dict.fromkeys(texts), key=characters_in)  # so that a network pads little
        if not distinct:
            nothing = np.empty((0, self.outcome_count))
            return Answers(nothing, nothing, nothing > 0, self.multi_label)
        answers = self._ask_distinct(distinct, exact or self.is_always_exact)
        if self.threshold is not None:
            answers = self._rule(answers.log_probs)
        if len(texts) == 1:
            return answers
        row_of = {text: row for row, text in enumerate(distinct)}
        return answers[np.array([row_of[text] for text in texts])]

    def decide(self, texts: Sequence[Text]) -> Answers:
        """As `ask`, but close calls are asked again at full precision, so that each decision is the true one."""
        answers = self.ask(texts)
        if self.is_approximate and len(close := np.flatnonzero(answers.closest_margins() < _CLOSE_CALL)):
            rows = np.arange(len(answers))
            rows[close] = len(answers) + np.arange(len(close))
            return Answers.join([answers, self.ask([texts[i] for i in close.tolist()], exact=True)])[rows]
        return answers

    def log_probs(self, texts: Sequence[Text], *, exact: bool = False) -> Floats:
        """The log-probabilities from `ask`: a row for each text and a column for each outcome."""
        return self.ask(texts, exact=exact).log_probs

    def try_each(
        self, rows: Sequence[Row], work: Callable[[list[Row]], Iterable[Result]] | None = None
    ) -> list[Result | RowFailure]:
        """A result for each row, and a `RowFailure` for each that fails. An outage raises, as in `ask`.

        `work` gives a result for each row of a batch, and by default that is the row's own `Answers` from `decide`.
        It may ask this model about any variants of the rows: a row fails if one of its variants does. It is called
        again on parts of a batch that fails, in the rows' order.

        Examples
        --------
        >>> from fgws_detect import as_model
        >>> model = as_model(lambda texts: [1 / len(text) for text in texts])
        >>> answer, failure = model.try_each(["Hello", ""])
        >>> model.predictions(answer), failure.message
        ([0], 'ZeroDivisionError: division by zero')
        """

        def results(batch: list[Any]) -> list[Any]:
            if work is not None:
                return list(work(batch))
            answers = self.decide(batch)
            return [answers[row : row + 1] for row in range(len(batch))]

        parts = in_halves(results, list(rows)) if len(rows) else ()
        return [one for part in parts for one in ([part] if isinstance(part, RowFailure) else part)]

    def answers_of(self, log_probs: Floats) -> Answers:
        """What the model decides when it gives these log-probabilities."""
        if self.threshold is None:
            return Answers.likeliest(log_probs, self.multi_label)
        return self._rule(log_probs)

    def exact(self) -> Self:
        """The same model, always at full precision."""
        if not (self.is_approximate or self._has_half_weights):
            return self
        twin = copy.copy(self)
        twin.precision, twin.is_always_exact = "float32", True
        return twin

    def predictions(self, answers: Answers) -> list[Any]:
        """Each row's class or, for a multi-label model, the list of its labels."""
        classes = self.classes
        if self.multi_label:
            return [[classes[i] for i in np.flatnonzero(row)] for row in answers.holds[:, len(classes) :]]
        return [classes[index] for index in answers.predicted.tolist()]

    def visible(self, text: Text) -> tuple[int, ...]:
        """How many characters of each field the model reads, from the start."""
        return tuple(map(len, fields(text)))

    def within_window(self, text: Text, spans: Sequence[Span]) -> tuple[Span, ...]:
        """Those of the words or edits that begin in the part of `text` that the model reads."""
        if not spans or (ends := self.visible(text)) == tuple(map(len, fields(text))):
            return tuple(spans)
        return tuple(span for span in spans if span.start < ends[span.field])

    def windows(self, text: str) -> list[tuple[int, int]]:
        """Overlapping spans that cover `text`, each of which the model reads whole. One span if it reads all."""
        return [(0, len(text))]

    def overlong(self, texts: Sequence[Text]) -> list[int]:
        """The rows that the model does not read whole, or of which a side has more than one window."""
        return []

    @property
    def text_column(self) -> str | None:
        """For a model over a frame, the column that is attacked and inspected."""
        return self.frame.text_column if self.frame else None

    @property
    def other_columns(self) -> tuple[str, ...]:
        """The other columns that a model over a frame is known to read."""
        return self.frame.other_columns if self.frame else ()

    def row(self, text: Any, record: Mapping[str, Any]) -> Any:
        """`text` with the cells of its `record` in a file, if the model reads them. Numbers are parsed."""
        return self.frame.row(text, record) if self.frame else text

    def probe_texts(self, texts: Sequence[Text]) -> list[Text]:
        """`texts` that belong to no row, with the cells of an example row if the model needs some."""
        return [self.frame.probe(text) for text in texts] if self.frame else list(texts)

    def saved_options(self) -> dict[str, Any]:
        """The arguments of `as_model`, beside `classes`, that rebuild this adapter from its source, as JSON values."""
        options = {"threshold": self.threshold, "multi_label": self.multi_label or None}
        options |= self.frame.saved_options() if self.frame else {}
        return {name: value for name, value in options.items() if value is not None}

    def _configure(self, options: Mapping[str, Any]) -> None:
        """Take those arguments of `as_model` that depend on the kind of model. None of them is None."""
        if options.get("multi_label") and not self.multi_label:
            raise InputError("this model chooses one class a text, so it cannot be multi-label")

    def _check_threshold(self) -> None:
        """Refuse a threshold that does not fit the classes, before any work."""
        if self.threshold is not None:
            self._rule(np.empty((0, self.outcome_count)))

    def _ask_distinct(self, texts: list[Text], exact: bool) -> Answers:
        return self._caller.run(texts, exact)

    def _counted_answers(self, texts: list[Text], exact: bool) -> Answers:
        answers = self._answers(texts, exact)
        if not np.isfinite(answers.log_probs).all():
            raise InputError("the model returned a score that is not a finite number")
        self.queries += len(texts)
        return answers

    @cached_property
    def _caller(self) -> Caller:
        return Caller(self, self._counted_answers)

    @cached_property
    def _rule(self) -> Callable[[Floats], Answers]:
        if not self.has_scores:
            raise UnusableModelError("the model gives only labels, so it has no probability for a threshold")
        try:
            return decision_rule(self.threshold or [], self.classes, self.multi_label)
        except InputError as error:  # no text is to blame
            raise UnusableModelError(str(error)) from None

    def __getstate__(self) -> dict[str, Any]:
        """Cached properties are neither pickled nor copied."""
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(Model.__getstate__(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # nothing here ever changes the weights, and they may be large


class Adapter(Model):
    """A model that `as_model` makes of the user's object. It pickles as that call, and so names no private class."""

    _pickled: ClassVar[tuple[str, ...]] = ("source", "queries", "tolerance", "unknown", "is_always_exact")
    """The attributes that a pickle sets after the call. Stored pickles have these names, so they must stay."""

    @abstractmethod
    def _arguments(self) -> tuple[Any, dict[str, Any]]:
        """The object to give `as_model`, and the options that it needs beside `saved_options` and the limits."""

    def __reduce__(self) -> tuple[Any, ...]:
        from .loading import as_model

        wrapped, own = self._arguments()
        options = self.saved_options() | dataclasses.asdict(self.limits) | own
        state = {name: value for name, value in vars(self).items() if name in self._pickled}
        state["queries"] = self.queries  # never empty, so that `__setstate__` always runs
        if self.frame:
            options["cells"], state["is_real_row"] = self.frame.example, self.frame.is_real_row
        return partial(as_model, **options), (wrapped,), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: state[name] for name in self._pickled if name in state})
        if self.frame:
            self.frame.is_real_row = state.get("is_real_row", False)
