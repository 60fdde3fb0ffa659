"""A fitted scikit-learn classifier or pipeline, over text or over a frame with a column of text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from fgws_detect.errors import InputError, summarize
from fgws_detect.text import Text, fields

from ..answers import Answers
from ..base import Adapter
from ..frames import FrameInput
from ..labels import Label
from . import predictors, shortcuts


class EstimatorModel(Adapter):
    """Its decision is whatever the estimator's `predict` says, unless `as_model` was given a threshold."""

    # A symbol, since a vectoriser would take the letters of "[UNK]" for a word or for character n-grams.
    unknown = "□"
    _label_names: tuple[Label, ...] = ()
    _batch_size = 8192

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
        steps = predictors.split(estimator)
        self.multi_label, self.frame = predictors.is_multi_label(steps[-1]), _frame_input(steps[0])

    def _arguments(self) -> tuple[Any, dict[str, Any]]:
        return self.estimator, {"classes": self._label_names or None}

    def _configure(self, options: Mapping[str, Any]) -> None:
        if options.get("multi_label"):
            self.multi_label = True  # it cannot always be detected; a wrong claim fails on the first text
        if self.multi_label and (names := options.get("classes")):
            if len(names) != len(self.estimator.classes_):
                raise InputError(f"there are {len(names)} names for {len(self.estimator.classes_)} labels")
            self._label_names = names
        if self.frame or "text_column" in options:
            columns = tuple(getattr(self.estimator, "feature_names_in_", ()))
            self.frame = (self.frame or FrameInput(columns=columns)).configured(options)
        if "threshold" in options and not hasattr(self.estimator, "predict_proba"):
            raise InputError(
                "a threshold needs predict_proba; on a decision_function, use FixedThresholdClassifier"
            )

    @property
    def classes(self) -> tuple[Label, ...]:
        if self.multi_label:
            return self._label_names or tuple(range(len(self.estimator.classes_)))
        return tuple(np.asarray(self.estimator.classes_).tolist())

    @property
    def has_scores(self) -> bool:
        return predictors.has_scores(predictors.split(self.estimator)[-1])

    def _answers(self, texts: list[Text], exact: bool) -> Answers:
        # Taken apart for each call, since the user may have fitted the estimator again.
        steps = predictors.split(self.estimator)
        X = self._as_trained(texts, steps[0])
        try:
            for step in steps[:-1]:
                X = shortcuts.transform(step, X)
            return predictors.answer(steps[-1], X, self.multi_label)
        except InputError:
            raise
        except (ValueError, TypeError, AttributeError) as error:
            kind = "texts" if isinstance(texts[0], str) else "sentence pairs"
            raise InputError(f"the model cannot score these raw {kind} ({summarize(error)})") from error

    def _as_trained(self, texts: list[Text], first: Any) -> Any:
        """The container that the first step was fitted on: a frame, a table or a list."""
        if self.frame:
            return self.frame.table(texts)
        if (columns := getattr(first, "feature_names_in_", None)) is not None:
            import pandas as pd

            return pd.DataFrame(list(map(fields, texts)), columns=columns)
        if getattr(first, "n_features_in_", None) == len(fields(texts[0])):
            return np.array(list(map(fields, texts)), dtype=object)
        return texts

    def bundle(self, folder: Path) -> str:
        import joblib

        joblib.dump(self.estimator, folder / "model.joblib")
        return "model.joblib"


def _frame_input(first: Any) -> FrameInput | None:
    """What a pipeline's first step reads of a frame. None for one that takes texts or pairs."""
    names = np.asarray(getattr(first, "feature_names_in_", ()))
    if len(names) < 2:
        return None
    if not hasattr(first, "transformers_"):
        return FrameInput("text" if "text" in names and len(names) > 2 else None, tuple(names))
    import pandas as pd

    header = pd.DataFrame([names], columns=names)
    read: set[str] = set()
    texts: list[str] = []
    strings: set[str] = set()
    for _, transformer, selection in first.transformers_:
        if isinstance(transformer, str) and transformer == "drop":
            continue
        chosen = np.ravel(_safe_indexing(header, selection, axis=1)).tolist()
        read.update(chosen)
        if isinstance(selection, str | int):  # only a vectoriser wants its column as a Series
            texts += chosen
        for _, step in getattr(transformer, "steps", [(None, transformer)]):
            pairs = zip(chosen, getattr(step, "categories_", ()), strict=False)
            strings.update(name for name, values in pairs if isinstance(values[0], str))
    texts = list(dict.fromkeys(texts))
    if len(texts) == len(names) == 2:
        return None
    text_column = texts[0] if len(texts) == 1 else "text" if "text" in texts else None
    return FrameInput(text_column, tuple(name for name in names if name in read), strings | set(texts))
