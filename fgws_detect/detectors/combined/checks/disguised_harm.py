"""Harmful words in disguise. Padding dilutes what restoring them does to the model's answer more than their harm."""

import numpy as np

from ..evidence import Evidence
from ..runs import harms_of, written_harms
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
        restored, written = (evidence.shared(own).by_model for own in (harms_of, written_harms))
        gains = np.maximum(restored - np.maximum(written, 0), 0)
        total = evidence.batch.total(gains * (evidence.batch.since_last_use == np.inf))
        return {"gain": total / np.sqrt(np.maximum(evidence.batch.sizes / _MESSAGE, 1))}
