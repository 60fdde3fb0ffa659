"""The rows of adversarial training, as a step of imbalanced-learn's pipeline."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils import Tags

from fgws_detect.errors import InputError
from fgws_detect.languages import get_language

from ..options import Refitting
from .augmenting import Augmenter, guarded_class
from .training_set import TrainingSet


class AttackSampler(BaseEstimator):
    """Adds the rows that `harden` would train on. It goes before the vectoriser, and acts only during `fit`.

    They are those of `harden(char_ngrams=False)`, since a sampler changes no features, and nothing checks what they
    cost in clean accuracy. It does not import imbalanced-learn.

    Parameters
    ----------
    model : estimator, optional
        The model whose clones are attacked, usually the steps that follow. By default TF-IDF logistic regression,
        which takes only a list or Series of texts.
    guard, recipes, rounds, attacked_rows, language
        As for `harden`.
    random_state : int, default=0
        The same input and seed give the same rows.

    Attributes
    ----------
    sample_indices_ : ndarray
        For each row returned, the number of the row that it is or was made of. Variants follow their original.

    Examples
    --------
    >>> texts = [f"{news} at {hour}" for hour in range(30) for news in ("See you", "Lunch", "Claim a prize")]
    >>> X, y = AttackSampler(attacked_rows=50).fit_resample(texts, ["ham", "ham", "spam"] * 30)
    >>> len(X) == len(y) > len(texts)
    True
    """

    def __init__(
        self,
        model: Any = None,
        *,
        guard: Any = Refitting.guard,
        recipes: Sequence[str] = Refitting.recipes,
        rounds: int = Refitting.rounds,
        attacked_rows: int = Refitting.attacked_rows,
        language: str = Refitting.language,
        random_state: int = Refitting.seed,
    ) -> None:
        self.model, self.guard, self.recipes, self.rounds = model, guard, recipes, rounds
        self.attacked_rows, self.language, self.random_state = attacked_rows, language, random_state

    def fit(self, X: Any, y: Any) -> Self:
        """As `fit_resample`, for the attributes alone."""
        self.fit_resample(X, y)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Every row and its variants, and their labels. A frame stays a frame."""
        given = self.get_params(deep=False)
        model, seed = given.pop("model"), given.pop("random_state")
        options = Refitting(**given, seed=seed or 0, char_ngrams=False)
        data = TrainingSet(self._stand_in(X) if model is None else model, X, y)
        rows = Augmenter(data, np.arange(len(data.texts)), guarded_class(data, options), options).rows()
        self.sample_indices_ = np.array([row.source for row in rows])
        return data.table(rows)[0], np.asarray(y)[self.sample_indices_]

    def _stand_in(self, X: Any) -> Any:
        if len(getattr(X, "shape", ())) > 1:
            raise InputError("for a frame or a table, give the sampler a model that reads it")
        analyzer, longest = ("word", 1) if get_language(self.language).has_spaces else ("char", 2)
        features = TfidfVectorizer(analyzer=analyzer, ngram_range=(1, longest), sublinear_tf=True)
        return make_pipeline(features, LogisticRegression(C=10, max_iter=1000))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array, tags.target_tags.required = True, False, True
        return tags
