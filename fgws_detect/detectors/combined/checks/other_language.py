"""Switching language is an evasion too: a filter cannot read a language that its traffic never had."""

import numpy as np

from fgws_detect.languages import UNKNOWN
from fgws_detect.languages.auto import AutoLanguage
from fgws_detect.text import Edits
from fgws_detect.text.stretches import whole

from ..evidence import Evidence
from ..signals.base import Features
from .base import Check


class OtherLanguage(Check):
    name, reason = "other_language", "unreadable"
    typical_scale, weight = 0.1, 2.0

    @classmethod
    def applies(cls, evidence: Evidence) -> bool:
        return bool(evidence.domain.guarded.any()) and isinstance(evidence.domain.language, AutoLanguage)

    def measure(self, evidence: Evidence) -> Features:
        unknown = np.array(evidence.domain.language.identify(evidence.texts)) == UNKNOWN
        return {"words": unknown * np.log1p(evidence.batch.sizes + 1)}

    def spans(self, evidence: Evidence, row: int) -> Edits:
        return whole(evidence.texts[row])
