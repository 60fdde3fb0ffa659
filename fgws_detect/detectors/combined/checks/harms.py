"""Each word's harm, which is how far it speaks against a guarded class, and how runs of it grow with a text's length.

A run is a stretch of words. Its value is the sum of their harms, and the worst run is the one with the highest sum.
"""

from bisect import bisect
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from fgws_detect.arrays import Floats, Indices
from fgws_detect.text import Edits
from fgws_detect.text.batch import Batch

from ..evidence import Evidence

_MODEL_PENALTY, _SCATTERED_PENALTY, _CODE_PENALTY = 0.5, 0.55, 0.4
"""Taken off each word, so that a run ends where words say little."""
_BY_MODEL = 0.15  # the class score's share in a scattered word's harm
_COMMON = 2e-4  # a common word's share of the domain's words
_RECENT = 200  # a word that was used within so many tokens is a repeat
_MOST_JOINED, _MOST_TOKENS, _DRAWS = 32, 2_000, 100
_NEAR_SHARE, _FAR_SHARE = 0.5, 1.6
"""Of the slope that joined rows show. At first the rare runs that reach a threshold grow more slowly than the worst
tenth do. In a very long row, runs that no sample shows take over."""
_LEAST_GROWTH, _FEW_ROWS, _SIZE_OF_A_MESSAGE = 0.24, 10, 2.5


class Harms(NamedTuple):
    """How much more each token speaks for a harmful outcome than for the one that holds."""

    batch: Batch
    by_counts: Floats
    """By naive Bayes."""
    by_model: Floats
    """By the model's class scores."""
    rates: Floats
    """The word's share of the domain's words."""

    def values(self) -> dict[str, Floats]:
        """For each kind of run, what each token adds. In a scattered one, common words and repeats take nothing off."""
        blend = self.by_counts + _BY_MODEL * (self.by_model - self.by_counts) - _SCATTERED_PENALTY
        scattered = np.maximum(blend, (self.rates > _COMMON) - 1.0) * (self.batch.since_last_use > _RECENT)
        return {
            "run": self.by_counts,
            "model_run": self.by_model - _MODEL_PENALTY,
            "scattered_run": scattered,
        }


Row = tuple[Harms, int]


def restored_harms(evidence: Evidence, corrections: Mapping[int, Edits]) -> Harms:
    """A corrected word counts as what it stands for, or padding and a disguise would each hide the other."""
    harms = evidence.shared(written_harms)
    if not (edits := [(row, edit) for row, own in corrections.items() for edit in own]):
        return harms
    harms = harms._replace(by_counts=harms.by_counts.copy(), by_model=harms.by_model.copy())
    ends = {row: [(word.field, word.end) for word in evidence.batch.tokens(row)] for row in corrections}
    # Each edit's words stand in the place of the last token that it touches.
    places = np.array([max(bisect(ends[row], (edit.field, edit.end)) - 1, 0) for row, edit in edits])
    owners = np.array([row for row, _ in edits])
    is_placed = evidence.batch.sizes[owners] > 0
    restored = evidence.domain.language.batch([edit.replacement for _, edit in edits])
    entries = evidence.domain.vocabulary.entries(restored.words).take(restored.ids)
    found = _harms(evidence, entries, evidence.predicted[owners][restored.owners])
    tokens = (evidence.batch.starts[owners] + places)[is_placed]
    for column, values in zip(harms[1:3], found, strict=True):
        best = restored.best_run_sums(values)[is_placed]
        column[tokens] = np.where(best > 0, np.maximum(column[tokens], best), column[tokens])
    return harms


def _harms(evidence: Evidence, entries: np.ndarray, outcomes: Indices) -> tuple[Floats, Floats]:
    """By naive Bayes and by the model, for some words and the outcome that holds for each one's text."""
    vocabulary, guarded = evidence.domain.vocabulary, evidence.domain.guarded
    width, is_paired = len(guarded), evidence.model.multi_label
    harmful = ((outcomes + width // 2) % width)[None] if is_paired else np.flatnonzero(~guarded)[:, None]

    def harm(scores: Floats, rows: np.ndarray) -> Floats:
        return np.asarray(scores[rows, harmful].max(axis=0) - scores[rows, outcomes])

    by_counts = harm(vocabulary.surrogate.padded_ratios, entries["surrogate_row"])
    return by_counts, harm(vocabulary.class_scores_from_median, entries["class_scores_row"]) / 2


def written_harms(evidence: Evidence) -> Harms:
    """Of the words as they stand."""
    batch, entries = evidence.batch, evidence.entries
    by_counts, by_model = _harms(evidence, entries, evidence.predicted[batch.owners])
    if evidence.code:  # code says the same few names over and over
        is_code = entries["length"] == 0
        counts = ~is_code | (batch.since_last_use == np.inf)
        by_counts, by_model = by_counts * counts - _CODE_PENALTY * is_code, by_model * counts
    return Harms(batch, by_counts, by_model, entries["rated"]["domain_rate"])


def sizes_of(batch: Batch) -> Floats:
    """Each text's size: the logarithm of its number of distinct words."""
    return np.log1p(batch.distinct)


def fit_growth(rows: Sequence[Row], seed: int) -> tuple[float, float, dict[str, float], dict[str, float]]:
    """From honest `rows`, the fields of `Padding`: the usual size and run, and the two rates of growth.

    The worst of n runs rises with ln n, and rows are joined to find how fast. They cannot show a worse run than
    any of theirs, so there is a least growth. It is greater for few rows, and for long ones, which keep to a topic.
    """
    usual_size, usual = _levels([[row] for row in rows])
    least = max(_LEAST_GROWTH, _FEW_ROWS / len(rows)) * max(usual_size / _SIZE_OF_A_MESSAGE, 1) ** 2
    length = np.mean([harms.batch.sizes[row] for harms, row in rows])
    joined = int(max(min(_MOST_JOINED, _MOST_TOKENS / (1 + length), len(rows) / 2), 1))
    random = np.random.default_rng(seed)
    drawn = (random.choice(len(rows), joined, replace=False).tolist() for _ in range(_DRAWS))
    size, levels = _levels([[rows[at] for at in group] for group in drawn])
    slopes = {kind: (levels[kind] - own) / max(size - usual_size, 1) for kind, own in usual.items()}
    near = {kind: max(least * usual[kind], _NEAR_SHARE * slope) for kind, slope in slopes.items()}
    return usual_size, usual["run"], near, {kind: _FAR_SHARE * slope for kind, slope in slopes.items()}


def _levels(groups: Sequence[Sequence[Row]]) -> tuple[float, dict[str, float]]:
    """Of the texts that groups of rows make: their mean size, and the mean of the worst tenth of each kind of run."""
    documents = [[word for harms, row in group for word in harms.batch.document(row)] for group in groups]
    pieces = ([column[harms.batch.of(row)] for column in harms[1:]] for harms, row in chain(*groups))
    batch = Batch.from_documents(documents)
    values = Harms(batch, *map(np.concatenate, zip(*pieces, strict=True))).values()
    worst = {
        kind: np.sort(batch.best_run_sums(own))[-1 - len(groups) // 10 :] for kind, own in values.items()
    }
    return float(sizes_of(batch).mean()), {kind: float(runs.mean()) for kind, runs in worst.items()}
