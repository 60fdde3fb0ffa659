"""The clean sample, and what its labels and the model say of each text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.detectors.clean_sample import CleanSample
from fgws_detect.errors import InputError
from fgws_detect.models.labels import are_ample, check_labels, given_outcomes
from fgws_detect.text import Text

from .attacking import Target
from .memory import RememberingModel

_CHECKED, _COUNTED = 256, 2000


class Sample:
    """`guarded` marks the outcomes that have a false-alarm rate of their own."""

    def __init__(self, model: RememberingModel, clean: CleanSample, guarded: NDArray[np.bool_]) -> None:
        texts, labels = clean.texts, clean.labels
        self.model, self.texts, self.guarded, self.left_out = model, texts, guarded, clean.left_out
        self._labels = dict(zip(texts, labels, strict=True))
        truth = given_outcomes(model, labels)
        self._truth = dict(zip(texts, truth, strict=True))
        # From all over the sample, which may be sorted by its labels.
        labelled = np.flatnonzero(truth.any(axis=1))
        rows = labelled[:: max(1, len(labelled) // _CHECKED)]
        if are_ample(truth):
            check_labels(model.ask([texts[row] for row in rows]), truth[rows])

    def labels(self, texts: list[Text]) -> list[Any]:
        return list(map(self._labels.get, texts))

    def outcomes(self, texts: list[Text]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Those that the model gives, and the true ones. Where nobody has told, the model is taken to be right."""
        holds = self.model.decide(texts).holds
        truth = np.array(
            [self._truth.get(text, own) for text, own in zip(texts, holds, strict=True)], dtype=bool
        )
        truth = truth.reshape(holds.shape)
        return holds, np.where(truth.any(axis=1, keepdims=True), truth, holds)

    def honest(self, texts: list[Text]) -> list[Text]:
        """Those of the sample on which a flag is a false alarm. Under a guard, a bad text that slips by is not."""
        own = [text for text in texts if text in self._truth]
        if not self.guarded.any():
            return own
        return [text for text, keep in zip(own, self._passing(own), strict=True) if keep.any()]

    def guarded_share(self) -> float:
        """Of the honest texts that get the rarest guarded outcome, among all."""
        if not self.guarded.any():
            return 1.0
        texts = self.texts[:: max(1, len(self.texts) // _COUNTED)]
        weakest = self.model.decide(texts).weakest(self.guarded)
        shares = (self._passing(texts) & (weakest[:, None] == np.arange(len(self.guarded)))).mean(axis=0)
        rarest = min(np.flatnonzero(self.guarded), key=shares.__getitem__)
        if not shares[rarest]:
            names = self.model.classes
            if self.model.multi_label:
                names = tuple(f"{state} {label}" for state in ("without", "with") for label in names)
            raise InputError(f"the model predicts {names[rarest]!r} for no text of the sample")
        return float(shares[rarest])

    def targets(self, texts: list[Text]) -> list[Target]:
        """Under a guard, the attacks that matter take a text into a guarded class, or a guarded label off it."""
        holds, truth = self.outcomes(texts)
        is_right, guarded = (holds == truth).all(axis=1), self.guarded
        if guarded.all() or not guarded.any():
            return [Target(text, None) for text, keep in zip(texts, is_right, strict=True) if keep]
        wanted = guarded & ~holds & ~truth & (is_right[:, None] | self.model.multi_label)
        aims = [np.flatnonzero(own).tolist() for own in wanted]
        return [Target(texts[row], own[row % len(own)]) for row, own in enumerate(aims) if own]

    def _passing(self, texts: list[Text]) -> NDArray[np.bool_]:
        """The guarded outcomes that hold rightly. Taking one guarded class for another makes no bad text."""
        holds, truth = self.outcomes(texts)
        is_harmless = truth if self.model.multi_label else truth[:, self.guarded].any(axis=1, keepdims=True)
        return np.asarray(holds & self.guarded & is_harmless)
