"""The detectors that a grid can name, the user's own among them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fgws_detect import AdversarialDetector, FGWSDetector
from fgws_detect.detectors.base import Assessment, Detector
from fgws_detect.detectors.splitting import Examples
from fgws_detect.errors import InputError
from fgws_detect.models.loading import import_named, names_import
from fgws_detect.rivals import ConfidenceDetector, GradMaskDetector, RDEDetector, WDRDetector
from fgws_detect.rivals.base import Rival
from fgws_detect.text import Text

from .task import Task

_RDE_TEXTS = 1000


class Candidate(NamedTuple):
    make: Callable[[Task], Detector]
    learns_from_attacks: bool = True


class CustomDetector(Rival):
    """The user's scorer under our threshold. `make(model)` gives a callable, or an estimator to fit."""

    kind = "plugged"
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
        log_probs = self.model_.log_probs(texts)
        self.model_.queries = before + spent  # that last look is the benchmark's, not the detector's
        return Assessment(scores, log_probs)

    def _state(self) -> dict[str, Any]:
        raise InputError("a plugged-in detector cannot be saved")

    def _restore(self, state: dict[str, Any]) -> None:
        raise InputError("a plugged-in detector cannot be loaded")


def _combined(task: Task, *, train: bool = True, **options: Any) -> Detector:
    if train and task.train.texts:
        options |= {"train": task.train.texts, "train_labels": task.train.labels}
    return AdversarialDetector(
        task.model, language=task.grid.language, synonyms=task.synonyms, device=task.context.device, **options
    )


def _fgws(task: Task, *, train: bool = True) -> Detector:
    texts = (train and task.train.texts) or None
    return FGWSDetector(task.model, train=texts, language=task.grid.language, synonyms=task.synonyms)


CANDIDATES = {
    "combined": Candidate(_combined),
    "combined-spotter": Candidate(lambda task: _combined(task, spotter=task.grid.spotter)),
    "combined-without-train": Candidate(lambda task: _combined(task, train=False)),
    "combined-clean-only": Candidate(_combined, learns_from_attacks=False),
    "fgws": Candidate(_fgws),
    "fgws-without-train": Candidate(lambda task: _fgws(task, train=False)),
    "confidence": Candidate(lambda task: ConfidenceDetector(task.model), learns_from_attacks=False),
    "rde": Candidate(
        lambda task: RDEDetector(task.model, train=task.train.texts[:_RDE_TEXTS] or None), False
    ),
    "gradmask": Candidate(lambda task: GradMaskDetector(task.model)),
    "wdr": Candidate(lambda task: WDRDetector(task.model)),
}


def is_saved(name: str) -> bool:
    return name not in CANDIDATES and Path(name).is_dir()


def candidate(name: str) -> Candidate:
    if name in CANDIDATES:
        return CANDIDATES[name]
    if not names_import(name):
        raise InputError(
            f"unknown detector {name!r}; choose from {', '.join(CANDIDATES)}, a folder or module:callable"
        )
    own = import_named(name)

    def make(task: Task) -> Detector:
        detector = CustomDetector(task.model)
        detector.make = own
        return detector

    return Candidate(make)
