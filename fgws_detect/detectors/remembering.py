"""Judging rows against a memory: each is first judged alone, then all are matched, and the retries are flagged."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError
from fgws_detect.inspection import Inspection
from fgws_detect.memory.arrivals import Arrivals
from fgws_detect.memory.chance import Chance
from fgws_detect.memory.fingerprints import FIRST_CLASS, PASSED, STOPPED, Fingerprints, Words
from fgws_detect.memory.runs import best_scores
from fgws_detect.memory.settling import Rule
from fgws_detect.models import Answers
from fgws_detect.text import Text

from .conformal import Threshold
from .scoring import Assessment, ScoringMixin, batches

_MOST_FOR_CHANCE, _FEWEST_STOPPED = 3_000, 30


class Pending(NamedTuple):
    """Rows that have been judged alone. It can be pickled."""

    results: list[Any]
    answers: Answers
    """A detector has them for the rows that were scored, and a guard for all."""


class RememberingMixin(ScoringMixin):
    chance_: Chance | None = None

    def _words(
        self, assessment: Assessment, by_harm: NDArray[np.bool_], is_only_odd: NDArray[np.bool_]
    ) -> Words:
        raise NotImplementedError

    def _rule(self) -> Rule:
        """Refuses a detector that cannot judge against a memory."""
        if type(self)._words is RememberingMixin._words:
            raise InputError(
                f"a memory needs an AdversarialDetector, as `calibrate` makes, not a {type(self).__name__}"
            )
        if self.chance_ is None:
            raise InputError(
                "this detector is from before there was a memory, and has no threshold for one. Add it with "
                "`fgws recalibrate CLEAN --detector DIR --out DIR2`, or with reset_threshold(clean_texts)"
            )
        return Rule(self.chance_, min(rate for rate in self.false_alarm_rates().values() if rate))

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
            records[row] = replace(records[row], group=f"g{group:016x}")
        for at in np.flatnonzero(entries["p_value"] < 1).tolist():
            if not (one := records[scored[at]]).flag:
                language, p_value = one.language and np.array([one.language]), entries["p_value"].item(at)
                (threshold,) = self.threshold_.thresholds(
                    self.fpr, self._outcomes(pending.answers[[at]]), language
                )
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
        texts, answers = (
            [one.text for one in records],
            self._answer_numbers(assessment.answers, flags | is_stopped),
        )
        is_only_odd = flags & repair_changes_nothing
        return Fingerprints.of(texts, self._read(texts[0], assessment, is_only_odd), answers, p_values, key)

    def _read(self, like: Text, assessment: Assessment, is_only_odd: NDArray[np.bool_]) -> Words:
        harmless = self._harmless(like)
        by_harm = self._is_filter() | (harmless.any() & ~self._passes(assessment.answers, harmless))
        return self._words(assessment, by_harm, is_only_odd)

    def _is_filter(self) -> bool:
        guarded = self.guarded_outcomes()
        return bool(guarded.any() and not guarded.all())

    def _passes(self, answers: Answers, harmless: NDArray[np.bool_]) -> NDArray[np.bool_]:
        holds = answers.holds[:, harmless]
        return np.asarray(holds.all(axis=1) if answers.multi_label else holds.any(axis=1))

    def _answer_numbers(self, answers: Answers, is_stopped: NDArray[np.bool_]) -> NDArray[np.int64]:
        if self._is_filter():
            return np.where(self._passes(answers, self.guarded_outcomes()) & ~is_stopped, PASSED, STOPPED)
        if answers.multi_label:
            return FIRST_CLASS + np.array([crc32(row) // 2 for row in map(bytes, answers.holds)])
        return FIRST_CLASS + answers.predicted

    def _fit_chance(self, texts: list[Text], threshold: Threshold, is_honest: NDArray[np.bool_]) -> None:
        """Match the honest rows of a clean sample against its stopped ones or, if those are few, against all."""
        if type(self)._words is RememberingMixin._words:
            return
        texts, parts = texts[:_MOST_FOR_CHANCE], []
        for rows in batches(texts):
            scores, answers, _ = assessment = self._assess(own := texts[rows])
            p_values = threshold.p_values(scores, self.fpr, self._outcomes(answers), self._languages(own))
            none = np.zeros(len(own), bool)
            words = self._read(own[0], assessment, none)
            parts.append(Fingerprints.of(own, words, self._answer_numbers(answers, none), p_values, b""))
        sample = Fingerprints.join(parts)
        is_stopped = sample.entries["answer"] == STOPPED
        is_flagged = sample.surprises >= -np.log(
            min(rate for rate in self.false_alarm_rates().values() if rate)
        )
        honest = np.flatnonzero(is_honest[: len(texts)] & ~is_stopped & ~is_flagged)
        earlier = np.flatnonzero(is_stopped | (is_stopped.sum() < _FEWEST_STOPPED))
        self.chance_ = Chance.fit(
            best_scores(sample.take(honest), sample.take(earlier)), len(honest) * len(earlier)
        )
