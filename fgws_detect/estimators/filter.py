"""Dropping adversarial rows from training data."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing, check_consistent_length

from fgws_detect.conventions import SharedParametersMixin, TextInputMixin


@dataclass(eq=False, repr=False)
class AdversarialFilter(SharedParametersMixin, TextInputMixin, BaseEstimator):
    """A sampler for imbalanced-learn's pipeline: it drops the rows that a fitted `detector` flags, in `fit` only.

    Parameters
    ----------
    detector : detector
        Fitted. It stays so through `clone`.

    Attributes
    ----------
    sample_indices_ : ndarray of int
        The positions of the rows that were kept.

    Examples
    --------
    >>> from fgws_detect import FGWSDetector
    >>> def model(texts):
    ...     return [0.9 if "good" in text else 0.2 for text in texts]
    >>> detector = FGWSDetector(model).fit([f"a good film, part {n}" for n in range(40)])
    >>> AdversarialFilter(detector).fit_resample(["a good film"], [1])
    (['a good film'], [1])
    """

    __module__ = "fgws_detect"

    detector: Any

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the rows of `X` to keep. `y` must be as long."""
        check_consistent_length(X, y)
        self.sample_indices_ = np.flatnonzero(self.detector.predict(X) == 0)
        return self

    def fit_resample(self, X: Any, y: Any = None) -> tuple[Any, Any]:
        """`X` and `y` without the flagged rows, in the containers that they came in."""
        kept = self.fit(X, y).sample_indices_
        return _safe_indexing(X, kept), None if y is None else _safe_indexing(y, kept)
