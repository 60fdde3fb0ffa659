"""How a command or a worker gets from a saved detector to something that scores rows."""

import copy
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.files import stores
from fgws_detect.reporting.annotator import Annotator

REPAIR_POLICIES = ("all", "disguises", "none")


@dataclass(frozen=True, kw_only=True)
class DetectorSource:
    """A saved detector's folder with the arguments of `load`, or a fitted detector or guard. It can be pickled."""

    detector: Any
    model: Any = None
    trust: bool = False
    fpr: float | None = None
    device: str = "auto"
    precision: str = "auto"
    model_options: Mapping[str, Any] = field(default_factory=dict)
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
            from fgws_detect.detectors import saving

            opened = saving.load(
                fetched(self.detector, self.store_of),
                model=fetched(self.model, self.store_of),
                trust=self.trust,
                device=self.device,
                precision=self.precision,
                **({"model_options": dict(self.model_options)} if self.model_options else {}),
            )
        else:
            opened = copy.copy(self.detector)
        if self.fpr is not None:
            opened.fpr = self.fpr
        return opened

    def is_multi_label(self) -> bool:
        """Whether predictions are lists, found without opening a saved detector's model."""
        if isinstance(self.detector, str):
            return bool(getattr(saved_manifest(self.detector, self.store_of).model, "multi_label", False))
        detector = getattr(self.detector, "detector_", getattr(self.detector, "detector", self.detector))
        return bool(detector.model_.multi_label)

    def annotator(self, *, guarding: Mapping[str, Any] | None = None, normalize: bool = False) -> Annotator:
        """With `guarding`, parameters of `GuardedClassifier`, it also repairs. With `normalize`, it normalises."""
        detector, guard = self.open(), None
        if guarding is not None:
            from fgws_detect.estimators.guarded import GuardedClassifier

            guard = (
                detector if isinstance(detector, GuardedClassifier) else GuardedClassifier(detector=detector)
            )
            detector = getattr(guard.set_params(**guarding), "detector_", guard.detector)
        if not hasattr(detector, "false_alarm_rates"):
            raise InputError(f"expected a detector, not a {type(detector).__name__}")
        return Annotator(detector, guard=guard, normalizer=_normalizer_of(detector) if normalize else None)


def _normalizer_of(detector: Any) -> Any:
    """The one that knows the detector's language and its user's own words."""
    from fgws_detect.defences import TextNormalizer

    own = getattr(detector, "normalizer_", None)
    return own or TextNormalizer(getattr(detector, "language", "en"), allow=getattr(detector, "allow", ()))


def saved_manifest(folder: str, store_of: stores.StoreOf = stores.store_of) -> Any:
    """What a saved detector says of itself. From an object store, only that one file is fetched."""
    from fgws_detect.storage.folder import MANIFEST
    from fgws_detect.storage.manifest import read_manifest

    if stores.is_local(folder):
        return read_manifest(Path(folder.removeprefix("file://")))
    return read_manifest(Path(fetched(stores.join(stores.absolute(folder), MANIFEST), store_of)).parent)


def portable_model(model: Any) -> Any:
    """A model's path as a process with another working folder can open it. Names and objects stay."""
    is_path = isinstance(model, os.PathLike) or (isinstance(model, str) and os.path.exists(model))
    return stores.absolute(model) if is_path else model


def fetched(source: Any, store_of: stores.StoreOf) -> Any:
    """A local copy of a file or folder in an object store. Anything else is given back as it is."""
    if not isinstance(source, str) or stores.is_local(source):
        return source
    return store_of(source).fetch(stores.absolute(source), Path(tempfile.mkdtemp(dir=_scratch().name)))


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """It lasts as long as the process, since a model's weights may be mapped from it."""
    return tempfile.TemporaryDirectory(prefix="fgws-")
