"""The baseline: attacks that stop at the boundary leave the model unsure."""

from typing import Any

from fgws_detect.detectors.base import Assessment
from fgws_detect.detectors.splitting import Examples
from fgws_detect.text import Text

from .base import Rival


class ConfidenceDetector(Rival):
    """The smaller the margin to another decision, the higher the score. One query."""

    kind = "confidence"

    def _needs_own_rows(self, examples: Examples) -> bool:
        return False

    def _learn(self, examples: Examples) -> None:
        """There is only the threshold."""

    def _assess(self, texts: list[Text]) -> Assessment:
        answers = self.model_.decide(texts)
        return Assessment(-answers.closest_margins(), answers)

    def _state(self) -> dict[str, Any]:
        return {}

    def _restore(self, state: dict[str, Any]) -> None:
        """There is only the threshold."""
