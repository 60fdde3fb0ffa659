"""Detection, normalising and repair as DoFns. Each takes strings, dicts, keyed pairs and schema rows."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from fgws_detect import TextNormalizer
from fgws_detect.errors import InputError
from fgws_detect.files.records import Cells
from fgws_detect.reporting.columns import BATCH_ROWS

from . import metrics, schemas
from .annotators import Detecting, Normalizing, Repairing
from .batching import BatchingDoFn
from .elements import Layout
from .loading import DetectorSource
from .workers import Once


class DetectDoFn(BatchingDoFn):
    """Add the fgws_* columns of `fgws detect` to each element.

        rows | beam.ParDo(DetectDoFn("gs://bucket/guard", text_column="review"))

    Args:
      detector: A saved detector's folder on any Beam file system, or a fitted detector.
      text_column: The key or field that holds the text.
      pair_column: The one that holds the second text of a sentence pair.
      keyed: Whether a 2-tuple is a key and a value. If not, it is a sentence pair.
      model: The classifier, in place of the one that the folder records.
      trust: Open the folder's model even if that runs code.
      fpr: The false-alarm rate, in place of the saved one.
      device: Where a transformer runs.
      precision: The precision at which it runs.
      batch_size: The most elements scored together.
      one_per_machine: Share one detector among a machine's worker processes, as a GPU may need.
      threads: Threads for torch and BLAS. By default, the worker's share of the cores.
    """

    def __init__(
        self,
        detector: Any,
        *,
        text_column: str = "text",
        pair_column: str | None = None,
        keyed: bool = True,
        model: Any = None,
        trust: bool = False,
        fpr: float | None = None,
        device: str = "auto",
        precision: str = "auto",
        batch_size: int = BATCH_ROWS,
        one_per_machine: bool = False,
        threads: int | None = None,
    ) -> None:
        source = DetectorSource(
            detector=detector, model=model, trust=trust, fpr=fpr, device=device, precision=precision
        )
        once = Once(self._builder(source), per_machine=one_per_machine, threads=threads)
        super().__init__(
            once, Layout(text_column=text_column, pair_column=pair_column, keyed=keyed), batch_size
        )

    def _builder(self, source: DetectorSource) -> Callable[[], Detecting]:
        return partial(Detecting, source)

    def _column_types(self) -> dict[str, Any]:
        return schemas.detection_types(pairs=self._layout.pair_column is not None)

    def _report(self, answers: Sequence[Cells]) -> None:
        metrics.report_detections(answers)


class RepairDoFn(DetectDoFn):
    """Add the columns of `DetectDoFn`, and the `fgws_label`, `fgws_verdict` and `fgws_confidence` of a guard.

    Args:
      detector: As for `DetectDoFn`, or a fitted `GuardedClassifier`.
      review_below: A label with a lower probability gets the verdict "review". By default, the guard's own.
      normalize: Whether the text is normalised before it is classified. By default, as the guard does.
      options: Those of `DetectDoFn`.
    """

    def __init__(
        self,
        detector: Any,
        *,
        review_below: float | None = None,
        normalize: bool | None = None,
        **options: Any,
    ) -> None:
        given = {"review_below": review_below, "normalize": normalize}
        self._guarding = {name: value for name, value in given.items() if value is not None}
        super().__init__(detector, **options)

    def _builder(self, source: DetectorSource) -> Callable[[], Detecting]:
        return partial(Repairing, source, guarding=self._guarding)

    def _column_types(self) -> dict[str, Any]:
        return super()._column_types() | {"fgws_label": str, "fgws_verdict": str, "fgws_confidence": float}

    def _report(self, answers: Sequence[Cells]) -> None:
        super()._report(answers)
        metrics.count(**Counter(f"verdict_{columns['fgws_verdict']}" for columns in answers))


class NormalizeDoFn(BatchingDoFn):
    """Add the columns of `fgws normalize`. Detect first, on the raw text: normalising erases the evidence.

    Args:
      normalizer: A `TextNormalizer` or `SpellingCorrector`, fitted or not. By default, the language's own.
      language: "en" or "zh", if no normaliser is given.

    The other arguments are those of `DetectDoFn`.
    """

    def __init__(
        self,
        normalizer: TextNormalizer | None = None,
        *,
        language: str | None = None,
        text_column: str = "text",
        pair_column: str | None = None,
        keyed: bool = True,
        batch_size: int = BATCH_ROWS,
    ) -> None:
        if normalizer is None:
            normalizer = TextNormalizer(language or "en")
        elif not hasattr(normalizer, "explain") or language not in (None, normalizer.language):
            raise InputError("pass either a TextNormalizer or language=...")
        layout = Layout(text_column=text_column, pair_column=pair_column, keyed=keyed)
        super().__init__(Once(partial(Normalizing, normalizer)), layout, batch_size)

    def _output(self, element: Any, columns: Cells) -> Any:
        earlier = self._layout.cells(element).get("fgws_error")  # the detector's, which must stay
        return super()._output(element, columns | {"fgws_error": earlier} if earlier else columns)

    def _column_types(self) -> dict[str, Any]:
        return schemas.normalization_types(pairs=self._layout.pair_column is not None)

    def _report(self, answers: Sequence[Cells]) -> None:
        metrics.count(
            normalized=sum(bool(columns["fgws_edits"]) for columns in answers),
            normalize_failed=sum(columns["fgws_error"] is not None for columns in answers),
        )
