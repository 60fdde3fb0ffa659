"""The detectors that a grid can name, the user's own among them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fgws_detect import AdversarialDetector
from fgws_detect.detectors.base import Assessment, Detector
from fgws_detect.detectors.splitting import Examples
from fgws_detect.errors import InputError
from fgws_detect.models.loading import import_named, names_import
from fgws_detect.rivals import ConfidenceDetector, GradMaskDetector, RDEDetector, WDRDetector
from fgws_detect.rivals.base import Rival
from fgws_detect.text import Text

from .task import Task

_RDE_TEXTS = 1000


class Calibrated(NamedTuple):
    """A detector that `calibrate` makes."""

    method: str
    given_train: bool = True
    has_language_model: bool = False

    def options(self, task: Task) -> dict[str, Any]:
        """Its parameters for this task."""
        options: dict[str, Any] = {
            "language": task.grid.language,
            "synonyms": task.synonyms,
            "device": task.context.device,
        }
        if self.method == "fgws" and task.thesaurus:  # it cannot work without one
            options["synonyms"] = task.thesaurus
        if self.has_language_model:
            options["language_model"] = True
        if self.given_train and task.train.texts:
            options["train"] = task.train.texts
            if self.method == "combined":
                options["train_labels"] = task.train.labels
        return options


class Fitted(NamedTuple):
    """A detector that the benchmark fits itself."""

    make: Callable[[Task], Detector]
    learns_from_attacks: bool = True


class CustomDetector(Rival):
    """The user's scorer under our threshold. `make(model)` gives a callable, or an estimator to fit."""

    kind = "custom"
    make: Callable[[Any], Any]

    def _learn(self, examples: Examples) -> None:
        self.scorer_ = self.make(self.model_)
        if hasattr(self.scorer_, "fit"):
            self.scorer_.fit(examples.texts, examples.attacked.astype(int))

    def _assess(self, texts: list[Text]) -> Assessment:
        before = self.model_.queries
        scores = np.asarray(getattr(self.scorer_, "decision_function", self.scorer_)(texts), dtype=float)
        if scores.shape != (len(texts),) or not np.isfinite(scores).all():
            raise InputError("a detector must give one finite score a text, higher for more suspicious ones")
        spent = self.model_.queries - before
        answers = self.model_.decide(texts)
        self.model_.queries = before + spent  # that last look is the benchmark's, not the detector's
        return Assessment(scores, answers)

    def _state(self) -> dict[str, Any]:
        raise InputError("a custom detector cannot be saved")

    def _restore(self, state: dict[str, Any]) -> None:
        raise InputError("a custom detector cannot be loaded")


DETECTORS: dict[str, Calibrated | Fitted] = {
    "combined": Calibrated("combined"),
    "combined-with-language-model": Calibrated("combined", has_language_model=True),
    "combined-without-train": Calibrated("combined", given_train=False),
    "combined-clean-only": Fitted(
        lambda task: AdversarialDetector(task.model, **Calibrated("combined").options(task)), False
    ),
    "fgws": Calibrated("fgws"),
    "fgws-without-train": Calibrated("fgws", given_train=False),
    "confidence": Fitted(lambda task: ConfidenceDetector(task.model), False),
    "rde": Fitted(lambda task: RDEDetector(task.model, train=task.train.texts[:_RDE_TEXTS] or None), False),
    "gradmask": Fitted(lambda task: GradMaskDetector(task.model)),
    "wdr": Fitted(lambda task: WDRDetector(task.model)),
}


def is_saved(name: str) -> bool:
    """Whether a grid's entry is the folder of a saved detector."""
    return name not in DETECTORS and Path(name).is_dir()


def detector_named(name: str) -> Calibrated | Fitted:
    """One of `DETECTORS`, or the user's `module:callable`."""
    if name in DETECTORS:
        return DETECTORS[name]
    if not names_import(name):
        raise InputError(
            f"unknown detector {name!r}; choose from {', '.join(DETECTORS)}, a folder or module:callable"
        )
    own = import_named(name)

    def make(task: Task) -> Detector:
        detector = CustomDetector(task.model)
        detector.make = own
        return detector

    return Fitted(make)
