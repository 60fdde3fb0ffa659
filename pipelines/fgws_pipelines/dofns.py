"""Detection, normalising and repair as DoFns. Each takes strings, dicts, keyed pairs and schema rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from fgws_detect.detector_source import DetectorSource, guard_parameters
from fgws_detect.errors import InputError
from fgws_detect.files.limits import BATCH_ROWS
from fgws_detect.files.records import Cells
from fgws_detect.normalizer import TextNormalizer
from fgws_detect.normalizer.output import normalized_columns
from fgws_detect.reporting.annotator import Annotations

from . import metrics, schemas
from .batching import BatchingDoFn
from .elements import Layout
from .manifests import is_multi_label
from .storage import store_of
from .workers import Once


def refuse_memory(step: object, detector: Any, memory: Any) -> None:
    """Also a guard's own, with which each worker would see the rows in another order."""
    if memory is not None or getattr(detector, "memory", None) is not None:
        raise InputError(
            f"a {type(step).__name__} cannot shuffle, which a memory needs: "
            "use DetectAdversarial(detector, memory=...), with repair=True for a guard's columns"
        )


class DetectDoFn(BatchingDoFn):
    """Add the fgws_* columns of `fgws detect` to each element.

    Parameters
    ----------
    detector : str, path or detector
        A saved detector's folder on any Beam file system, or a fitted detector, which travels by pickle.
    text_column : str, default "text"
        The key or field that holds the text; ``a.b`` is the field b of a.
    pair_column : str, optional
        The one that holds the second text of a sentence pair.
    keyed : bool, default True
        Whether a 2-tuple is a key and a value. If not, it is a sentence pair.
    model, trust, device, precision, model_options
        As for `fgws_detect.load`. The limits in `model_options` apply to each worker process.
    fpr : float, optional
        The false-alarm rate, in place of the saved one.
    batch_size : int, default 1024
        The most elements handled together.
    one_per_machine : bool, default False
        Share one detector among a machine's worker processes, as a GPU may need.
    threads : int, optional
        Threads for torch and BLAS. By default, the worker's share of the cores.
    memory : None
        A memory is refused, since a DoFn cannot shuffle. `DetectAdversarial` takes one.

    Examples
    --------
    >>> import apache_beam as beam
    >>> from fgws_detect import FGWSDetector
    >>> from fgws_pipelines import LocalRunner
    >>> def model(texts):
    ...     return [[0.1, 0.9] if "good" in text else [0.8, 0.2] for text in texts]
    >>> detector = FGWSDetector(model, fpr=0.2).fit([f"a good film, part {n}" for n in range(40)])
    >>> with beam.Pipeline(LocalRunner(), argv=[]) as pipeline:
    ...     rows = pipeline | beam.Create([{"id": 7, "text": "a good film"}]) | beam.ParDo(DetectDoFn(detector))
    ...     _ = rows | beam.Map(lambda row: print(row["id"], row["fgws_flag"], row["fgws_prediction"]))
    7 False 1
    """

    _guarding: Mapping[str, Any] | None = None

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
        model_options: Mapping[str, Any] | None = None,
        batch_size: int = BATCH_ROWS,
        one_per_machine: bool = False,
        threads: int | None = None,
        memory: None = None,
    ) -> None:
        refuse_memory(self, detector, memory)
        self.source = DetectorSource(
            detector=detector,
            model=model,
            trust=trust,
            fpr=fpr,
            device=device,
            precision=precision,
            model_options=model_options,
            guarding=self._guarding,
            store_of=store_of,
        )
        layout = Layout(text_column=text_column, pair_column=pair_column, keyed=keyed)
        annotator = Once(self.source.annotator, per_machine=one_per_machine, threads=threads)
        super().__init__(annotator, layout, batch_size)

    def _column_types(self) -> dict[str, Any]:
        return schemas.detection_types(
            pairs=self._layout.pair_column is not None,
            verdicts=self._guarding is not None,
            multi_label=is_multi_label(self.source),
        )

    def _report(self, answers: Sequence[Cells]) -> None:
        metrics.report_detections(answers)


class RepairDoFn(DetectDoFn):
    """Add the columns of `DetectDoFn`, and the `fgws_label`, `fgws_verdict` and `fgws_confidence` of a guard.

    Parameters
    ----------
    detector : str, path, detector or GuardedClassifier
        As for `DetectDoFn`, or a fitted guard.
    repair, on_review, review_below, normalize : optional
        As for `fgws_detect.GuardedClassifier`. By default, the guard's own.
    **options
        Those of `DetectDoFn`.

    Examples
    --------
    >>> import apache_beam as beam
    >>> from fgws_detect import FGWSDetector
    >>> from fgws_pipelines import LocalRunner
    >>> def model(texts):
    ...     return [[0.1, 0.9] if "good" in text else [0.8, 0.2] for text in texts]
    >>> detector = FGWSDetector(model, fpr=0.2).fit([f"a good film, part {n}" for n in range(40)])
    >>> with beam.Pipeline(LocalRunner(), argv=[]) as pipeline:
    ...     rows = pipeline | beam.Create(["a good film"]) | beam.ParDo(RepairDoFn(detector, repair="disguises"))
    ...     _ = rows | beam.Map(lambda row: print(row["fgws_label"], row["fgws_verdict"]))
    1 clean
    """

    def __init__(
        self,
        detector: Any,
        *,
        repair: str | None = None,
        on_review: str | None = None,
        review_below: float | None = None,
        normalize: bool | None = None,
        **options: Any,
    ) -> None:
        self._guarding = guard_parameters(
            True, repair=repair, on_review=on_review, review_below=review_below, normalize=normalize
        )
        super().__init__(detector, **options)

    def _report(self, answers: Sequence[Cells]) -> None:
        super()._report(answers)
        metrics.count(**Counter(f"verdict_{columns['fgws_verdict']}" for columns in answers))


class _Normalizing:
    def __init__(self, normalizer: TextNormalizer) -> None:
        self._normalizer = normalizer

    def other_columns(self) -> tuple[str, ...]:
        return ()

    def annotate(self, texts: Sequence[Any], others: Sequence[Cells]) -> Annotations:
        return Annotations(normalized_columns(self._normalizer, texts))


class NormalizeDoFn(BatchingDoFn):
    """Add the columns of `fgws normalize`. Detect first, on the raw text: normalising erases the evidence.

    Parameters
    ----------
    normalizer : TextNormalizer or SpellingCorrector, optional
        Fitted or not. By default, the language's own.
    language : str, optional
        The language's code, if no normaliser is given. By default "en".
    text_column, pair_column, keyed, batch_size
        As for `DetectDoFn`.

    Examples
    --------
    >>> import apache_beam as beam
    >>> from fgws_pipelines import LocalRunner
    >>> with beam.Pipeline(LocalRunner(), argv=[]) as pipeline:
    ...     rows = pipeline | beam.Create(["a w0nderful film"]) | beam.ParDo(NormalizeDoFn())
    ...     _ = rows | beam.Map(lambda row: print(row["fgws_normalized_text"]))
    a wonderful film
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
        super().__init__(Once(partial(_Normalizing, normalizer)), layout, batch_size)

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
