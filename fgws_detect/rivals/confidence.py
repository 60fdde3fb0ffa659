"""The baseline: attacks that stop at the boundary leave the model unsure."""

from fgws_detect.detectors.base import Assessment
from fgws_detect.detectors.splitting import Examples
from fgws_detect.text import Text

from .base import Rival


class ConfidenceDetector(Rival):
    """The smaller the margin to another decision, the higher the score. One query.

    Parameters
    ----------
    model : object, str or path
        Anything that `as_model` takes and that gives scores.
    fpr : float or dict, default=0.05
        The false-alarm rate, or one for each guarded class.
    device, precision : str, default="auto"
        As for `as_model`.
    random_state : int or None, default=0
        Seeds whatever `fit` draws at random.

    Attributes
    ----------
    model_ : Model
        The adapted model.
    threshold_ : Threshold
        The clean scores behind the threshold.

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
