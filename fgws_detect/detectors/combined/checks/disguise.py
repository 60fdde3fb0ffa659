"""Disguised words that matter: the model changes its mind once the normaliser has undone them."""

from itertools import compress, count

import numpy as np

from ..evidence import Evidence
from ..signals.base import Features
from .base import Check

_TURNED = 1.5  # in log-odds, for a decision that does not survive


class Disguise(Check):
    name, reason = "disguise", "disguise"
    typical_scale = 0.5

    def measure(self, evidence: Evidence) -> Features:
        fall = np.zeros(len(evidence.texts))
        if rows := [row for row in compress(count(), evidence.corrections) if evidence.is_guarded[row]]:
            after, outcomes = (
                evidence.queries.ask([(row, evidence.corrections[row]) for row in rows]),
                evidence.predicted[rows],
            )
            lost = np.arcsinh(evidence.answers[rows].margins(outcomes)) - np.arcsinh(after.margins(outcomes))
            fall[rows] = np.maximum(lost, 0) + _TURNED * ~after.hold(outcomes)
        return {"fall": fall}
