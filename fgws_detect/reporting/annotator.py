"""From a batch of texts to a batch of columns: the one piece of code behind every way to score rows."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from fgws_detect.errors import InputError
from fgws_detect.files.headers import cell, find_column
from fgws_detect.files.records import Cells, Row

from . import columns
from .summary import Group, Summary

if TYPE_CHECKING:
    from fgws_detect.memory.arrivals import Arrivals
    from fgws_detect.memory.fingerprints import Fingerprints
    from fgws_detect.memory.settling import Rule

_NO_PAIR = "the detector was calibrated on sentence pairs: pass pair_column, or keyed=False for 2-tuples"


class Annotations(NamedTuple):
    """The columns for each text of a batch, and the batch's counts for a summary."""

    columns: list[Cells]
    counts: Mapping[str, Any] = {}
    """The other arguments of `Summary.add`."""


class Unmatched(NamedTuple):
    """A batch that is scored, but not yet compared with the rows in a memory. It can be pickled."""

    pending: Any
    fingerprints: "Fingerprints"
    """Of the rows that were scored."""
    refused: dict[int, str]
    queries: int
    senders: list[str] | None


class Annotator:
    """A fitted detector's answers as columns.

    With a `guard`, a `GuardedClassifier` over that detector, its verdicts follow. A job may use this through a
    proxy, so it offers only methods.
    """

    def __init__(self, detector: Any, guard: Any = None) -> None:
        self._detector, self._guard, self._judge = detector, guard, detector if guard is None else guard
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
        return self._annotations(*self._asking(self._judge.inspect, texts, others))

    def rule(self) -> "Rule":
        """Refuses a detector that cannot judge against a memory."""
        rule: Rule = self._detector._rule()
        return rule

    def alone(self, texts: Sequence[Any], others: Sequence[Cells], arrivals: "Arrivals") -> Unmatched:
        """With a memory, the first half of `annotate`: score each row by itself, and take its fingerprints."""
        (pending, fingerprints), refused, queries = self._asking(
            lambda rows: self._judge._alone(rows, arrivals), texts, others
        )
        return Unmatched(pending, fingerprints, refused, queries, arrivals.senders)

    def matched(self, batch: Unmatched, entries: Any, started: int) -> Annotations:
        """The second half. `entries` are what the memory found for the fingerprints; `started` is the run's start."""
        results = self._judge._matched(batch.pending, entries)
        done, passes = self._annotations(results, batch.refused, batch.queries), self._passing()
        is_new, groups = iter((entries["group_began"] == started).tolist()), []
        for row, (one, cells) in enumerate(zip(self._inspections(results), done.columns, strict=True)):
            cells["fgws_group"] = one.group
            new = one.group is not None and next(is_new)
            if one.group and passes(one.prediction):
                senders = (batch.senders[row],) if batch.senders and batch.senders[row] else ()
                groups.append((one.group, Group(1, (row,), int(one.flag), senders, new)))
        return done._replace(counts={**done.counts, "groups": groups})

    def _asking(
        self, ask: Callable[[list[Any]], Any], texts: Sequence[Any], others: Sequence[Cells]
    ) -> tuple[Any, dict[int, str], int]:
        """What `ask` gives, the rows that are refused, and the queries that it took."""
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
            return ask(inputs), refused, model.queries - before

    def _annotations(self, results: list[Any], refused: dict[int, str], queries: int) -> Annotations:
        found = self._inspections(results)
        columns_of = columns.inspection_columns if self._guard is None else columns.verdict_columns
        answers = list(map(columns_of, results))
        for row, reason in refused.items():
            answers[row]["fgws_error"] = reason
        alarms = self._detector.expected_false_alarms([one.prediction for one in found if one.error is None])
        counts = {"queries": queries, "expected_false_alarms": alarms}
        return Annotations(answers, counts | {"languages": [one.language for one in found]})

    def _inspections(self, results: list[Any]) -> list[Any]:
        return results if self._guard is None else [one.inspection for one in results]

    def _passing(self) -> Callable[[Any], bool]:
        """A test of whether a prediction lets its row through. If no class is guarded, every prediction does."""
        if not isinstance(self._detector.fpr, Mapping):
            return lambda _: True
        guarded = {label for label, rate in self._detector.false_alarm_rates().items() if rate}
        return guarded.isdisjoint if self._detector.model_.multi_label else guarded.__contains__

    def _refusal(self, text: Any) -> str | None:
        """The error of a cell that `inspect` would misread, as it would take a list for a sentence pair."""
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
    return counted(rows, done, summary)


def counted(rows: Sequence[Row], done: Annotations, summary: Summary) -> list[Cells]:
    scored = list(map(columns.joined, rows, done.columns))
    summary.add(scored, **done.counts)
    return scored
