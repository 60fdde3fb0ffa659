"""The job's ``--normalize``."""

from collections.abc import Sequence
from typing import Any

from fgws_detect.detector_source import DetectorSource
from fgws_detect.files.records import Cells
from fgws_detect.normalizer import TextNormalizer, output
from fgws_detect.reporting.annotator import Annotations, Annotator, Unmatched


class NormalizingAnnotator(Annotator):
    """Adds the columns of `fgws normalize` too, by a normaliser that knows the detector's language and words."""

    def __init__(self, source: DetectorSource) -> None:
        detector, guard = source.open_guarded()
        super().__init__(detector, guard)
        self._normalizer = getattr(detector, "normalizer_", None) or TextNormalizer(
            getattr(detector, "language", "en"), allow=getattr(detector, "allow", ())
        )

    def arrow_types(self) -> dict[str, Any]:
        return output.arrow_types() | super().arrow_types()

    def annotate(self, texts: Sequence[Any], others: Sequence[Cells] = ()) -> Annotations:
        return _extended(super().annotate(texts, others), output.normalized_columns(self._normalizer, texts))

    def alone(self, texts: Sequence[Any], others: Sequence[Cells], arrivals: Any) -> Unmatched:
        found = super().alone(texts, others, arrivals)
        return found._replace(pending=(found.pending, output.normalized_columns(self._normalizer, texts)))

    def matched(self, batch: Unmatched, entries: Any, started: int) -> Annotations:
        pending, normalized = batch.pending
        return _extended(super().matched(batch._replace(pending=pending), entries, started), normalized)


def _extended(done: Annotations, normalized: list[Cells]) -> Annotations:
    """The detector's columns come first, and its fgws_error is the one that stays."""
    return done._replace(
        columns=[own | more | own for own, more in zip(done.columns, normalized, strict=True)]
    )
