"""A detector as a model for `RunInference`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from apache_beam.ml.inference.base import ModelHandler, PredictionResult

from fgws_detect.reporting.columns import BATCH_ROWS

from . import metrics
from .annotators import Detecting
from .elements import Layout
from .loading import DetectorSource
from .workers import with_threads, worker_threads


class DetectorHandler(ModelHandler[Any, PredictionResult, Detecting]):
    """`RunInference(DetectorHandler("guard"))` gives `PredictionResult(example, the fgws_* columns)`.

    A bad row gets an `fgws_error`, so it never takes its batch to the dead letters. For keys, wrap this in
    `KeyedModelHandler`: a bare 2-tuple is a sentence pair. The options are those of `DetectDoFn`.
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
        super().__init__(max_batch_size=batch_size, large_model=one_per_machine)
        self._source = DetectorSource(detector=detector, **loading)
        self._layout = Layout(text_column=text_column, pair_column=pair_column, keyed=False)
        self._threads = threads

    def load_model(self) -> Detecting:
        share = None if self.share_model_across_processes() else worker_threads()
        return with_threads(partial(Detecting, self._source), self._threads or share)

    def run_inference(
        self, batch: Sequence[Any], model: Detecting, inference_args: Mapping[str, Any] | None = None
    ) -> Iterable[PredictionResult]:
        answers = model.annotate([self._layout.text(example) for example in batch])
        metrics.report_detections(answers)
        return [PredictionResult(example, columns) for example, columns in zip(batch, answers, strict=True)]

    def get_metrics_namespace(self) -> str:
        return metrics.NAMESPACE
