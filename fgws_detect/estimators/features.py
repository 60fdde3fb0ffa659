"""A detector's verdicts as feature columns."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fgws_detect.arrays import Floats
from fgws_detect.conventions import SharedParametersMixin, TextInputMixin
from fgws_detect.errors import InputError, kind_of

_COLUMNS = ("fgws_score", "fgws_p_value", "fgws_flag")


@dataclass(eq=False, repr=False)
class DetectionFeatures(SharedParametersMixin, TextInputMixin, TransformerMixin, BaseEstimator):
    """Turns texts into the score, p-value and flag of a fitted `detector`, which `fit` leaves as it is.

    Parameters
    ----------
    detector : detector
        Fitted. It stays so through `clone`.

    Examples
    --------
    >>> from fgws_detect import FGWSDetector
    >>> def model(texts):
    ...     return [0.9 if "good" in text else 0.2 for text in texts]
    >>> detector = FGWSDetector(model).fit([f"a good film, part {n}" for n in range(40)])
    >>> list(DetectionFeatures(detector).set_output(transform="pandas").transform(["a good film"]))
    ['fgws_score', 'fgws_p_value', 'fgws_flag']
    """

    __module__ = "fgws_detect"

    detector: Any

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check that the detector is fitted. `X` and `y` are ignored."""
        check_is_fitted(self.detector)
        return self

    def transform(self, X: Any) -> Floats:
        """A row of three features for each text of `X`. A row that cannot be scored raises."""
        records = self.detector.inspect(X)
        for row, record in enumerate(records):
            if record.error:
                raise InputError(f"row {row}: {kind_of(record.error)}")
        features = [(record.score, record.p_value, record.flag) for record in records]
        return np.array(features, dtype=float).reshape(-1, len(_COLUMNS))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the three features, whatever `input_features` are."""
        return np.array(_COLUMNS, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
