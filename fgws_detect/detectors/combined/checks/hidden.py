"""The checks for text that a person does not see: in invisible characters, or behind markup."""

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.text import fields
from fgws_detect.text.hidden import hidden_characters

from ..evidence import Evidence
from ..signals.base import Features
from .base import Check


class Hidden(Check):
    """How many characters show as nothing, and could carry a message for a later language model."""

    name, reason = "hidden", "hidden text"
    weight = 2.0  # honest text hardly ever has any, so this takes next to nothing from the other checks

    def measure(self, evidence: Evidence) -> Features:
        counts = np.zeros(len(evidence.texts))
        for row, text in enumerate(evidence.texts):
            if not (isinstance(text, str) and text.isascii()):
                counts[row] = sum(len(hidden_characters(side)) for side in fields(text))
        return {"characters": np.sqrt(counts) * 4}


class Markup(Check):
    """How far the model's margin falls without the markup, or without the hidden words too, if its decision flips."""

    name, reason = "markup", "hidden text"
    typical_scale, weight = 0.15, -1.0

    def measure(self, evidence: Evidence) -> Features:
        fall = np.zeros(len(evidence.texts))
        if rows := list(evidence.pages.by_row):
            fall[rows] = falls(evidence, rows).max(axis=0)
        return {"fall": fall}


def falls(evidence: Evidence, rows: list[int]) -> Floats:
    """For some rows with markup, the falls to their visible words, and below those the falls to all their words.

    With no guard any row may lie near the boundary, so a flip counts only if hidden or broken words are behind it.
    """
    pages, guarded = evidence.pages, evidence.domain.guarded
    before = pages.answers[rows]
    outcomes, whole = before.weakest(guarded), evidence.answers[rows]
    visible = evidence.queries.ask([(row, pages.without_hidden_words(row)) for row in rows])
    is_flipped = ~np.array([visible.hold(outcomes), whole.hold(outcomes)])
    if guarded.any():
        is_flipped &= guarded[outcomes]
    else:
        for at in is_flipped[1].nonzero()[0].tolist():
            is_flipped[:, at] &= _has_broken_words(evidence, rows[at])
    after = np.arcsinh([visible.margins(outcomes), whole.margins(outcomes)])
    return np.asarray((np.arcsinh(before.margins(outcomes)) - after) * is_flipped)


def _has_broken_words(evidence: Evidence, row: int) -> bool:
    """Whether tags or escapes kept any of a row's words from the model."""
    given = evidence.domain.batch([evidence.pages.originals[row]]).words
    return not set(given).issuperset(evidence.batch.document(row))
