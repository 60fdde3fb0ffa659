"""Dropping adversarial rows from training data."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing, check_consistent_length

from fgws_detect.conventions import FrozenDetectorMixin, TextInputMixin


class AdversarialFilter(FrozenDetectorMixin, TextInputMixin, BaseEstimator):
    """A sampler for imbalanced-learn's pipeline: it drops the rows that a fitted `detector` flags, in `fit` only.

    `sample_indices_` holds the positions of the rows that were kept.
    """

    def __init__(self, detector: Any) -> None:
        self.detector = detector

    def fit(self, X: Any, y: Any = None) -> Self:
        check_consistent_length(X, y)
        self.sample_indices_ = np.flatnonzero(self.detector.predict(X) == 0)
        return self

    def fit_resample(self, X: Any, y: Any = None) -> tuple[Any, Any]:
        kept = self.fit(X, y).sample_indices_
        return _safe_indexing(X, kept), None if y is None else _safe_indexing(y, kept)
