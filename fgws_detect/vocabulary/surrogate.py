"""A bag-of-words classifier beside the user's model. Attacks transfer poorly to it, and it costs no query."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats
from fgws_detect.lexicons.hashing import Hashes, HashIndex, hashes_of_terms, pair_hashes
from fgws_detect.models import Answers
from fgws_detect.models.answers import normalize_logits
from fgws_detect.text.batch import Batch

_MOST_TERMS = 200_000
_MOST_WEIGHTS = 1_000_000  # so that many classes cost no more than a few


def terms_of(words: Sequence[str]) -> list[str]:
    """The words, and each pair of neighbours."""
    return [*words, *map(" ".join, pairwise(words))]


def centred(values: Floats, multi_label: bool) -> Floats:
    """Each outcome's column, less the mean over the outcomes of which one holds."""
    rivals = np.roll(values, values.shape[1] // 2, axis=1)
    return (values - rivals) / 2 if multi_label else values - values.mean(axis=1, keepdims=True)


def naive_bayes(by_class: Floats, multi_label: bool) -> Floats:
    """Centred log-likelihoods, from the count of each term under each outcome."""
    return centred(np.log((by_class + 1) / (by_class + 1).sum(axis=0)), multi_label)


def _pooled(values: Floats, keys: Floats) -> Floats:
    """Each row of `values` as the mean of those whose rows of `keys` are the same."""
    _, groups, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), values.shape[1]))
    np.add.at(sums, groups.ravel(), values)
    return np.asarray((sums / sizes[:, None])[groups.ravel()])


class Surrogate:
    """TF-IDF logistic regression, and naive Bayes for when the user's model is much like the former.

    `weights` and `ratios` have a row for each term and a column for each outcome. `ratios` are naive Bayes'
    log-likelihoods, centred.
    """

    def __init__(
        self,
        terms: list[str],
        idf: Floats,
        weights: Floats,
        bias: Floats,
        ratios: Floats,
        multi_label: bool = False,
    ) -> None:
        self.terms, self.idf, self.weights, self.bias = terms, idf, weights, bias
        self.ratios, self.multi_label = ratios, multi_label
        self.rows = HashIndex(hashes_of_terms(terms))
        self.padded_ratios = np.pad(ratios, ((0, 1), (0, 0)))
        """With a last row of zeros, which answers for unknown words."""

    @classmethod
    def fit(
        cls, documents: list[list[str]], holds: NDArray[np.bool_], multi_label: bool, common: set[str]
    ) -> "Surrogate":
        """`documents` are lists of terms, `holds` has the outcomes of each, and the `common` terms are no secret."""
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import normalize

        width = holds.shape[1]
        most = min(_MOST_TERMS, _MOST_WEIGHTS // width)
        vectorizer = CountVectorizer(analyzer=list, binary=True, max_features=most)
        present = vectorizer.fit_transform(document or [""] for document in documents).astype(float)
        by_class = present.T @ holds.astype(float)
        idf = np.log((1 + len(documents)) / (1 + np.asarray(present.sum(axis=0))[0])) + 1
        X = normalize(present.multiply(idf))
        weights, bias = np.zeros_like(by_class), np.zeros(width)
        for rivals in np.arange(width).reshape(2, -1).T if multi_label else [np.arange(width)]:
            outcomes = rivals[np.nonzero(holds[:, rivals])[1]]
            if len(seen := np.unique(outcomes)) > 1:
                regression = LogisticRegression(C=10, max_iter=300).fit(X, outcomes)
                columns = seen[-len(regression.coef_) :]  # for two classes, the one row is that of the second
                weights[:, columns], bias[columns] = regression.coef_.T, regression.intercept_
        ratios = naive_bayes(by_class, multi_label)
        terms = vectorizer.get_feature_names_out().tolist()
        # The words that only one text has would all get one weight, by which they could be put together again.
        rare = np.array([term not in common for term in terms])
        weights[rare] = _pooled(weights[rare], by_class[rare])
        return cls(terms, idf, weights, bias, ratios, multi_label)

    def ask(self, batch: Batch, hashes: Hashes) -> tuple[Answers, Answers]:
        """By the regression, and by naive Bayes tempered for length. `hashes` are those of the batch's tokens."""
        is_pair, count = batch.owners[:-1] == batch.owners[1:], len(batch.texts)
        rows = self.rows.find(np.concatenate([hashes, pair_hashes(hashes[:-1], hashes[1:])[is_pair]]))
        # Each term counts once in a text.
        bits = len(self.terms).bit_length()
        keys = (np.concatenate([batch.owners, batch.owners[1:][is_pair]]) << bits | rows)[rows >= 0]
        keys = np.sort(keys.astype(np.int32 if count << bits < 2**31 else np.intp)).astype(np.intp)
        keys = np.concatenate([keys[:1], keys[1:][keys[1:] > keys[:-1]]])
        owners, rows = keys >> bits, keys & (2**bits - 1)
        starts = owners.searchsorted(np.arange(count))
        (used,) = np.bincount(owners, minlength=count).nonzero()

        def product(values: Floats, table: Floats) -> Floats:
            sums, norms = np.zeros((count, table.shape[1])), np.sqrt(np.add.reduceat(values**2, starts[used]))
            sums[used] = (
                np.add.reduceat(values[:, None] * table.take(rows, axis=0), starts[used]) / norms[:, None]
            )
            return sums

        regression = product(self.idf[rows], self.weights) + self.bias
        return self._answers(regression), self._answers(product(np.ones(len(rows)), self.ratios))

    def _answers(self, logits: Floats) -> Answers:
        if not self.multi_label:
            return Answers.likeliest(normalize_logits(logits))
        without, given = np.hsplit(logits, 2)
        return Answers.likeliest(normalize_logits(given - without, True), True)

    def state(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("terms", "idf", "weights", "bias", "ratios", "multi_label")
        }
