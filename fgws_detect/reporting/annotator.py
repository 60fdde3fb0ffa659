"""From a batch of texts to a batch of columns: the one piece of code behind every way to score rows."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from fgws_detect.errors import InputError
from fgws_detect.files.headers import cell, find_column
from fgws_detect.files.records import Cells, Row

from . import columns
from .summary import Summary

_NO_PAIR = "the detector was calibrated on sentence pairs: pass pair_column, or keyed=False for 2-tuples"


class Annotations(NamedTuple):
    """The columns for each text of a batch, and what a summary needs to know besides."""

    columns: list[Cells]
    counts: Mapping[str, Any] = {}
    """The other arguments of `Summary.add`."""


class Annotator:
    """A fitted detector's answers as columns.

    With a `guard`, a `GuardedClassifier` over that detector, its verdicts follow. A job may use this through a
    proxy, so it offers only methods.
    """

    def __init__(self, detector: Any, guard: Any = None) -> None:
        self._detector, self._guard = detector, guard
        # A worker's threads share this object, and tokenizers are not thread-safe.
        self._lock = threading.Lock()

    def other_columns(self) -> tuple[str, ...]:
        """Those that the model reads beside the text."""
        return tuple(self._detector.model_.other_columns)

    def check(self, *, pairs: bool, names: Sequence[str] | None = None) -> None:
        """Refuse input of which no row could be scored. `names` are its columns, if all are known."""
        if self._detector.pairs_ and not pairs:
            raise InputError(
                "the detector was calibrated on sentence pairs: name the second text with --pair-column or pair_column"
            )
        if pairs and not self._detector.pairs_:
            raise InputError("the detector was calibrated on single texts, not on sentence pairs")
        for name in self.other_columns() if names is not None else ():
            if find_column(name, names or ()) is None:
                raise InputError(f"the model reads the column {name!r}, which the input does not have")

    def new_summary(self) -> Summary:
        return Summary(max(self._detector.false_alarm_rates().values()))

    def arrow_types(self) -> dict[str, Any]:
        model = self._detector.model_
        return columns.arrow_types(model.classes, multi_label=model.multi_label)

    def annotate(self, texts: Sequence[Any], others: Sequence[Cells] = ()) -> Annotations:
        """`others` has each row's `other_columns`. A bad row gets an `fgws_error`; an outage raises."""
        model = self._detector.model_
        refused = {row: reason for row, text in enumerate(texts) if (reason := self._refusal(text))}
        inputs = [None if row in refused else text for row, text in enumerate(texts)]
        if others:
            inputs = [
                model.row(text, cells) if isinstance(text, str) else text
                for text, cells in zip(inputs, others, strict=True)
            ]
        with self._lock:
            before = model.queries
            if self._guard is None:
                found = self._detector.inspect(inputs)
                answers = list(map(columns.inspection_columns, found))
            else:
                verdicts = self._guard.inspect(inputs)
                found = [one.inspection for one in verdicts]
                answers = list(map(columns.verdict_columns, verdicts))
            queries = model.queries - before
        for row, reason in refused.items():
            answers[row]["fgws_error"] = reason
        alarms = self._detector.expected_false_alarms([one.prediction for one in found if one.error is None])
        counts = {"queries": queries, "expected_false_alarms": alarms}
        return Annotations(answers, counts | {"languages": [one.language for one in found]})

    def _refusal(self, text: Any) -> str | None:
        """Why a cell is no text, where `inspect` would take it for one. It takes a list for a sentence pair."""
        if isinstance(text, list):
            return "expected text, not list"
        return _NO_PAIR if self._detector.pairs_ and isinstance(text, str) else None


def other_cells(annotator: Any, rows: Iterable[Mapping[str, Any]]) -> list[Cells]:
    """Of each row, what the annotator's model reads beside the text. Empty, if it reads nothing else."""
    names = annotator.other_columns()
    return [{name: cell(cells, name) for name in names} for cells in rows] if names else []


def score_rows(annotator: Annotator, rows: Sequence[Row], summary: Summary) -> list[Cells]:
    """A file's rows with the columns added. They are counted in `summary`."""
    done = annotator.annotate([row.text for row in rows], other_cells(annotator, (row.cells for row in rows)))
    scored = list(map(columns.joined, rows, done.columns))
    summary.add(scored, **done.counts)
    return scored
