"""What a worker keeps loaded: things that turn a batch of texts into a batch of columns."""

import copy
import os
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from fgws_detect import TextNormalizer, load
from fgws_detect.defences.columns import normalized_columns
from fgws_detect.errors import InputError
from fgws_detect.files.records import Cells
from fgws_detect.reporting import columns
from fgws_detect.reporting.summary import Summary

from . import storage


class Annotator(Protocol):
    def annotate(self, texts: Sequence[Any]) -> list[Cells]:
        """The columns for each text. A bad text gets an `fgws_error`, not an exception."""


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


class Detecting:
    def __init__(self, source: DetectorSource) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="fgws-")  # kept, as weights may be mapped from it
        self._detector = source.open(Path(self._scratch.name))
        self._lock = (
            threading.Lock()
        )  # A worker's threads share this object, and tokenizers are not thread-safe.

    def annotate(self, texts: Sequence[Any]) -> list[Cells]:
        if self._detector.pairs_ and any(isinstance(text, str) for text in texts):
            raise InputError("the detector was calibrated on sentence pairs: pass pair_column or keyed=False")
        with self._lock:
            return self._answer(texts)

    def _answer(self, texts: Sequence[Any]) -> list[Cells]:
        return [columns.inspection_columns(found) for found in self._detector.inspect(texts)]

    def start_summary(self, *, pairs: bool) -> Summary:
        columns.check_pairing(calibrated_on_pairs=self._detector.pairs_, pairs=pairs)
        return Summary(self._detector.false_alarm_rates())

    def arrow_types(self) -> dict[str, Any]:
        return columns.arrow_types(self._detector.model_.classes)


class Normalizing:
    def __init__(self, normalizer: TextNormalizer) -> None:
        self._normalizer = normalizer

    def annotate(self, texts: Sequence[Any]) -> list[Cells]:
        return normalized_columns(self._normalizer, texts)


def portable_model(model: Any) -> Any:
    """A model's path as workers with another working directory can open it. Names and objects stay."""
    is_path = isinstance(model, os.PathLike) or (isinstance(model, str) and os.path.exists(model))
    return storage.absolute(model) if is_path else model
