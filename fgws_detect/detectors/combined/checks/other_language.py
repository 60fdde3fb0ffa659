"""Switching language is an evasion too: a filter cannot read a language that its traffic never had."""

import numpy as np

from fgws_detect.languages import UNKNOWN
from fgws_detect.languages.auto import AutoLanguage
from fgws_detect.text import Edits

from ..evidence import Evidence
from ..signals.base import Features
from ..spans import whole
from .base import Check


class OtherLanguage(Check):
    name, reason = "other_language", "unreadable"
    typical_scale, weight = 0.1, 2.0

    @classmethod
    def applies(cls, evidence: Evidence) -> bool:
        return bool(evidence.guarded.any()) and isinstance(evidence.language, AutoLanguage)

    def measure(self, evidence: Evidence) -> Features:
        unknown = np.array(evidence.language.identify(evidence.texts)) == UNKNOWN
        return {"words": unknown * np.log1p(evidence.all_tokens.sizes + 1)}

    def spans(self, evidence: Evidence, row: int) -> Edits:
        return whole(evidence.texts[row])
