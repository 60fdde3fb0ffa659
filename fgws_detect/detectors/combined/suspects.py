"""Edits to the most suspect words of a text."""

import numpy as np

from fgws_detect.text import Edit, Edits, fields
from fgws_detect.text.stretches import beside

from .evidence import Evidence

_MOST_SUSPECTS = 40


def suspect_count(evidence: Evidence, row: int) -> int:
    """How many words are worth acting on: a few more than were probably changed."""
    return int(min(evidence.expected_changes.item(row) + 2, _MOST_SUSPECTS))


def with_originals(evidence: Evidence, row: int, count: int) -> Edits:
    """The corrections, and the `count` most suspect words put back as they probably were."""
    words, guesses = evidence.words(row), evidence.guesses[evidence.of(row)].tolist()
    sides, originals = fields(evidence.texts[row]), evidence.domain.vocabulary.originals
    guessed = [(words[at], guesses[at]) for at in _ranked(evidence, row) if guesses[at]][:count]
    swaps = (originals.language.substitute(sides[w.field], w, originals.spelling(new)) for w, new in guessed)
    return beside(evidence.corrections[row], swaps)


def with_masks(evidence: Evidence, row: int, count: int, mask: str) -> Edits:
    """The corrections, and `mask` in the place of the `count` most suspect words."""
    suspects = map(evidence.words(row).__getitem__, _ranked(evidence, row)[:count])
    return beside(evidence.corrections[row], (Edit(w.start, w.end, mask, w.field) for w in suspects))


def _ranked(evidence: Evidence, row: int) -> list[int]:
    return list(np.negative(evidence.suspicions(row)).argsort(kind="stable").tolist())
