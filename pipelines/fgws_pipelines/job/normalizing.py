"""The job's ``--normalize``."""

from collections.abc import Sequence
from typing import Any

from fgws_detect.detector_source import DetectorSource
from fgws_detect.files.records import Cells
from fgws_detect.normalizer import TextNormalizer, output
from fgws_detect.reporting.annotator import Annotations, Annotator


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
        done = super().annotate(texts, others)
        both = zip(done.columns, output.normalized_columns(self._normalizer, texts), strict=True)
        # The detector's columns come first, and its fgws_error is the one that stays.
        return done._replace(columns=[answer | normalized | answer for answer, normalized in both])
