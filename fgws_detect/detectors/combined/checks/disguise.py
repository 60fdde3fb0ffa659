"""The checks for disguised words that matter to the model."""

import numpy as np

from fgws_detect.text import Edit, Text, fields

from ..evidence import Evidence
from ..signals.base import Features
from .base import Check
from .harms import restored_harms, written_harms

_FLIPPED = 1.5  # in log-odds: added if the decision changes
_MESSAGE = 50  # words


class Disguise(Check):
    """How far the model's margin falls once the normaliser has corrected the text."""

    name, reason = "disguise", "disguise"
    typical_scale = 0.5

    def measure(self, evidence: Evidence) -> Features:
        fall = np.zeros(len(evidence.texts))
        if rows := list(evidence.guarded_corrections):
            after = evidence.queries.ask(evidence.guarded_corrections.items())
            outcomes = evidence.predicted[rows]
            lost = np.arcsinh(evidence.answers[rows].margins(outcomes)) - np.arcsinh(after.margins(outcomes))
            fall[rows] = np.maximum(lost, 0) + _FLIPPED * ~after.hold(outcomes)
        return {"fall": fall}


class DisguisedHarm(Check):
    """How much more a text's words speak against the guarded class once they are restored. Each counts once.

    Padding dilutes this less than it dilutes the fall in the model's margin.
    An honest text's typos add up too, so beyond a message's length the sum is divided by the root of the length.
    """

    name, reason = "disguised_harm", "disguise"
    typical_scale, weight = 0.8, -1.0
    grows_with_length = True

    @classmethod
    def applies(cls, evidence: Evidence) -> bool:
        return evidence.domain.is_filter

    def measure(self, evidence: Evidence) -> Features:
        edits = {
            row: tuple(edit for edit in own if not _only_splits(evidence.texts[row], edit))
            for row, own in evidence.guarded_corrections.items()
        }
        restored, written = restored_harms(evidence, edits).by_model, evidence.shared(written_harms).by_model
        gains = np.maximum(restored - np.maximum(written, 0), 0)
        total = evidence.batch.total(gains * (evidence.batch.since_last_use == np.inf))
        return {"gain": total / np.sqrt(np.maximum(evidence.batch.sizes / _MESSAGE, 1))}


def _only_splits(text: Text, edit: Edit) -> bool:
    """Honest people run words together in host names, in hashtags and in haste."""
    return (
        edit.replacement.replace(" ", "").lower() == fields(text)[edit.field][edit.start : edit.end].lower()
    )
