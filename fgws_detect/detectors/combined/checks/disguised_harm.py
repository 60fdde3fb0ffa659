"""Harmful words in disguise. Padding dilutes what restoring them does to the model's answer more than their harm."""

import numpy as np

from fgws_detect.text import Edit, Text, fields

from ..evidence import Evidence
from ..runs import guarded_corrections, restored_harms, written_harms
from ..signals.base import Features
from .base import Check

_MESSAGE = 50  # words


class DisguisedHarm(Check):
    """How much more a text's words speak against the guarded class once they are restored. Each counts once.

    An honest text's typos add up too, so beyond a message's length the sum is divided by the root of the length.
    """

    name, reason = "disguised_harm", "disguise"
    typical_scale, weight = 0.8, -1.0
    grows_with_length = True

    @classmethod
    def applies(cls, evidence: Evidence) -> bool:
        return bool(evidence.domain.guarded.any() and not evidence.domain.guarded.all())

    def measure(self, evidence: Evidence) -> Features:
        found, texts = guarded_corrections(evidence), evidence.texts
        edits = [(row, edit) for row, edit in found if not _only_parts(texts[row], edit)]
        restored, written = restored_harms(evidence, edits).by_model, evidence.shared(written_harms).by_model
        gains = np.maximum(restored - np.maximum(written, 0), 0)
        total = evidence.batch.total(gains * (evidence.batch.since_last_use == np.inf))
        return {"gain": total / np.sqrt(np.maximum(evidence.batch.sizes / _MESSAGE, 1))}


def _only_parts(text: Text, edit: Edit) -> bool:
    """Honest people run words together in host names, in hashtags and in haste."""
    return (
        edit.replacement.replace(" ", "").lower() == fields(text)[edit.field][edit.start : edit.end].lower()
    )
