"""From a batch of texts to a batch of columns: the one piece of code behind every way to score rows."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from fgws_detect.errors import InputError
from fgws_detect.files.columns import cell, find_column
from fgws_detect.files.records import Cells, Row

from . import columns
from .summary import Summary

_Answer = tuple[Cells, str | None]
"""A row's columns, and its language if the detector tells languages apart."""

_NO_PAIR = "the detector was calibrated on sentence pairs: pass pair_column, or keyed=False for 2-tuples"


class Annotations(NamedTuple):
    """The columns for each text of a batch, and what a summary needs to know besides."""

    columns: list[Cells]
    counts: Mapping[str, Any] = {}
    """The other arguments of `Summary.add`."""


class Annotator:
    """A fitted detector's answers as columns.

    With a `guard`, a `GuardedClassifier` over that detector, its verdicts follow. With a `normalizer`, so do the
    columns of `fgws normalize`. A job may use this through a proxy, so it offers only methods.
    """

    def __init__(self, detector: Any, *, guard: Any = None, normalizer: Any = None) -> None:
        self._detector, self._guard, self._normalizer = detector, guard, normalizer
        # A worker's threads share this object, and tokenizers are not thread-safe.
        self._lock = threading.Lock()

    def other_columns(self) -> tuple[str, ...]:
        """Those that the model reads beside the text."""
        return tuple(self._detector.model_.other_columns)

    def check(self, *, pairs: bool, names: Sequence[str] | None) -> None:
        """Refuse input of which no row could be scored. `names` are its columns, if all are known."""
        columns.check_pairing(calibrated_on_pairs=self._detector.pairs_, pairs=pairs)
        for name in self.other_columns() if names is not None else ():
            if find_column(name, names or ()) is None:
                raise InputError(f"the model reads the column {name!r}, which the input does not have")

    def new_summary(self) -> Summary:
        return Summary(max(self._detector.false_alarm_rates().values()))

    def arrow_types(self) -> dict[str, Any]:
        model = self._detector.model_
        types = columns.arrow_types(model.classes, multi_label=model.multi_label)
        if self._normalizer is None:
            return types
        from fgws_detect.normalizer import output as normalization

        return normalization.arrow_types() | types

    def annotate(self, texts: Sequence[Any], others: Sequence[Cells] = ()) -> Annotations:
        """`others` has each row's `other_columns`. A bad row gets an `fgws_error`; an outage raises."""
        model = self._detector.model_
        lone = (
            {row for row, text in enumerate(texts) if isinstance(text, str)} if self._detector.pairs_ else ()
        )
        inputs = [None if row in lone else text for row, text in enumerate(texts)]
        if others:
            inputs = [
                model.row(text, cells) if isinstance(text, str) else text
                for text, cells in zip(inputs, others, strict=True)
            ]
        with self._lock:
            before = model.queries
            answered = self._answer(inputs)
            queries = model.queries - before
        answers = [answer for answer, _ in answered]
        for row in lone:
            answers[row]["fgws_error"] = _NO_PAIR
        predictions = [answer["fgws_prediction"] for answer in answers if answer["fgws_error"] is None]
        counts = {
            "queries": queries,
            "expected_false_alarms": self._detector.expected_false_alarms(predictions),
            "languages": [language for _, language in answered],
        }
        return Annotations(self._with_normalized(texts, answers), counts)

    def _answer(self, texts: Sequence[Any]) -> list[_Answer]:
        if self._guard is None:
            return [(columns.inspection_columns(one), one.language) for one in self._detector.inspect(texts)]
        return [(columns.verdict_columns(one), one.inspection.language) for one in self._guard.inspect(texts)]

    def _with_normalized(self, texts: Sequence[Any], answers: list[Cells]) -> list[Cells]:
        if self._normalizer is None:
            return answers
        from fgws_detect.normalizer.output import normalized_columns

        normalized = normalized_columns(self._normalizer, texts)
        return [answer | more | answer for answer, more in zip(answers, normalized, strict=True)]


def other_cells(annotator: Any, rows: Iterable[Mapping[str, Any]]) -> list[Cells]:
    """Of each row, what the annotator's model reads beside the text. Empty, if it reads nothing else."""
    names = annotator.other_columns()
    return [{name: cell(cells, name) for name in names} for cells in rows] if names else []


def score_rows(annotator: Annotator, rows: Sequence[Row], summary: Summary) -> list[Cells]:
    """A file's rows with the columns added. They are counted in `summary`."""
    texts = [columns.cell_text(row.text) for row in rows]
    done = annotator.annotate(texts, other_cells(annotator, (row.cells for row in rows)))
    scored = columns.joined(rows, done.columns)
    summary.add(scored, **done.counts)
    summary.verdicts.update(answer["fgws_verdict"] for answer in done.columns if "fgws_verdict" in answer)
    return scored
