"""A bag-of-words classifier beside the user's model. Attacks transfer poorly to it, and it costs no query."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.models import Answers
from fgws_detect.models.base import Floats, normalize_logits

_MOST_TERMS = 200_000


def terms_of(words: Sequence[str]) -> list[str]:
    """The words, and each pair of neighbours."""
    return [*words, *map(" ".join, pairwise(words))]


class Surrogate:
    """TF-IDF logistic regression, and naive Bayes for when the user's model is much like the former.

    `weights` and `ratios` have a row for each term and a column for each outcome.
    """

    def __init__(self, terms: list[str], idf: Floats, weights: Floats, bias: Floats, ratios: Floats) -> None:
        self.terms, self.idf, self.weights, self.bias = terms, idf, weights, bias
        self.ratios = ratios
        """Naive Bayes' log-likelihood of each term under each outcome, less its mean over the outcomes."""
        self.index = {term: position for position, term in enumerate(terms)}

    @classmethod
    def fit(cls, documents: list[list[str]], holds: NDArray[np.bool_]) -> "Surrogate":
        """`documents` are lists of terms, and `holds` has the outcomes of each."""
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import normalize

        vectorizer = CountVectorizer(analyzer=list, binary=True, max_features=_MOST_TERMS)
        present = vectorizer.fit_transform(document or [""] for document in documents).astype(float)
        by_class = present.T @ holds.astype(float)
        idf = np.log((1 + len(documents)) / (1 + by_class.sum(axis=1))) + 1
        likelihoods = np.log((by_class + 1) / (by_class + 1).sum(axis=0))
        weights, bias = np.zeros_like(by_class), np.zeros(holds.shape[1])
        classes = np.nonzero(holds)[1]
        if len(seen := np.unique(classes)) > 1:
            regression = LogisticRegression(C=10, max_iter=300).fit(normalize(present.multiply(idf)), classes)
            columns = seen[-len(regression.coef_) :]  # for two classes, the one row is that of the second
            weights[:, columns], bias[columns] = regression.coef_.T, regression.intercept_
        ratios = likelihoods - likelihoods.mean(axis=1, keepdims=True)
        return cls(vectorizer.get_feature_names_out().tolist(), idf, weights, bias, ratios)

    def ask(self, documents: list[list[str]]) -> tuple[Answers, Answers]:
        """By the regression, and by naive Bayes tempered for length."""
        # Every row gets the term -1, with no weight, so that none is empty.
        rows = [{-1, *map(self.index.get, document, [-1] * len(document))} for document in documents]
        sizes = np.fromiter(map(len, rows), np.intp, len(rows))
        starts, terms = np.cumsum(sizes) - sizes, np.fromiter(chain.from_iterable(rows), np.intp)
        present = (terms >= 0).astype(float)

        def product(values: Floats, table: Floats) -> Floats:
            norms = np.sqrt(np.add.reduceat(values**2, starts))
            return np.asarray(
                np.add.reduceat(values[:, None] * table[terms], starts) / (norms + (norms == 0))[:, None]
            )

        regression = product(present * self.idf[terms], self.weights) + self.bias
        bayes = product(present, self.ratios)
        return Answers.likeliest(normalize_logits(regression)), Answers.likeliest(normalize_logits(bayes))

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("terms", "idf", "weights", "bias", "ratios")}
