"""Edits to the most suspect words of some texts."""

from collections.abc import Iterable

import numpy as np

from fgws_detect.arrays import Indices
from fgws_detect.memory.ragged import best
from fgws_detect.text import Edit, Edits
from fgws_detect.text.stretches import beside

from .evidence import Evidence

_MOST_SUSPECTS = 40


def suspect_counts(evidence: Evidence, rows: Indices) -> Indices:
    """How many words of each row are worth acting on: a few more than were probably changed."""
    return np.minimum(evidence.expected_changes[rows] + 2, _MOST_SUSPECTS).astype(np.intp)


def with_originals(evidence: Evidence, rows: Indices, counts: Indices) -> list[Edits]:
    """For each row, the corrections, and so many of the most suspect words put back as they probably were."""
    words, finder = evidence.of_rows(rows), evidence.domain.vocabulary.originals
    words = _most_suspect(evidence, words[evidence.guesses[words] > 0], rows, counts)
    tokens, originals = (
        evidence.visible.only(evidence.content[words]),
        finder.spellings(evidence.guesses[words]),
    )
    return _by_row(evidence, rows, words, finder.language.substitute_all(evidence.texts, tokens, originals))


def with_masks(evidence: Evidence, rows: Indices, counts: Indices, mask: str) -> list[Edits]:
    """For each row, the corrections, and `mask` in the place of so many of the most suspect words."""
    words = _most_suspect(evidence, evidence.of_rows(rows), rows, counts)
    masks = (Edit(start, end, mask, at) for start, end, at in evidence.spans[words].tolist())
    return _by_row(evidence, rows, words, masks)


def _most_suspect(evidence: Evidence, words: Indices, rows: Indices, counts: Indices) -> Indices:
    wanted, owners = np.zeros(len(evidence.texts), np.intp), evidence.owners[words]
    wanted[rows] = counts
    return words[best(owners, evidence.suspicions(words), wanted[owners])]


def _by_row(evidence: Evidence, rows: Indices, words: Indices, edits: Iterable[Edit]) -> list[Edits]:
    found: dict[int, list[Edit]] = {row: [] for row in rows.tolist()}
    for row, edit in zip(evidence.owners[words].tolist(), edits, strict=True):
        found[row].append(edit)
    corrections = evidence.corrections
    return [beside(corrections[row], own) if corrections[row] else tuple(own) for row, own in found.items()]
