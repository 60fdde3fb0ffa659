"""A classifier with the whole defence around it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import train_test_split
from sklearn.utils.validation import check_is_fitted

from fgws_detect.conventions import FrozenDetectorMixin, TextInputMixin
from fgws_detect.defences import TextNormalizer
from fgws_detect.detectors.combined import AdversarialDetector
from fgws_detect.detectors.conformal import Rate
from fgws_detect.errors import InputError
from fgws_detect.inspection import Inspection
from fgws_detect.models import Label, Model, as_model
from fgws_detect.models.base import Floats, log_odds
from fgws_detect.models.labels import ChanceError
from fgws_detect.text import Text, as_rows, as_texts

_STRONG_FLAG = 0.01  # a p-value
_MOST_FALL = 1.0  # in log-odds


@dataclass(frozen=True, slots=True)
class Verdict:
    label: Label
    verdict: Literal["clean", "repaired", "review"]
    """It is "review" if the label is unsure, the row is flagged with no convincing repair, or was not scored."""
    confidence: float
    text: Text
    """What the label was given for: the row, repaired if that was convincing, and normalised."""
    inspection: Inspection
    """What the detector said of the raw row."""


class GuardedClassifier(FrozenDetectorMixin, TextInputMixin, ClassifierMixin, BaseEstimator):
    """Detects on the raw text, repairs what is flagged, normalises, and then classifies.

    Parameters
    ----------
    model : any text classifier. An unfitted scikit-learn one is fitted, on all but `held_out` of the rows.
    detector : a fitted detector, which stays frozen. With it, `model` and `fit` are optional.
    calibrator : such as `fgws_attacks.calibrate`; called as `calibrator(model, texts)`, and also given whichever
        of `labels`, `fpr`, `language`, `train` and `train_labels` it takes. With neither this nor `detector`,
        an `AdversarialDetector` is fitted on clean text alone.
    review_below : a label with a lower probability gets the verdict "review".
    """

    def __init__(
        self,
        model: Any = None,
        *,
        detector: Any = None,
        calibrator: Callable[..., Any] | None = None,
        fpr: Rate = 0.05,
        language: str = "en",
        normalize: bool = True,
        review_below: float = 0.6,
        held_out: float = 0.25,
        random_state: int | None = 0,
    ) -> None:
        self.model = model
        self.detector = detector
        self.calibrator = calibrator
        self.fpr = fpr
        self.language = language
        self.normalize = normalize
        self.review_below = review_below
        self.held_out = held_out
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.detector is not None and self.calibrator is not None:
            raise InputError("give a detector or a calibrator, not both")
        if self.model is None and self.detector is None:
            raise InputError("give a model, or a fitted detector whose model is to be guarded")
        model, training = self.model, {}
        if _needs_fitting(model):
            if y is None:
                raise InputError("the model is not fitted, so y must hold the task's labels")
            X_train, y_train = X, y
            if self.detector is None:
                X_train, X, y_train, y = train_test_split(
                    X, y, test_size=self.held_out, stratify=y, random_state=self.random_state
                )
            model = clone(model).fit(X_train, y_train)
            training = {"train": as_texts(X_train), "train_labels": as_rows(y_train)}
        try:
            detector = self._calibrated(model, X, y, training) if self.detector is None else self.detector
        except ChanceError:
            if not training:
                raise
            # It was trained on these very labels, so they are not swapped: the model is only weak.
            detector = self._calibrated(model, X, None, {"train": training["train"]})
        self._assemble(model, detector)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """A label for every row. One that is no text gets the label of the empty text; `inspect` tells."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Floats:
        return self._defend(X)[2]

    def inspect(self, X: Any) -> list[Verdict]:
        verdicts = []
        for record, text, row, unrepaired in zip(*self._defend(X), strict=True):
            unsure = record.error or row.max() < self.review_below or unrepaired
            verdict: Any = "review" if unsure else "repaired" if record.flag else "clean"
            verdicts.append(
                Verdict(self.model_.classes[row.argmax()], verdict, float(row.max()), text, record)
            )
        return verdicts

    def _calibrated(self, model: Any, X: Any, y: Any, training: dict[str, Any]) -> Any:
        options = {"fpr": self.fpr, "language": self.language, **training}
        if self.calibrator is None:
            return AdversarialDetector(model, random_state=self.random_state, **options).fit(X, labels=y)
        taken = inspect.signature(self.calibrator).parameters
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values())
        bound = getattr(self.calibrator, "keywords", {})  # what a functools.partial has settled stays so
        offered = {"labels": y, **options}
        given = {k: v for k, v in offered.items() if (takes_all or k in taken) and k not in bound}
        return self.calibrator(model, as_texts(X), **given)

    def _assemble(self, model: Any, detector: Any) -> None:
        check_is_fitted(detector)
        self.model_: Model = detector.model_ if model is None or model is detector.model else as_model(model)
        self.classes_ = np.array(self.model_.classes)
        self.normalizer_ = getattr(detector, "normalizer_", None) or TextNormalizer(
            getattr(detector, "language", self.language), allow=getattr(detector, "allow", ())
        )
        self.detector_ = detector

    def _defend(self, X: Any) -> tuple[list[Inspection], list[Text], Floats, list[bool]]:
        """The last tells which rows are flagged and yet not repaired."""
        check_is_fitted(self)
        if not hasattr(self, "detector_"):
            self._assemble(self.model, self.detector)
        records = self.detector_.inspect(X)
        empty: Text = ("", "") if self.detector_.pairs_ else ""
        texts = [empty if record.error else record.repaired_text for record in records]
        for row in self._unconvincing(records):
            texts[row] = records[row].text
        unrepaired = [
            bool(record.flag) and text == record.text for record, text in zip(records, texts, strict=True)
        ]
        if self.normalize:
            texts = self.normalizer_.transform(texts)
        return records, texts, np.exp(self.model_.settled_log_probs(texts)), unrepaired

    def _unconvincing(self, records: list[Inspection]) -> list[int]:
        """Weak flags whose repair turns the label and leaves the model much less sure: the mark of a false alarm."""
        rows = [
            row
            for row, record in enumerate(records)
            if record.prediction != record.repaired_prediction and (record.p_value or 0) > _STRONG_FLAG
        ]
        if not rows:
            return []
        texts = [text for row in rows for text in (records[row].text, records[row].repaired_text)]
        log_probs = self.model_.log_probs(as_texts(texts))
        before, after = log_odds(log_probs, log_probs.argmax(axis=1)).reshape(-1, 2).T
        return [row for row, fall in zip(rows, before - after, strict=True) if fall > _MOST_FALL]

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        if _needs_fitting(self.model):  # so that a search over model__C leaves the user's own alone
            twin.model = clone(self.model)
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "detector_") or (self.detector is not None and not _needs_fitting(self.model))


def _needs_fitting(model: Any) -> bool:
    if not isinstance(model, BaseEstimator):
        return False
    try:
        check_is_fitted(model)
    except NotFittedError:
        return True
    return False
