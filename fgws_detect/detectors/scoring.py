"""From texts to flags, batch by batch: the scores, what reviewers' lessons make of them, the threshold, the reasons.

A detector says how to assess a batch and how to explain a flag.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats, Indices
from fgws_detect.garbage_collection import rare_collections
from fgws_detect.inspection import Inspection, Reason, Suspect
from fgws_detect.memory.fingerprints import Fingerprints
from fgws_detect.models import Answers, Label, Model, RowFailure
from fgws_detect.text import Text, as_rows, as_texts, row_problem
from fgws_detect.text.samples import lengths_of

from .conformal import BEYOND_LIMIT, Languages, Rate, Threshold, class_rates
from .filters import passed_by_filter

_BATCH_ROWS, _BATCH_CHARACTERS = 2048, 1_000_000

Result = TypeVar("Result")


class Assessment(NamedTuple):
    """The scores of a batch."""

    scores: Floats
    answers: Answers
    notes: Any = None
    """Whatever the detector wants back in `_explain`."""


Note = Callable[[list[Text], Assessment], None]


@dataclass(frozen=True)
class Explanation:
    """Why a text is flagged, the spans behind that, the repaired text and the model's answer to it."""

    reason: Reason
    suspects: tuple[Suspect, ...]
    text: Text
    answer: Answers


class Scored(NamedTuple):
    """Each row's score, and what decides which threshold applies to it."""

    scores: Floats
    outcomes: Indices
    languages: Languages
    fingerprints: Fingerprints | None = None
    """Of a sample that sets the threshold, where the detector can have a memory."""

    def subset(self, rows: NDArray[np.bool_]) -> "Scored":
        languages = None if self.languages is None else self.languages[rows]
        fingerprints = self.fingerprints and self.fingerprints.take(np.flatnonzero(rows))
        return Scored(self.scores[rows], self.outcomes[rows], languages, fingerprints)


