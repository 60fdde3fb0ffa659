"""How a detector or a model gets from the launcher to a worker."""

import copy
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fgws_detect import load
from fgws_detect.errors import InputError

from . import storage


@dataclass(frozen=True, kw_only=True)
class DetectorSource:
    """How a worker gets its detector: a folder on any Beam file system, or a fitted one sent by pickle."""

    detector: Any
    model: Any = None
    trust: bool = False
    fpr: float | None = None
    device: str = "auto"
    precision: str = "auto"

    def __post_init__(self) -> None:
        if isinstance(self.detector, str | os.PathLike):
            object.__setattr__(self, "detector", storage.absolute(self.detector))
        elif not hasattr(self.detector, "inspect"):
            raise InputError(f"expected a detector or its folder, not a {type(self.detector).__name__}")
        elif self.fpr is not None and not hasattr(self.detector, "false_alarm_rates"):
            raise InputError("fpr cannot be changed for a GuardedClassifier: set it on its detector")
        elif (self.model, self.device, self.precision) != (None, "auto", "auto"):
            raise InputError("model, device and precision apply to a saved detector, not to a fitted object")
        object.__setattr__(self, "model", portable_model(self.model))

    def open(self, scratch: Path) -> Any:
        if isinstance(self.detector, str):
            model = (
                storage.fetch(self.model, scratch / "model") if isinstance(self.model, str) else self.model
            )
            folder = storage.fetch(self.detector, scratch / "detector")
            detector = load(
                folder, model=model, trust=self.trust, device=self.device, precision=self.precision
            )
        else:
            detector = copy.copy(self.detector)
        if self.fpr is not None:
            detector.fpr = self.fpr
        return detector


def portable_model(model: Any) -> Any:
    """A model's path as workers with another working directory can open it. Names and objects stay."""
    is_path = isinstance(model, os.PathLike) or (isinstance(model, str) and os.path.exists(model))
    return storage.absolute(model) if is_path else model
