"""What a check is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

from fgws_detect.detectors.splitting import Examples

from ..evidence import Evidence
from ..signals.base import Features, joined


class Check(ABC):
    """One way in which a text may have been altered."""

    name: str
    version = 1
    """A saved detector's score fits a check's exact features, so a change to them needs a new version."""

    @abstractmethod
    def measure(self, evidence: Evidence) -> Features:
        """Features that are each higher for more suspicious text."""

    def fit(self, parts: Sequence[Evidence], examples: Examples, seed: int) -> Features:
        """Learn from `examples`, whose evidence is `parts`, and give their features as if they were new texts."""
        return joined([self.measure(part) for part in parts])

    def inputs(self, evidence: Evidence) -> Features:
        """What its features are computed from, if a saved detector should probe that too."""
        return {}

    def state(self) -> dict[str, Any]:
        """What was learned, as JSON values and arrays."""
        return {}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)
