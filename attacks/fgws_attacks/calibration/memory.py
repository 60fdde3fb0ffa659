"""A model that never answers the same text twice."""

from hashlib import blake2b
from pathlib import Path

import numpy as np

from fgws_detect.models import Label, Model
from fgws_detect.models.base import Floats
from fgws_detect.text import Text

_MOST_ANSWERS = 1_000_000


class RememberingModel(Model):
    """The attacks of a suite probe the same words, and one pushed to high confidence retraces a plain one."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.unknown, self.precision, self.rounding = model.unknown, model.precision, model.rounding
        self.device = getattr(model, "device", "cpu")
        self._answers: dict[bytes, Floats] = {}

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.model.classes

    def _log_probs(self, texts: list[Text], exact: bool) -> Floats:
        if len(self._answers) > _MOST_ANSWERS:
            self._answers.clear()
        exact = exact and self.is_approximate
        keys = [blake2b(repr((text, exact)).encode(), digest_size=16).digest() for text in texts]
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in self._answers}:
            self._answers.update(zip(new, self.model.log_probs(list(new.values()), exact=exact), strict=True))
        return np.array([self._answers[key] for key in keys])

    def visible(self, text: Text) -> tuple[int, ...]:
        return self.model.visible(text)

    def bundle(self, folder: Path) -> str:
        return self.model.bundle(folder)
