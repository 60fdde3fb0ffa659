"""Text in characters that show as nothing, meant for a later language model."""

import numpy as np

from fgws_detect.text import fields
from fgws_detect.text.hidden import hidden_characters

from ..evidence import Evidence
from ..signals.base import Features
from .base import Check


class Hidden(Check):
    name, reason = "hidden", "hidden text"
    weight = 2.0  # honest text hardly ever has any, so this takes next to nothing from the other checks

    def measure(self, evidence: Evidence) -> Features:
        counts = np.zeros(len(evidence.texts))
        for row, text in enumerate(evidence.texts):
            if not (isinstance(text, str) and text.isascii()):
                counts[row] = sum(len(hidden_characters(side)) for side in fields(text))
        return {"characters": np.sqrt(counts) * 4}
