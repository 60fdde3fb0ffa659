"""A bag-of-words classifier beside the user's model. Attacks transfer poorly to it, and it costs no query."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from fgws_detect.models.base import Floats, normalize_logits

_MOST_TERMS = 200_000


def terms_of(words: Sequence[str]) -> list[str]:
    return [*words, *map(" ".join, pairwise(words))]


class SecondOpinion:
    """TF-IDF logistic regression, and naive Bayes for when the user's model is much like the former."""

    def __init__(self, terms: list[str], idf: Floats, weights: Floats, bias: Floats, ratios: Floats) -> None:
        self.terms, self.idf, self.weights, self.bias = terms, idf, weights, bias
        self.ratios = ratios
        """Naive Bayes' log-likelihood of each term in each class, less its mean over the classes."""
        self.index = {term: position for position, term in enumerate(terms)}

    @classmethod
    def fit(cls, documents: list[list[str]], classes: NDArray[np.intp], class_count: int) -> "SecondOpinion":
        """`documents` are lists of terms."""
        vectorizer = CountVectorizer(analyzer=list, binary=True, max_features=_MOST_TERMS)
        present = vectorizer.fit_transform(document or [""] for document in documents).astype(float)
        by_class = present.T @ np.eye(class_count)[classes]
        idf = np.log((1 + len(documents)) / (1 + by_class.sum(axis=1))) + 1
        likelihoods = np.log((by_class + 1) / (by_class + 1).sum(axis=0))
        weights, bias = np.zeros_like(by_class), np.zeros(class_count)
        if len(seen := np.unique(classes)) > 1:
            regression = LogisticRegression(C=10, max_iter=300).fit(normalize(present.multiply(idf)), classes)
            columns = seen[-len(regression.coef_) :]  # for two classes, the one row is that of the second
            weights[:, columns], bias[columns] = regression.coef_.T, regression.intercept_
        ratios = likelihoods - likelihoods.mean(axis=1, keepdims=True)
        return cls(vectorizer.get_feature_names_out().tolist(), idf, weights, bias, ratios)

    def log_probs(self, documents: list[list[str]]) -> tuple[Floats, Floats]:
        """By the regression, and by naive Bayes tempered for length."""
        find = self.index.get
        rows = [sorted({i for i in map(find, document) if i is not None}) for document in documents]
        starts = np.cumsum([0, *map(len, rows)])
        columns = np.array([i for row in rows for i in row], dtype=np.intp)
        shape = (len(rows), len(self.terms))
        weighted = sparse.csr_array((self.idf[columns], columns, starts), shape)
        present = sparse.csr_array((np.ones(len(columns)), columns, starts), shape)
        regression = normalize(weighted) @ self.weights + self.bias
        return normalize_logits(regression), normalize_logits(normalize(present) @ self.ratios)

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("terms", "idf", "weights", "bias", "ratios")}
