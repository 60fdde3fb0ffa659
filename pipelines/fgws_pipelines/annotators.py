"""What a worker keeps loaded: things that turn a batch of texts into a batch of columns."""

import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

from fgws_detect import TextNormalizer
from fgws_detect.defences import columns as normalization
from fgws_detect.detectors.base import Detector
from fgws_detect.errors import FGWSError, InputError, summarize
from fgws_detect.files.records import Cells
from fgws_detect.inspection import Inspection
from fgws_detect.reporting import columns
from fgws_detect.reporting.summary import Summary

from .loading import DetectorSource

T = TypeVar("T")
R = TypeVar("R")

REPAIR_COLUMNS = ("fgws_label", "fgws_verdict", "fgws_confidence")
_NO_PAIR = "the detector was calibrated on sentence pairs: pass pair_column, or keyed=False for 2-tuples"


class Annotator(Protocol):
    def annotate(self, texts: Sequence[Any]) -> list[Cells]:
        """The columns for each text. A bad text gets an `fgws_error`, not an exception."""


class Detecting:
    """Detection alone. With `normalize`, the columns of `fgws normalize` follow."""

    def __init__(self, source: DetectorSource, *, normalize: bool = False) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="fgws-")  # kept, as weights may be mapped from it
        self._detector = self._detector_of(source.open(Path(self._scratch.name)))
        self._normalizer = _normalizer_of(self._detector) if normalize else None
        # A worker's threads share this object, and tokenizers are not thread-safe.
        self._lock = threading.Lock()

    def _detector_of(self, opened: Any) -> Detector:
        if not isinstance(opened, Detector):
            raise InputError(f"expected a detector, not a {type(opened).__name__}")
        return opened

    def annotate(self, texts: Sequence[Any]) -> list[Cells]:
        lone = (
            {row for row, text in enumerate(texts) if isinstance(text, str)} if self._detector.pairs_ else ()
        )
        with self._lock:
            answers = self._answer([None if row in lone else text for row, text in enumerate(texts)])
        for row in lone:
            answers[row]["fgws_error"] = _NO_PAIR
        if self._normalizer is None:
            return answers
        normalized = normalization.normalized_columns(self._normalizer, texts)
        return [answer | more | answer for answer, more in zip(answers, normalized, strict=True)]

    def _answer(self, texts: Sequence[Any]) -> list[Cells]:
        return [columns.inspection_columns(found) for found in self._detector.inspect(texts)]

    def start_summary(self, *, pairs: bool) -> Summary:
        columns.check_pairing(calibrated_on_pairs=self._detector.pairs_, pairs=pairs)
        return Summary(self._detector.false_alarm_rates())

    def arrow_types(self) -> dict[str, Any]:
        return normalization.arrow_types() | columns.arrow_types(self._detector.model_.classes)


def _normalizer_of(detector: Detector) -> TextNormalizer:
    """The one that knows the detector's language and its user's own words."""
    own = getattr(detector, "normalizer_", None)
    return own or TextNormalizer(getattr(detector, "language", "en"), allow=getattr(detector, "allow", ()))


class Repairing(Detecting):
    """Detection, and what `GuardedClassifier` makes of it. `guarding` are that class's options."""

    def __init__(self, source: DetectorSource, *, normalize: bool = False, guarding: Cells) -> None:
        self._guarding = guarding
        super().__init__(source, normalize=normalize)

    def _detector_of(self, opened: Any) -> Detector:
        from fgws_detect import GuardedClassifier

        guard = opened if isinstance(opened, GuardedClassifier) else GuardedClassifier(detector=opened)
        self._guard = guard.set_params(**self._guarding)
        return super()._detector_of(getattr(guard, "detector_", guard.detector))

    def _answer(self, texts: Sequence[Any]) -> list[Cells]:
        return apart(self._verdicts, texts, self._failure)

    def _verdicts(self, texts: Sequence[Any]) -> list[Cells]:
        return [
            _repair_columns(verdict.inspection, verdict.label, verdict.verdict, verdict.confidence)
            for verdict in self._guard.inspect(texts)
        ]

    def _failure(self, text: Any, error: str) -> Cells:
        return _repair_columns(Inspection(text, error=error), None, "review", None)

    def arrow_types(self) -> dict[str, Any]:
        types = super().arrow_types()
        like = ("fgws_prediction", "fgws_error", "fgws_score")
        return types | {name: types[other] for name, other in zip(REPAIR_COLUMNS, like, strict=True)}


def _repair_columns(found: Inspection, *values: Any) -> Cells:
    return columns.inspection_columns(found) | dict(zip(REPAIR_COLUMNS, values, strict=True))


class Normalizing:
    def __init__(self, normalizer: TextNormalizer) -> None:
        self._normalizer = normalizer

    def annotate(self, texts: Sequence[Any]) -> list[Cells]:
        return normalization.normalized_columns(self._normalizer, texts)


def apart(
    answer: Callable[[Sequence[T]], list[R]], items: Sequence[T], failure: Callable[[T, str], R]
) -> list[R]:
    """Answer a batch. If that raises, halve it until the items at fault stand alone."""
    try:
        return answer(items)
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # the user's model can raise anything
        if len(items) == 1:
            return [failure(items[0], str(error) if isinstance(error, FGWSError) else summarize(error))]
    half = len(items) // 2
    return apart(answer, items[:half], failure) + apart(answer, items[half:], failure)
