"""A fitted scikit-learn classifier or pipeline over text."""

from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from fgws_detect.errors import InputError, summarize
from fgws_detect.text import Text, fields

from .base import Floats, Label, Model, log_of, normalize_logits

_BATCH = 8192


class EstimatorModel(Model):
    # A sign, since a vectoriser would take the letters of "[UNK]" for a word or for character n-grams.
    unknown = "□"

    def __init__(self, estimator: Any) -> None:
        name = type(estimator).__name__
        try:
            if hasattr(estimator, "__sklearn_tags__"):
                check_is_fitted(estimator)
        except NotFittedError as error:
            raise InputError(
                f"the {name} is not fitted; inside clone or a grid search, pass FrozenEstimator(model)"
            ) from error
        if len(getattr(estimator, "classes_", ())) < 2:
            raise InputError(f"the {name} is not a classifier: it needs a classes_ with two labels or more")
        self.estimator = estimator

    @property
    def classes(self) -> tuple[Label, ...]:
        return tuple(np.asarray(self.estimator.classes_).tolist())

    def _log_probs(self, texts: list[Text], exact: bool) -> Floats:
        try:
            return np.vstack([self._ask(texts[i : i + _BATCH]) for i in range(0, len(texts), _BATCH)])
        except (ValueError, TypeError, AttributeError) as error:
            kind = "texts" if isinstance(texts[0], str) else "sentence pairs"
            raise InputError(f"the model cannot score these raw {kind} ({summarize(error)})") from error

    def _ask(self, texts: list[Text]) -> Floats:
        X = self._as_trained(texts)
        if hasattr(self.estimator, "predict_proba"):
            return log_of(self.estimator.predict_proba(X))
        return normalize_logits(self.estimator.decision_function(X))

    def _as_trained(self, texts: list[Text]) -> Any:
        """The container that the estimator was fitted on: a frame, a table or a list."""
        if (columns := getattr(self.estimator, "feature_names_in_", None)) is not None:
            import pandas as pd

            return pd.DataFrame(list(map(fields, texts)), columns=columns)
        if getattr(self.estimator, "n_features_in_", None) == len(fields(texts[0])):
            return np.array(list(map(fields, texts)), dtype=object)
        return texts

    def bundle(self, folder: Path) -> str:
        joblib.dump(self.estimator, folder / "model.joblib")
        return "model.joblib"
