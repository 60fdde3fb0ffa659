"""The check for rows like the reported ones: a log-linear model of character n-grams, against honest rows.

It is fitted by maximum entropy (as KLIEP, Sugiyama et al. 2008), which needs of the reports only how many have each
n-gram. Those counts add up from week to week, no report is kept, and a wrong one weighs no more than any other.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from fgws_detect.arrays import Floats, Indices
from fgws_detect.lexicons.hashing import BASE, Hashes
from fgws_detect.text import Text, encodable, fields, visible_text
from fgws_detect.text.samples import FEWEST_TEXTS

from .keys import NO_KEYS

PENALTY = 0.01
_FOLDS, _LONGEST_GRAM, _STEPS, _BATCH = 4, 4, 25, 512
_MOST_PARSED, _MOST_READ = 50_000, 1_000  # characters
_SHORT_TEXT = 20  # n-grams added to every length
_COUNTED = 16  # a report of the usual length counts about 1, so that counts can be rounded
_MOST_HONEST = 6_000
_DIGIT = re.compile(r"\d")


class Rows(NamedTuple):
    """Some texts, with a column for each n-gram that a `Likeness` knows."""

    table: csr_array
    folds: Indices

    def take(self, rows: NDArray[np.bool_]) -> "Rows":
        return Rows(self.table[np.flatnonzero(rows)], self.folds[rows])


@dataclass(frozen=True, eq=False)
class Likeness:
    """A text's digest puts it in a fold, and each fold's weights are fitted on the honest rows of the others.

    So no row is ever scored by weights that were fitted on it, and any clean sample can set the threshold.
    """

    grams: Hashes = field(default_factory=lambda: NO_KEYS)
    """Sorted. Each was in three or more distinct reports of one lesson."""
    counts: Floats = field(default_factory=lambda: np.zeros(0))
    reports: int = 0
    weights: Floats = field(default_factory=lambda: np.zeros((0, _FOLDS)))

    def with_reports(self, texts: Sequence[Text], is_new: NDArray[np.bool_]) -> "Likeness":
        """Unfitted. The `texts` are distinct, and one that is not new counts only for n-grams that were left out."""
        owners, own, scales, _ = _grams(texts)
        distinct, holders = np.unique(own, return_counts=True)
        is_common = np.isin(own, distinct[holders >= FEWEST_TEXTS])
        grams, owners = np.union1d(self.grams, own[is_common]), owners[is_common]
        earlier, columns = np.zeros(len(grams)), grams.searchsorted(own[is_common])
        earlier[grams.searchsorted(self.grams)] = self.counts
        given, new = (
            np.bincount(columns, _COUNTED * values[owners], len(grams)).round()
            for values in (scales, scales * is_new)
        )
        counts, reports = np.maximum(earlier + new, given), self.reports + int(is_new.sum())
        return Likeness(grams, counts, reports, np.zeros((len(grams), _FOLDS)))

    def read(self, texts: Sequence[Text]) -> Rows:
        tables, folds = [], []
        for start in range(0, max(len(texts), 1), _BATCH):
            owners, grams, scales, own = _grams(texts[start : start + _BATCH])
            columns = self.grams.searchsorted(grams) % len(self.grams)
            (known,) = (self.grams[columns] == grams).nonzero()
            places = owners[known], columns[known]
            tables.append(csr_array((scales[places[0]], places), shape=(len(scales), len(self.grams))))
            folds.append(own)
        return Rows(csr_array(vstack(tables)), np.concatenate(folds))

    def scores(self, rows: Rows) -> Floats:
        return np.asarray((rows.table @ self.weights)[np.arange(len(rows.folds)), rows.folds])

    @property
    def mean_report(self) -> Floats:
        return self.counts / (_COUNTED * self.reports)

    def fitted(self, honest: Rows, penalty: float = PENALTY) -> "Likeness":
        others = (np.flatnonzero(honest.folds != fold) for fold in range(_FOLDS))
        tables = (honest.table[rows[:: 1 + len(rows) // _MOST_HONEST]] for rows in others)
        weights = [_weights(self.mean_report, table, penalty) for table in tables]
        return replace(self, weights=np.column_stack(weights).round(2))


def _weights(mean_report: Floats, honest: csr_array, penalty: float) -> Floats:
    """Those that raise the mean report furthest above the soft maximum of the honest rows."""
    from scipy.optimize import minimize

    if not honest.shape[0]:
        return np.zeros(len(mean_report))
    # The weights would show which rare n-grams stood together in an honest row.
    honest = csr_array(honest * (np.bincount(honest.indices, minlength=len(mean_report)) >= FEWEST_TEXTS))

    def loss(weights: Floats) -> tuple[float, Floats]:
        highest = np.logaddexp.reduce(scores := honest @ weights)
        gradient = honest.T @ np.exp(scores - highest) - mean_report + penalty * weights
        return highest - mean_report @ weights + penalty / 2 * weights @ weights, gradient

    start = np.zeros(len(mean_report))
    return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x)


def _grams(texts: Sequence[Text]) -> tuple[Indices, Hashes, Floats, Indices]:
    """The row and the hash of each row's distinct n-grams; and each row's scale, and its fold."""
    folded = [encodable(" ".join(map(_folded, fields(text)))) for text in texts]
    folds = np.array([crc32(text.encode()) % _FOLDS for text in folded], np.intp)
    joined = _DIGIT.sub("0", "".join(f" {text} " for text in folded))
    codes = np.frombuffer(joined.encode("utf-32-le"), "<u4").astype(np.uint64)
    rows = np.arange(len(texts), dtype=np.uint64).repeat([len(text) + 2 for text in folded])
    hashes, found = np.zeros(len(codes), np.uint64), []
    for last in range(_LONGEST_GRAM):
        count = max(len(codes) - last, 0)
        hashes = (hashes[:count] + codes[last:]) * np.uint64(BASE)
        found.append((rows[last:] << 32 | hashes >> 32)[rows[:count] == rows[last:]])
    pairs = np.sort(np.concatenate(found))
    pairs = pairs[np.diff(pairs, prepend=~pairs[:1]) != 0]
    owners = (pairs >> 32).astype(np.intp)
    scales = np.asarray((np.bincount(owners, minlength=len(texts)) + _SHORT_TEXT) ** -0.5, float)
    return owners, pairs & 0xFFFFFFFF, scales, folds


def _folded(side: str) -> str:
    words = " ".join(visible_text(side[:_MOST_PARSED]).split()).lstrip("'")
    return unicodedata.normalize("NFKC", words[:_MOST_READ]).casefold()
