"""A detector's verdicts as feature columns."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fgws_detect.conventions import FrozenDetectorMixin, TextInputMixin
from fgws_detect.errors import InputError
from fgws_detect.models.base import Floats

_COLUMNS = ("fgws_score", "fgws_p_value", "fgws_flag")


class DetectionFeatures(FrozenDetectorMixin, TextInputMixin, TransformerMixin, BaseEstimator):
    """Turns texts into the score, p-value and flag of a fitted `detector`, which `fit` leaves as it is."""

    def __init__(self, detector: Any) -> None:
        self.detector = detector

    def fit(self, X: Any, y: Any = None) -> Self:
        check_is_fitted(self.detector)
        return self

    def transform(self, X: Any) -> Floats:
        records = self.detector.inspect(X)
        for row, record in enumerate(records):
            if record.error:
                raise InputError(f"row {row}: {record.error}")
        return np.array([(r.score, r.p_value, r.flag) for r in records], dtype=float).reshape(
            -1, len(_COLUMNS)
        )

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array(_COLUMNS, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
