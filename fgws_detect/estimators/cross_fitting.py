"""Training a model on all the rows, and its detector on answers to rows that a model had not seen."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_consistent_length

from fgws_detect.arrays import Indices
from fgws_detect.detectors.base import Detector
from fgws_detect.detectors.clean_sample import CleanSample
from fgws_detect.detectors.conformal import Threshold, texts_needed
from fgws_detect.models import as_model
from fgws_detect.models.labels import ChanceError
from fgws_detect.text import as_rows, as_texts

_ENOUGH_ALARMS = 50  # with this many clean texts above the threshold, the rate's relative error is about 1/7

Calibrate = Callable[[Any, Any, Any, dict[str, Any]], Detector]
"""Given a model, texts that it has not seen, their labels and its training text, fits a detector."""


def cross_fit(
    model: Any, X: Any, y: Any, sample_weight: Any, calibrate: Calibrate, *, held_out: float, seed: int | None
) -> tuple[Any, Detector]:
    """A clone of `model` that is fitted on every row, and a detector for it.

    As in `CalibratedClassifierCV(ensemble=False)`, each fold is scored with a model that was trained on the others.
    The detector learns from the first fold, and further folds add to the clean scores until those are enough.
    """
    check_consistent_length(X, y, sample_weight)
    every = np.arange(len(as_rows(y)))

    def fitted(rows: Indices) -> tuple[Any, dict[str, Any]]:
        texts, labels = _safe_indexing(X, rows), _safe_indexing(y, rows)
        own = fitted_clone(
            model, texts, labels, None if sample_weight is None else np.asarray(sample_weight)[rows]
        )
        return own, {"train": as_texts(texts, as_model(own).text_column), "train_labels": as_rows(labels)}

    rest, first = train_test_split(
        every, test_size=held_out, stratify=y if np.ndim(y) == 1 else None, random_state=seed
    )
    own, training = fitted(rest)
    try:
        detector = calibrate(own, _safe_indexing(X, first), _safe_indexing(y, first), training)
    except ChanceError:
        # It was trained on these very labels, so they are not swapped: the model is only weak.
        detector = calibrate(own, _safe_indexing(X, first), None, {"train": training["train"]})
    parts = [detector.threshold_]
    for fold in np.array_split(rest, round(len(rest) / len(first))) if held_out <= 0.5 else ():
        if sum(len(part.scores) for part in parts) >= _ENOUGH_ALARMS * texts_needed(detector.fpr):
            break
        own, training = fitted(np.setdiff1d(every, fold))
        if as_model(own).classes == detector.model_.classes:  # a rare class can lie in one fold
            twin = detector._retrained(own, **training)
            texts, labels = twin._texts(_safe_indexing(X, fold)), _safe_indexing(y, fold)
            sample = CleanSample.of(texts, labels, training["train"])
            parts.append(twin._threshold_of(twin._scored(sample.texts), sample.labels)[0])
    own, training = fitted(every)
    detector = detector._retrained(own, **training)
    detector.threshold_ = Threshold.join(parts)
    return own, detector


def fitted_clone(model: Any, X: Any, y: Any, sample_weight: Any) -> Any:
    return clone(model).fit(X, y, **({} if sample_weight is None else {_weight_name(model): sample_weight}))


def _weight_name(model: Any) -> str:
    """Without metadata routing, a pipeline wants to be told which step the weights are for."""
    if isinstance(model, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = model.steps[-1]
        return f"{name}__{_weight_name(last)}"
    return "sample_weight"
