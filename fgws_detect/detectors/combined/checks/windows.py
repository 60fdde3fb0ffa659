"""What lies beyond a transformer's window, read in further windows, so that nothing can be pushed out of sight."""

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.detectors.conformal import BEYOND_LIMIT
from fgws_detect.text import Edit, Edits, fields
from fgws_detect.text.stretches import only

from ..evidence import Evidence
from ..signals.base import Features
from .base import Check

MOST_WINDOWS = 64


class Windows(Check):
    """How surely the model decides otherwise for some window of a text than for the part that it reads."""

    name, reason = "windows", "padding"
    grows_with_length = True

    def measure(self, evidence: Evidence) -> Features:
        against = np.zeros(len(evidence.texts))
        for row in evidence.overlong:
            if evidence.is_guarded[row]:
                against[row] = self._strongest(evidence, row)[0]
        return {"against": against}

    def multiples(self, evidence: Evidence, longest: float) -> Floats:
        """Its places are windows, however short the sample's rows were."""
        return np.asarray(evidence.batch.sizes / np.maximum(evidence.visible.sizes, longest))

    def spans(self, evidence: Evidence, row: int) -> Edits:
        return self._strongest(evidence, row)[1]

    def _strongest(self, evidence: Evidence, row: int) -> tuple[float, Edits]:
        windows = [
            Edit(start, end, side[start:end], field)
            for field, side in enumerate(fields(evidence.texts[row]))
            for start, end in evidence.model.windows(side)
        ]
        if len(windows) > MOST_WINDOWS:
            first, last = windows[MOST_WINDOWS], windows[-1]
            side = fields(evidence.texts[row])[last.field]
            start = first.start if first.field == last.field else 0
            return BEYOND_LIMIT, (Edit(start, len(side), side[start:], last.field),)
        answers = evidence.queries.ask([(row, only(evidence.texts[row], (window,))) for window in windows])
        margins = answers.margins(int(evidence.predicted[row]))
        return float(np.maximum(-margins.min(), 0)), (windows[margins.argmin()],)
