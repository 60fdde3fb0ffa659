"""The baseline: attacks that stop at the boundary leave the model unsure."""

from fgws_detect.detectors.base import Assessment
from fgws_detect.detectors.splitting import Examples
from fgws_detect.text import Text

from .base import Rival


class ConfidenceDetector(Rival):
    """The smaller the margin to another decision, the higher the score. One query.

    The model must give scores.
    It takes the parameters of `fgws_detect.detectors.options.DetectorOptions`.

    Examples
    --------
    >>> def model(texts):
    ...     return [0.9 if "good" in text else 0.55 for text in texts]
    >>> detector = ConfidenceDetector(model).fit([f"Part {n} is good" for n in range(20)])
    >>> detector.predict(["It is good", "It is g00d"]).tolist()
    [0, 1]
    """

    __module__ = "fgws_detect.rivals"
    kind = "confidence"

    def _needs_own_rows(self, examples: Examples) -> bool:
        return False

    def _learn(self, examples: Examples) -> None:
        self._check_has_scores()

    def _assess(self, texts: list[Text]) -> Assessment:
        answers = self.model_.decide(texts)
        return Assessment(-answers.closest_margins(), answers)
