"""What all detectors share: the scikit-learn interface, the threshold and row-level answers."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from fgws_detect.conventions import SharedParametersMixin, TextInputMixin
from fgws_detect.errors import FGWSError, summarize
from fgws_detect.inspection import Inspection, Suspect
from fgws_detect.models import Answers, Label, as_model
from fgws_detect.models.base import Floats
from fgws_detect.text import Edits, Text, apply_edits, as_rows, as_texts, row_problem

from .conformal import Calibration, Rate, check_rate, class_rates, texts_needed
from .splitting import Examples, as_examples, hold_out

_BATCH = 2048


class Repair(NamedTuple):
    """The edits that undo an attack, the likeliest first, and the model's answer once they are made."""

    edits: Edits
    answer: Answers


@dataclass
class Assessment:
    """The scores of a batch."""

    scores: Floats
    answers: Answers
    notes: Any = None
    """Whatever the detector wants back in `_repairs`."""

    def __post_init__(self) -> None:
        if isinstance(self.answers, np.ndarray):
            self.answers = Answers.likeliest(self.answers)

    @property
    def predicted(self) -> NDArray[np.intp]:
        return self.answers.predicted


class Detector(SharedParametersMixin, TextInputMixin, ClassifierMixin, BaseEstimator, ABC):
    """A binary classifier over text, where 1 means adversarial. A subclass learns, scores and repairs."""

    kind: ClassVar[str]
    """The name under which it is saved."""

    model: Any
    fpr: Rate
    device: str
    precision: str
    random_state: int | None = 0
    report_: dict[str, Any]
    """Held-out figures, if `calibrate` made this detector."""
    _bundled = False

    def fit(
        self, X: Any, y: Any = None, groups: Any = None, *, threshold_texts: Any = None, labels: Any = None
    ) -> Self:
        """Fit on clean texts, or on clean (`y` = 0) and adversarial (`y` = 1) ones.

        The threshold needs clean texts that nothing was fitted on. They are `threshold_texts`, or else are held
        out of `X`; give an original and its attacks the same value in `groups` to keep them together.
        `labels` are the true classes of the clean rows of `X`, where they are known.
        """
        check_rate(self.fpr)
        examples = as_examples(as_texts(X), y, groups, labels)
        if threshold_texts is None and self._needs_own_rows(examples):
            examples, threshold_texts = hold_out(examples, texts_needed(self.fpr), self.random_state)
        self.__dict__.pop("calibration_", None)  # a fit that fails must not leave the old threshold in use
        self.model_ = as_model(self.model, device=self.device, precision=self.precision)
        self.classes_ = np.array([0, 1])
        self.pairs_ = not isinstance(examples.texts[0], str)
        self._learn(examples)
        return self._calibrate(examples.clean if threshold_texts is None else as_texts(threshold_texts))

    def reset_threshold(self, X: Any) -> Self:
        """Set the threshold on new clean texts, as after a drift in traffic. All that was learned stays."""
        check_is_fitted(self)
        return self._calibrate(as_texts(X))

    def score_samples(self, X: Any) -> Floats:
        """Higher is more suspicious."""
        check_is_fitted(self)
        return self._scored(as_texts(X))[0]

    def decision_function(self, X: Any) -> Floats:
        """The score less the threshold: positive exactly for the rows that are flagged."""
        thresholds = self._thresholds()
        scores, predicted = self._scored(as_texts(X))
        return np.where(np.isinf(thresholds[predicted]), -1.0, scores - thresholds[predicted])

    def predict(self, X: Any) -> NDArray[np.int_]:
        return (self.decision_function(X) > 0).astype(int)

    def inspect(self, X: Any) -> list[Inspection]:
        """One record a row. A row that cannot be scored gets an error of its own and spoils no other."""
        thresholds = self._thresholds()
        rows = as_rows(X)
        problems = [row_problem(row) for row in rows]
        texts = [row for row, problem in zip(rows, problems, strict=True) if not problem]
        found = (record for batch in _batches(texts) for record in self._inspect_apart(batch, thresholds))
        return [
            Inspection(row, error=problem) if problem else next(found)
            for row, problem in zip(rows, problems, strict=True)
        ]

    def false_alarm_rates(self) -> dict[Label, float]:
        """`fpr` for each class that the model may predict; 0 for one that is not guarded."""
        rates = class_rates(self.fpr, self.model_.classes)
        return {label: rates.get(index, 0.0) for index, label in enumerate(self.model_.classes)}

    def save(self, folder: str | os.PathLike[str], *, bundle_model: bool = False) -> None:
        """Write a folder for `load`. With `bundle_model`, or if it was loaded so, the model goes inside."""
        from .saving import save

        self._thresholds()
        save(self, folder, bundle_model=bundle_model or self._bundled)

    def _needs_own_rows(self, examples: Examples) -> bool:
        """Whether `_learn` looks at the rows, which then cannot set the threshold too."""
        return True

    @abstractmethod
    def _learn(self, examples: Examples) -> None: ...

    @abstractmethod
    def _assess(self, texts: list[Text]) -> Assessment: ...

    def _repairs(self, texts: list[Text], assessment: Assessment, rows: Sequence[int]) -> list[Repair]:
        """For each of the flagged `rows`. A detector that cannot tell which words were changed leaves them."""
        return [Repair((), assessment.answers[row : row + 1]) for row in rows]

    def _tolerance(self, scores: Floats) -> Floats | float:
        """How much higher each score could come out on another device, precision or batch."""
        return getattr(self, "_rounding", lambda _: self.model_.rounding)(scores)

    def _feature_versions(self) -> dict[str, int]:
        """What the score is computed from. A change to how needs a new version, beside the old one."""
        return {self.kind: 1}

    def _probe_texts(self) -> list[str]:
        """Texts that bring its features into play, beside those that every saved detector holds."""
        return []

    def _features(self, texts: list[Text]) -> dict[str, Floats]:
        """Named values behind the scores of the probe texts, so that loading can say which has moved."""
        return {}

    @abstractmethod
    def _state(self) -> dict[str, Any]:
        """What was learned, as JSON values and arrays."""

    @abstractmethod
    def _restore(self, state: dict[str, Any]) -> None: ...

    def _calibrate(self, texts: list[Text]) -> Self:
        scores, predicted = self._scored(texts)
        calibration = Calibration(scores + self._tolerance(scores), predicted, self.model_.classes)
        calibration.thresholds(self.fpr)
        self.calibration_ = calibration
        return self

    def _thresholds(self) -> Floats:
        check_is_fitted(self)
        return self.calibration_.thresholds(self.fpr)

    def _scored(self, texts: list[Text]) -> tuple[Floats, NDArray[np.intp]]:
        scores, predicted = [np.empty(0)], [np.empty(0, dtype=np.intp)]
        for assessment in map(self._assess, _batches(texts)):
            scores.append(assessment.scores)
            predicted.append(assessment.predicted)
        return np.concatenate(scores), np.concatenate(predicted)

    def _inspect_apart(self, texts: list[Text], thresholds: Floats) -> list[Inspection]:
        """Halve a batch on which the model raises, until the row at fault stands alone."""
        try:
            return self._inspect(texts, thresholds)
        except ImportError:
            raise
        except Exception as error:  # the user's model can raise anything
            if len(texts) == 1:
                message = str(error) if isinstance(error, FGWSError) else summarize(error)
                return [Inspection(texts[0], error=message)]
        half = len(texts) // 2
        return self._inspect_apart(texts[:half], thresholds) + self._inspect_apart(texts[half:], thresholds)

    def _inspect(self, texts: list[Text], thresholds: Floats) -> list[Inspection]:
        assessment = self._assess(texts)
        predicted, classes = assessment.predicted, self.model_.classes
        scores = assessment.scores.tolist()
        p_values = self.calibration_.p_values(assessment.scores, predicted, self.fpr).tolist()
        records = [
            Inspection(text, False, score, p_value, classes[index], (), text, classes[index])
            for text, score, p_value, index in zip(texts, scores, p_values, predicted.tolist(), strict=True)
        ]
        flagged = np.flatnonzero(assessment.scores > thresholds[predicted]).tolist()
        for row, (edits, after) in zip(flagged, self._repairs(texts, assessment, flagged), strict=True):
            text, before = texts[row], classes[predicted[row]]
            suspects = tuple(Suspect.from_edit(text, edit) for edit in edits)
            repaired = apply_edits(text, edits)
            records[row] = Inspection(
                text,
                True,
                scores[row],
                p_values[row],
                before,
                suspects,
                repaired,
                self.model_.predictions(after)[0],
            )
        return records

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "calibration_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.target_tags.required = False
        return tags


def _batches(texts: list[Text]) -> list[list[Text]]:
    return [texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]
