"""What the rivals share."""

from fgws_detect.detectors.base import Detector
from fgws_detect.errors import InputError
from fgws_detect.models.transformers.huggingface import HuggingFaceModel


class Rival(Detector):
    """A published detector."""

    def _check_has_scores(self) -> None:
        if not self.model_.has_scores:
            raise InputError(
                f"{type(self).__name__} needs scores, and the model gives only labels; use AdversarialDetector"
            )

    def _transformer(self) -> HuggingFaceModel:
        if not isinstance(self.model_, HuggingFaceModel):
            raise InputError(
                f"{type(self).__name__} looks inside the model, which must be a Hugging Face one"
            )
        return self.model_