class ScoringMixin(ABC):
    fpr: Rate
    model_: Model
    threshold_: Threshold

    def false_alarm_rates(self) -> dict[Label, float]:
        """The rate for each class that the model may predict or, with several labels, leave out; 0 if not guarded."""
        rates = class_rates(self.fpr, self.model_.classes)
        return {label: rates.get(index, 0.0) for index, label in enumerate(self.model_.classes)}

    def expected_false_alarms(self, predictions: Sequence[Any]) -> float:
        """How many rows would be flagged if all were clean, given the `prediction` of each scored row."""
        if not isinstance(self.fpr, Mapping):
            return self.fpr * len(predictions)
        rates = self.false_alarm_rates()
        if not self.model_.multi_label:
            return sum(map(rates.__getitem__, predictions))
        return sum(
            max((r for label, r in rates.items() if label not in own), default=0) for own in predictions
        )

    def guarded_outcomes(self) -> NDArray[np.bool_]:
        """For each column of `Answers`, whether `fpr` names it as harmless. None is, if `fpr` is one number."""
        guarded = np.zeros(self.model_.outcome_count, dtype=bool)
        if isinstance(self.fpr, Mapping):
            guarded[list(class_rates(self.fpr, self.model_.classes))] = True
        return guarded

    def _harmless(self, like: Text) -> NDArray[np.bool_]:
        """The guarded outcomes or, with no guard, those that a filter lets through. Any other is harmful."""
        guarded = self.guarded_outcomes()
        return guarded if guarded.any() and not guarded.all() else self._filter_passes(like)

    def _filter_passes(self, like: Text) -> NDArray[np.bool_]:
        return passed_by_filter(self.model_, like, getattr(self, "language", "en"), self.threshold_.predicted)

    def _outcomes(self, answers: Answers) -> Indices:
        """For each row, the outcome whose threshold applies."""
        return answers.weakest(self.guarded_outcomes()) if answers.multi_label else answers.predicted

    @abstractmethod
    def _assess(self, texts: list[Text]) -> Assessment: ...

    def _explain(self, texts: list[Text], assessment: Assessment, rows: Sequence[int]) -> list[Explanation]:
        """For each of the flagged `rows`. A detector that cannot tell which words were changed leaves them."""
        return [Explanation("substitution", (), texts[row], assessment.answers[[row]]) for row in rows]

    def _languages(self, texts: list[Text]) -> Languages:
        return None

    def _with_lessons(self, texts: list[Text], scored: Scored, *, is_sample: bool = False) -> Scored:
        """A detector that reviewers have taught changes some scores. A sample is what sets the threshold."""
        return scored

    def _texts(self, X: Any) -> list[Text]:
        return as_texts(X, self.model_.text_column)

    def _scored(self, texts: list[Text], note: Note | None = None) -> Scored:
        """`note` is called with each batch. Only a sample that sets the threshold comes with one."""
        return self._with_lessons(texts, self._scored_before_lessons(texts, note), is_sample=note is not None)

    @rare_collections()
    def _scored_before_lessons(self, texts: list[Text], note: Note | None = None) -> Scored:
        scores, outcomes = np.empty(len(texts)), np.empty(len(texts), dtype=np.intp)
        for rows in _batches(texts):
            scores[rows], answers, _ = assessment = self._assess(texts[rows])
            outcomes[rows] = self._outcomes(answers)
            if note:
                note(texts[rows], assessment)
        return Scored(scores, outcomes, self._languages(texts))

    def _over_threshold(self, scored: Scored) -> Floats:
        thresholds = self.threshold_.thresholds(self.fpr, scored.outcomes, scored.languages)
        return np.where(thresholds == np.inf, -1.0, scored.scores - thresholds)

    @rare_collections()
    def _each_row(
        self,
        X: Any,
        work: Callable[[list[Text]], list[Result]],
        other_problems: Callable[[int], list[str | None]] | None = None,
    ) -> list[Result | Inspection]:
        """What `work` gives for each row, in the rows' order, or an `Inspection` with the row's error."""
        self.threshold_.check(self.fpr)
        rows = as_rows(X, self.model_.text_column)
        problems = list(map(row_problem, rows))
        if other_problems:
            problems = [own or other for own, other in zip(problems, other_problems(len(rows)), strict=True)]
        texts = [row for row, problem in zip(rows, problems, strict=True) if not problem]
        found = (one for batch in _batches(texts) for one in self.model_.try_each(texts[batch], work))
        results = (
            Inspection(row, error=why) if why else next(found)
            for row, why in zip(rows, problems, strict=True)
        )
        return [
            Inspection(row, error=one.message) if isinstance(one, RowFailure) else one
            for row, one in zip(rows, results, strict=True)
        ]

    def _inspect(self, texts: list[Text]) -> tuple[list[Inspection], Assessment]:
        """For one batch: the records, and what is behind them."""
        own_scores, answers, _ = assessment = self._assess(texts)
        before_lessons = Scored(own_scores, self._outcomes(answers), self._languages(texts))
        scores, outcomes, languages, _ = self._with_lessons(texts, before_lessons)
        thresholds = self.threshold_.thresholds(self.fpr, outcomes, languages)
        p_values = self.threshold_.p_values(scores, self.fpr, outcomes, languages).tolist()
        codes = [None] * len(texts) if languages is None else languages.tolist()
        columns = texts, scores.tolist(), p_values, self.model_.predictions(answers), codes
        records = [
            Inspection(text, False, score, p_value, label, (), text, label, language=code)
            for text, score, p_value, label, code in zip(*columns, strict=True)
        ]
        if not (is_flagged := scores > thresholds).any():
            return records, assessment
        is_explained = is_flagged & (own_scores > thresholds)
        if rows := np.flatnonzero(is_explained).tolist():
            for row, found in zip(rows, self._explain(texts, assessment, rows), strict=True):
                records[row] = replace(
                    records[row],
                    flag=True,
                    reason=found.reason,
                    suspects=found.suspects,
                    repaired_text=found.text,
                    repaired_prediction=self.model_.predictions(found.answer)[0],
                )
        is_copy_of_report = (scores == BEYOND_LIMIT) & (own_scores != BEYOND_LIMIT)
        for row in np.flatnonzero(is_flagged & (~is_explained | is_copy_of_report)).tolist():
            records[row] = replace(records[row], flag=True, reason="reported")
        return records, assessment


def _batches(texts: list[Text]) -> Iterator[slice]:
    start, characters = 0, 0
    for end, length in enumerate(lengths_of(texts), start=1):
        characters += length
        if end - start == _BATCH_ROWS or characters >= _BATCH_CHARACTERS:
            yield slice(start, end)
            start, characters = end, 0
    if start < len(texts):
        yield slice(start, None)
