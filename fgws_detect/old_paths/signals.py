"""`fgws_detect.signals.base`: signals whose features are an array, read from `evidence.batch`."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fgws_detect.detectors.combined import signals
from fgws_detect.detectors.combined.evidence import Evidence
from fgws_detect.detectors.combined.signals.base import Features
from fgws_detect.models.base import Floats
from fgws_detect.text import Edits, Text, Word

_WORD_FEATURES = {
    "leaning": "class_score",
    "leaning_gain": "class_score_gain",
    "guess_fit": "guess_pmi_gain",
    **{f"{side}_{of}": f"{side}_{of}_pmi" for side in ("left", "right") for of in ("domain", "general")},
}


class Reading(NamedTuple):
    text: Text
    words: list[Word]
    corrections: Edits


class _Evidence:
    """Today's evidence under the old names. It stands for the old `batch` and `suspicion` too."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self.batch, self.suspicion = evidence, self, self
        self.log_probs, self.unknown = evidence.answers.log_probs, evidence.model.unknown
        self.substitutes, self.delta = evidence.domain.substitutes, evidence.domain.delta
        self.log_odds, self.chances = evidence.word_log_odds, evidence.word_chances
        self.expected, self.reach = evidence.expected_changes, evidence.suspect_count
        self.restore, self.hide = evidence.restored, evidence.masked

    @cached_property
    def readings(self) -> list[Reading]:
        evidence = self._evidence
        return [
            Reading(text, evidence.words(i), evidence.corrections[i]) for i, text in enumerate(evidence.texts)
        ]

    def column(self, name: str) -> Floats:
        if name == "capital":
            return self._evidence.capitals()
        return self._evidence.word_features[_WORD_FEATURES.get(name, name)]

    def highest(self, values: Floats, count: int, floor: float) -> Floats:
        return self._evidence.highest(values, count, floor).T

    def __getattr__(self, name: str) -> Any:
        return getattr(self._evidence, name)


def _as_released(evidence: Evidence) -> Any:
    kept = vars(evidence).get("_as_released")
    if kept is None or kept._evidence is not evidence:
        kept = vars(evidence)["_as_released"] = _Evidence(evidence)
    return kept


class FreeSignal(signals.Signal):
    @abstractmethod
    def features(self, evidence: Any) -> Floats:
        """A row for each text."""

    def measure(self, evidence: Evidence) -> Features:
        columns = np.asarray(self.features(_as_released(evidence)), dtype=float).T
        return {str(position): column for position, column in enumerate(columns)}


class VariantSignal(signals.VariantSignal):
    def __init_subclass__(cls) -> None:
        if edits := vars(cls).get("edits"):
            cls.edits = lambda self, evidence, row: edits(self, _as_released(evidence), row)  # type: ignore[method-assign]


Signal = FreeSignal | VariantSignal
