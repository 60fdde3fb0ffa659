"""A detector as a model for `RunInference`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from apache_beam.ml.inference.base import ModelHandler, PredictionResult

from fgws_detect.detector_source import DetectorSource
from fgws_detect.files.limits import BATCH_ROWS
from fgws_detect.reporting.annotator import Annotator, other_cells

from . import metrics
from .dofns import refuse_memory
from .elements import Layout
from .storage import store_of
from .workers import with_threads, worker_threads


def _places_taken(layout: Layout, batch_size: int, element: Any) -> int:
    """A large element counts as several, which bounds a batch's bytes too."""
    return math.ceil(batch_size * layout.share_of_batch(element))


class DetectorHandler(ModelHandler[Any, PredictionResult, Annotator]):
    """`RunInference(DetectorHandler("guard"))` gives `PredictionResult(example, the fgws_* columns)`.

    A bad row gets an `fgws_error`, so it never takes its batch to the dead letters. For keys, wrap this in
    `KeyedModelHandler`: a bare 2-tuple is a sentence pair.

    Parameters
    ----------
    detector, text_column, pair_column, batch_size, one_per_machine, threads
        As for `DetectDoFn`.
    **loading
        ``model``, ``trust``, ``fpr``, ``device``, ``precision`` and ``model_options``, likewise.

    Examples
    --------
    >>> import apache_beam as beam
    >>> from apache_beam.ml.inference.base import RunInference
    >>> from fgws_detect import FGWSDetector
    >>> from fgws_pipelines import LocalRunner
    >>> def model(texts):
    ...     return [[0.1, 0.9] if "good" in text else [0.8, 0.2] for text in texts]
    >>> detector = FGWSDetector(model, fpr=0.2).fit([f"a good film, part {n}" for n in range(40)])
    >>> with beam.Pipeline(LocalRunner(), argv=[]) as pipeline:
    ...     results = pipeline | beam.Create(["a good film"]) | RunInference(DetectorHandler(detector))
    ...     _ = results | beam.Map(lambda result: print(result.example, result.inference["fgws_flag"]))
    a good film False
    """

    def __init__(
        self,
        detector: Any,
        *,
        text_column: str = "text",
        pair_column: str | None = None,
        batch_size: int = BATCH_ROWS,
        one_per_machine: bool = False,
        threads: int | None = None,
        **loading: Any,
    ) -> None:
        refuse_memory(self, detector, loading.pop("memory", None))
        self._source = DetectorSource(detector=detector, store_of=store_of, **loading)
        self._layout = Layout(text_column=text_column, pair_column=pair_column, keyed=False)
        self._threads = threads
        size = partial(_places_taken, self._layout, batch_size)
        super().__init__(max_batch_size=batch_size, element_size_fn=size, large_model=one_per_machine)

    def load_model(self) -> Annotator:
        share = None if self.share_model_across_processes() else worker_threads()
        return with_threads(self._source.annotator, self._threads or share)

    def run_inference(
        self, batch: Sequence[Any], model: Annotator, inference_args: Mapping[str, Any] | None = None
    ) -> Iterable[PredictionResult]:
        texts = [self._layout.text(example) for example in batch]
        answers = model.annotate(texts, other_cells(model, map(self._layout.cells, batch))).columns
        metrics.report_detections(answers)
        return [PredictionResult(example, columns) for example, columns in zip(batch, answers, strict=True)]

    def get_metrics_namespace(self) -> str:
        return metrics.NAMESPACE
