"""The baseline: attacks that stop at the boundary leave the model unsure."""

from typing import Any

from fgws_detect.detectors.base import Assessment
from fgws_detect.detectors.splitting import Examples
from fgws_detect.models.base import top_margin
from fgws_detect.text import Text

from .base import Rival


class ConfidenceDetector(Rival):
    """The smaller the margin between the top two classes, the higher the score. One query."""

    kind = "confidence"

    def _needs_own_rows(self, examples: Examples) -> bool:
        return False

    def _learn(self, examples: Examples) -> None:
        """There is only the threshold."""

    def _assess(self, texts: list[Text]) -> Assessment:
        log_probs = self.model_.log_probs(texts)
        return Assessment(-top_margin(log_probs), log_probs)

    def _state(self) -> dict[str, Any]:
        return {}

    def _restore(self, state: dict[str, Any]) -> None:
        """There is only the threshold."""
