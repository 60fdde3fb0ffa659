"""What a check is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats
from fgws_detect.detectors.splitting import Examples
from fgws_detect.inspection import Reason
from fgws_detect.text import Edits

from ..evidence import Evidence
from ..signals.base import Features, joined


class Check(ABC):
    """One way in which a text may have been altered. Most need only `name`, `reason` and `measure`."""

    name: str
    reason: Reason = "substitution"
    """Of a row that it flags."""
    version = 1
    """A saved detector's scale fits a check's exact features, so a change to them needs a new version."""
    weight = 0.0
    """Added to its surprise: -0.7 halves its share of the false alarms."""
    typical_scale = 1.0
    """The scale of its features' exponential tails, for a sample that has too few high values to fit one."""
    grows_with_length = False
    """Whether it is a maximum over the places of a text, and so is higher for a longer honest text."""

    @classmethod
    def applies(cls, evidence: Evidence) -> bool:
        """Whether a detector that is fitted on this evidence should have the check."""
        return True

    @abstractmethod
    def measure(self, evidence: Evidence) -> Features:
        """Features that are each higher for more suspicious text."""

    def multiples(self, evidence: Evidence, longest: float) -> Floats:
        """Each text's number of such places, divided by that of a text of `longest` words."""
        return evidence.batch.sizes / longest

    def spans(self, evidence: Evidence, row: int) -> Edits:
        """The stretches of a flagged text behind the flag, each with what the model should read in its place."""
        return ()

    def fit(
        self, parts: Sequence[Evidence], examples: Examples, honest: NDArray[np.bool_], seed: int
    ) -> Features:
        """Learn from `examples`, whose evidence is `parts`, and give their features as if they were new texts.

        The `honest` ones are clean, and could be flagged.
        """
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
