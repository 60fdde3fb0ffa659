"""Which detector a command or a worker scores rows with, and how it is opened."""

import copy
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fgws_detect.detectors.rates import with_rate
from fgws_detect.errors import InputError
from fgws_detect.files import stores
from fgws_detect.reporting.annotator import Annotator

GUARD_CHOICES = {"repair": ("all", "disguises", "none"), "on_review": ("stop", "pass")}


def guard_parameters(is_asked: bool, **given: Any) -> dict[str, Any] | None:
    """The parameters of `GuardedClassifier` that were given. Any of them implies a guard; None means no guard."""
    parameters = {name: value for name, value in given.items() if value is not None}
    for name, choices in GUARD_CHOICES.items():
        if name in parameters and parameters[name] not in choices:
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {parameters[name]!r}")
    return parameters if is_asked or parameters else None


@dataclass(frozen=True, kw_only=True)
class DetectorSource:
    """A saved detector's folder with the arguments of `load`, or a fitted detector or guard. It can be pickled."""

    detector: Any
    model: Any = None
    trust: bool = False
    fpr: float | None = None
    device: str = "auto"
    precision: str = "auto"
    model_options: Mapping[str, Any] | None = None
    guarding: Mapping[str, Any] | None = None
    """Parameters of `GuardedClassifier`, if its verdicts are wanted too."""
    store_of: stores.StoreOf = stores.store_of

    def __post_init__(self) -> None:
        if isinstance(self.detector, str | os.PathLike):
            object.__setattr__(self, "detector", stores.absolute(self.detector))
        elif not hasattr(self.detector, "inspect"):
            raise InputError(f"expected a detector or its folder, not a {type(self.detector).__name__}")
        elif self.fpr is not None and not hasattr(self.detector, "false_alarm_rates"):
            raise InputError("fpr cannot be changed for a GuardedClassifier: set it on its detector")
        elif (self.model, self.device, self.precision) != (None, "auto", "auto") or self.model_options:
            raise InputError("model, device and precision apply to a saved detector, not to a fitted object")
        object.__setattr__(self, "model", portable_model(self.model))

    def open(self) -> Any:
        """The detector or guard. The caller may change its parameters."""
        if isinstance(self.detector, str):
            from fgws_detect.saved import detectors as saving

            opened = saving.load(
                stores.fetched(self.detector, self.store_of),
                model=stores.fetched(self.model, self.store_of),
                trust=self.trust,
                device=self.device,
                precision=self.precision,
                model_options=self.model_options,
            )
        else:
            opened = copy.copy(self.detector)
        if self.fpr is not None:
            opened.fpr = with_rate(opened.fpr, self.fpr)
        return opened

    @property
    def needs_bundling(self) -> bool:
        """A model from an object store is opened from a temporary copy, which a saved detector cannot name."""
        return isinstance(self.model, str) and not stores.is_local(self.model)

    def open_guarded(self) -> tuple[Any, Any]:
        """The detector, and the guard over it or None."""
        detector, guard = self.open(), None
        if self.guarding is not None:
            from fgws_detect.estimators.guarded import GuardedClassifier

            is_guard = isinstance(detector, GuardedClassifier)
            guard = detector if is_guard else GuardedClassifier(detector=detector)
            guard.set_params(**self.guarding).inspect([])  # which sets `detector_`, at the guard's rate
            detector = guard.detector_
        if not hasattr(detector, "false_alarm_rates"):
            raise InputError(f"expected a detector, not a {type(detector).__name__}")
        return detector, guard

    def annotator(self) -> Annotator:
        return Annotator(*self.open_guarded())


def portable_model(model: Any) -> Any:
    """A model's path as a process with another working folder can open it. Names and objects stay."""
    is_path = isinstance(model, os.PathLike) or (isinstance(model, str) and os.path.exists(model))
    return stores.absolute(model) if is_path else model
