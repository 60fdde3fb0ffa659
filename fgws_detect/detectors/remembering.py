"""Judging rows against a memory: each is first judged alone, then all are matched, and the retries are flagged."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Indices
from fgws_detect.errors import InputError
from fgws_detect.inspection import Inspection
from fgws_detect.memory.arrivals import Arrivals
from fgws_detect.memory.chance import Chance
from fgws_detect.memory.fingerprints import FIRST_CLASS, PASSED, STOPPED, Fingerprints, Words
from fgws_detect.memory.runs import best_scores
from fgws_detect.memory.settling import Rule
from fgws_detect.models import Answers
from fgws_detect.text import Text

from .scoring import Assessment, Scored, ScoringMixin

_FEWEST_STOPPED, _MOST_STOPPED = 30, 1_000  # among more, the search would skip some
_BEFORE_GROUP = attrgetter(*Inspection.__match_args__[:-1])
"""The fields before `group`, which is the last. Building a record of them is much quicker than `replace`."""

Mask = NDArray[np.bool_]


class Pending(NamedTuple):
    """Rows that have been judged alone. It can be pickled."""

    results: list[Any]
    answers: Answers
    """From a detector, for the rows that were scored. From a guard, for all rows."""


class RememberingMixin(ScoringMixin):
    chance_: Chance | None = None

    _words: Callable[[Assessment, Mask, Mask, Mask], Words] | None = None
    """A detector that can have a memory gives the words of a batch. It takes the arguments of `folded_words`."""

    def _rule(self) -> Rule:
        """Refuses a detector that cannot judge against a memory."""
        if self._words is None:
            raise InputError(
                f"a memory needs an AdversarialDetector, as `calibrate` makes, not a {type(self).__name__}"
            )
        if self.chance_ is None:
            raise InputError(
                "this detector is from before there was a memory, and has no threshold for one. Add it with "
                "`fgws recalibrate CLEAN --detector DIR --out DIR2`, or with reset_threshold(clean_texts)"
            )
        return Rule(self.chance_, self._lowest_rate())

    def _lowest_rate(self) -> float:
        return min(rate for rate in self.false_alarm_rates().values() if rate)

    def _alone(self, X: Any, arrivals: Arrivals) -> tuple[Pending, Fingerprints]:
        """The fingerprints are of the rows that were scored."""
        parts, answers = [], []

        def inspected(texts: list[Text]) -> list[Inspection]:
            records, assessment = self._inspect(texts)
            parts.append(self._fingerprints(records, assessment, arrivals.key))
            answers.append(assessment.answers)
            return records

        records = self._each_row(X, inspected, arrivals.problems)
        scored = [one.error is None for one in records]
        return Pending(records, Answers.join(answers or [self.model_.ask([])])), arrivals.of(parts, scored)

    def _matched(self, pending: Pending, entries: np.ndarray) -> list[Inspection]:
        """`entries` are what the memory has for the scored rows."""
        records, rate = list(pending.results), self._rule().rate
        scored = [row for row, one in enumerate(records) if one.error is None]
        for row, group in zip(scored, entries["group"].tolist(), strict=True):
            values: tuple[Any, ...] = (*_BEFORE_GROUP(records[row]), f"g{group:016x}")
            records[row] = Inspection(*values)
        for at in np.flatnonzero(entries["p_value"] < 1).tolist():
            if not (one := records[scored[at]]).flag:
                language, p_value = one.language and np.array([one.language]), entries["p_value"].item(at)
                (threshold,) = self.threshold_.thresholds(
                    self.fpr, self._outcomes(pending.answers[[at]]), language
                )
                # Above the threshold, and the further the better the match is.
                score = float(threshold + np.log1p(np.logaddexp(0, np.log(rate / p_value))))
                records[scored[at]] = replace(
                    one, flag=True, reason="retry", score=score, p_value=min(p_value, rate)
                )
        return records

    def _fingerprints(
        self, records: Sequence[Inspection], assessment: Assessment, key: bytes, is_stopped: Any = False
    ) -> Fingerprints:
        """`is_stopped` marks rows that a guard stops, whatever the detector says."""
        columns = ((one.flag, one.p_value, one.repaired_prediction == one.prediction) for one in records)
        flags, p_values, repair_changes_nothing = map(np.array, zip(*columns, strict=True))
        texts = [one.text for one in records]
        answers = self._answer_numbers(assessment.answers, flags | is_stopped)
        words = self._read(assessment, self._harmless(texts[0]), flags & repair_changes_nothing)
        if cleared := self._cleared_rows(texts):
            # With no words and a new identity, such a row is no retry and makes none.
            kept = ~np.isin(words.owners, cleared)
            of_tokens = ("ids", "owners", "places", "is_main", "weights")
            words = words._replace(**{name: getattr(words, name)[kept] for name in of_tokens})
            for row in cleared:
                texts[row] = f"\0cleared {texts[row]}"
        return Fingerprints.of(texts, words, answers, p_values, key)

    def _cleared_rows(self, texts: list[Text]) -> list[int]:
        """Those that a person has called harmless."""
        return []

    def _read(self, assessment: Assessment, harmless: Mask, is_only_odd: Mask) -> Words:
        assert self._words
        by_harm = self._is_filter() | (harmless.any() & ~assessment.answers.passes(harmless))
        return self._words(assessment, harmless, by_harm, is_only_odd)

    def _is_filter(self) -> bool:
        guarded = self.guarded_outcomes()
        return bool(guarded.any() and not guarded.all())

    def _answer_numbers(self, answers: Answers, is_stopped: Mask) -> NDArray[np.int64]:
        if self._is_filter():
            return np.where(answers.passes(self.guarded_outcomes()) & ~is_stopped, PASSED, STOPPED)
        if answers.multi_label:
            return FIRST_CLASS + np.array([crc32(row) // 2 for row in map(bytes, answers.holds)])
        return FIRST_CLASS + answers.predicted

    def _scored_sample(self, texts: list[Text]) -> Scored:
        """With the fingerprints that `_fit_chance` needs."""
        parts, harmless = [], self.guarded_outcomes() & self._is_filter()

        def note(own: list[Text], assessment: Assessment) -> None:
            none = np.zeros(len(own), bool)
            words = self._read(assessment, harmless, none)
            answers = self._answer_numbers(assessment.answers, none)
            parts.append(Fingerprints.of(own, words, answers, np.ones(len(own)), b""))

        scored = self._scored(texts, note if self._words else None)
        return scored._replace(fingerprints=Fingerprints.join(parts)) if parts else scored

    def _fit_chance(self, scored: Scored, honest: Indices) -> None:
        """Match the `honest` rows of a sample against its stopped ones or, if those are few, against all."""
        if not scored.fingerprints:
            return
        p_values = self.threshold_.p_values(scored.scores, self.fpr, scored.outcomes, scored.languages)
        sample = replace(scored.fingerprints, surprises=-np.log(p_values))
        is_stopped = sample.entries["answer"] == STOPPED
        honest = honest[~is_stopped[honest] & (p_values[honest] > self._lowest_rate())]
        earlier = np.flatnonzero(is_stopped | (is_stopped.sum() < _FEWEST_STOPPED))[:_MOST_STOPPED]
        scores = best_scores(sample.take(honest), sample.take(earlier))
        self.chance_ = Chance.fit(scores, len(honest) * len(earlier))
