"""A detector that applies its lessons to what its checks say. Without lessons it does nothing more."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fgws_detect.detectors.base import Assessment, Detector
from fgws_detect.detectors.conformal import BEYOND_LIMIT
from fgws_detect.detectors.scoring import Scored
from fgws_detect.inspection import Inspection
from fgws_detect.text import Text

from .record import Lessons


class LessonsMixin(Detector):
    lessons_: Lessons | None = None

    def _fit(self, *arguments: Any) -> None:
        self.lessons_ = None
        super()._fit(*arguments)

    def _scored_by_checks(self, texts: list[Text]) -> Scored:
        return super()._scored(texts)

    def _with_lessons(self, texts: list[Text], scored: Scored, lessons: Lessons | None) -> Scored:
        if lessons is None:
            return scored
        return scored._replace(scores=lessons.scores(texts, scored, self._scored_by_checks))

    def _scored(
        self, texts: list[Text], note: Callable[[list[Text], Assessment], None] | None = None
    ) -> Scored:
        """Only a sample that sets the threshold comes with a `note`."""
        lessons = self.lessons_.for_sample(texts) if self.lessons_ and note else self.lessons_
        return self._with_lessons(texts, super()._scored(texts, note), lessons)

    def _inspect(self, texts: list[Text]) -> tuple[list[Inspection], Assessment]:
        records, assessment = super()._inspect(texts)
        if self.lessons_ is None:
            return records, assessment
        languages = None if records[0].language is None else np.array([one.language for one in records])
        before = Scored(assessment.scores, self._outcomes(assessment.answers), languages)
        scored = self._with_lessons(texts, before, self.lessons_)
        flags = self._over_threshold(scored) > 0
        p_values = self.threshold_.p_values(scored.scores, self.fpr, scored.outcomes, languages)
        for row in np.flatnonzero(scored.scores != before.scores).tolist():
            one = replace(records[row], score=scored.scores.item(row), p_value=p_values.item(row))
            if not flags[row]:
                unchanged = {"repaired_text": one.text, "repaired_prediction": one.prediction}
                one = replace(one, flag=False, reason=None, suspects=(), **unchanged)
            elif not one.flag or one.score == BEYOND_LIMIT:
                one = replace(one, flag=True, reason="reported")
            records[row] = one
        return records, assessment

    def _cleared_rows(self, texts: list[Text]) -> list[int]:
        return np.flatnonzero(self.lessons_.are_cleared(texts)).tolist() if self.lessons_ else []

    def _thresholds_state(self) -> dict[str, Any]:
        return super()._thresholds_state() | ({"lessons": self.lessons_.state()} if self.lessons_ else {})

    def _pickled(self, *, with_texts: bool) -> dict[str, Any]:
        state = super()._pickled(with_texts=with_texts)
        state.pop("lessons_", None)
        return state

    def _open(self, saved: dict[str, Any], format: int) -> None:
        super()._open(saved, format)
        if "lessons" in saved:
            self.lessons_ = Lessons.from_state(saved["lessons"])
