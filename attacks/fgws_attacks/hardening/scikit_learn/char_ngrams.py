"""Features that a disguise or padding does not take away, made of scikit-learn's own parts.

A vectoriser of words knows nothing of a disguised word, and one that divides by length lets padding dilute any
payload. So a second vectoriser marks which runs of letters and digits a text has, whatever stands between them, and
does not divide. Under a guard it knows only the runs that indicate a bad class, so that no added text cancels them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.extmath import row_norms

from fgws_detect.arrays import Indices

_OWN, _ADDED = "own", "char_ngrams"
_FEWEST_ROWS, _LEAST_RATIO, _SMOOTHING = 5, 5, 3
_WEIGHT = 0.7
"""The size of the added features beside the model's own, in an average row."""


@dataclass
class CharNgrams:
    """`classes` are the positions of the labels `y`. `count` is the number of n-grams added so far."""

    y: Any
    classes: Indices
    guarded: int | None
    length: int
    count: int = 0

    def add_to(self, estimator: Any, X: Any) -> None:
        """Changes an unfitted model. One with no vectoriser, or with dense features, stays as it is."""
        if not isinstance(estimator, Pipeline):
            if hasattr(estimator, "estimator"):
                self.add_to(estimator.estimator, X)
            return
        steps = estimator.steps
        for at, (name, step) in enumerate(steps[:-1]):
            if isinstance(step, ColumnTransformer) and _vectorizer(step):
                step.transformers = [
                    (key, self._widened(own, _safe_indexing(X, column, axis=1)) or own, column)
                    if isinstance(column, str | int)
                    else (key, own, column)
                    for key, own, column in step.transformers
                ]
                return
            if _vectorizer(step):
                # Later steps, such as TfidfTransformer, go on reading the model's own features alone.
                end = next((i for i in range(at, len(steps)) if hasattr(steps[i][1], "fit_resample")), -1)
                if union := self._widened(Pipeline(steps[at:end]) if steps[at:end][1:] else step, X):
                    steps[at:end] = [(name, union)]
                return
            if hasattr(step, "transform"):
                X = self._transformed(step, X)
        self.add_to(steps[-1][1], X)

    def _transformed(self, step: Any, X: Any) -> Any:
        return make_pipeline(clone(step)).fit_transform(X, self.y)

    def _widened(self, own: Any, texts: Any) -> FeatureUnion | None:
        """`own` beside the n-grams. Those of an earlier hardening are chosen anew."""
        if isinstance(own, FeatureUnion) and [name for name, _ in own.transformer_list] == [_OWN, _ADDED]:
            own = own.transformer_list[0][1]
        if not (vectorizer := _vectorizer(own)) or len(getattr(texts, "shape", ())) > 1:
            return None
        if not sparse.issparse(features := self._transformed(own, texts)):
            return None
        # Each letter or digit is a token, so these word n-grams skip all other characters.
        counter = CountVectorizer(
            token_pattern=r"[^\W_]",
            ngram_range=(self.length, self.length),
            strip_accents="unicode",
            preprocessor=vectorizer.preprocessor,
            binary=True,
            dtype=features.dtype.type if features.dtype.kind == "f" else np.float64,
        )
        try:
            present = (every := clone(counter)).fit_transform(texts)
        except ValueError:  # no text has so many letters
            return None
        if not len(chosen := np.flatnonzero(self._indicative(present))):
            return None
        self.count += len(chosen)
        counter.set_params(vocabulary=every.get_feature_names_out()[chosen].tolist())
        own_size = row_norms(features.astype(float), squared=True).sum()
        weight = _WEIGHT * float(np.sqrt(own_size / present[:, chosen].sum()))
        return FeatureUnion([(_OWN, own), (_ADDED, counter)], transformer_weights={_ADDED: weight})

    def _indicative(self, present: Any) -> Any:
        """Whether a class has each n-gram far more often than the guarded class, or else than all others."""
        chosen = np.zeros(present.shape[1], dtype=bool)
        for own in set(self.classes.tolist()) - {self.guarded}:
            inside = self.classes == own
            outside = ~inside if self.guarded is None else self.classes == self.guarded
            hits, others = inside @ present, outside @ present
            is_far_commoner = hits / inside.sum() >= _LEAST_RATIO * (others + _SMOOTHING) / outside.sum()
            chosen |= (hits >= _FEWEST_ROWS) & is_far_commoner
        return chosen


def _vectorizer(step: Any) -> Any:
    """The first one that `step` is or holds, if any."""
    parts = [step, *step.get_params().values()] if hasattr(step, "get_params") else []
    return next((part for part in parts if isinstance(part, CountVectorizer | HashingVectorizer)), None)
