"""Detection as a PTransform, and the step that splits its output."""

import copy
from typing import Any, NamedTuple

import apache_beam as beam

from fgws_detect.detector_source import guard_parameters
from fgws_detect.reporting.scoring import Remembering

from .clusters import check_launch
from .dask_check import check_if_on_dask
from .dofns import DetectDoFn, RepairDoFn
from .elements import Layout
from .matching import Matching
from .remembering import remembered
from .storage import store_of


class DetectAdversarial(beam.PTransform):
    """Add the fgws_* columns to each string, dict, keyed pair or schema row.

    There is one output, with one element for each that came in. Schema rows come out with a schema.

    Parameters
    ----------
    detector, **options
        As for `DetectDoFn`. A `GuardedClassifier` implies `repair`, and brings its own memory.
    repair : bool or {"all", "disguises", "none"}, default False
        Also add a guard's columns, as `RepairDoFn` does. A string says which repairs may change a label without review.
    on_review, review_below, normalize : optional
        As for `RepairDoFn`. Each implies `repair`.
    memory : Memory, path or URL, optional
        Also flag retries of recent rows, and add ``fgws_group``. The rows are added to it once the rest of the
        pipeline has succeeded, or on a stream as they are judged.
    keep : str or timedelta, optional
        As for `Memory`, where `memory` is a path.
    time_column, sender_column : str, optional
        With a memory, when each row came and from whom. By default the times are the elements' timestamps. Rows of
        `ReadRows` and of `beam.Create` have their own order. Of other rows with one time, the stopped ones come first.

    Examples
    --------
    >>> import apache_beam as beam
    >>> from fgws_detect import FGWSDetector
    >>> from fgws_pipelines import LocalRunner
    >>> def model(texts):
    ...     return [[0.1, 0.9] if "good" in text else [0.8, 0.2] for text in texts]
    >>> detector = FGWSDetector(model, fpr=0.2).fit([f"a good film, part {n}" for n in range(40)])
    >>> with beam.Pipeline(LocalRunner(), argv=[]) as pipeline:
    ...     rows = pipeline | beam.Create([(7, "a good film")]) | DetectAdversarial(detector)
    ...     _ = rows | beam.MapTuple(lambda key, row: print(key, row["fgws_flag"]))
    7 False
    """

    def __init__(
        self,
        detector: Any,
        *,
        repair: bool | str = False,
        on_review: str | None = None,
        review_below: float | None = None,
        normalize: bool | None = None,
        memory: Any = None,
        keep: Any = None,
        time_column: str | None = None,
        sender_column: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        if is_guard := hasattr(detector, "memory"):
            memory = detector.memory if memory is None else memory
            detector = copy.copy(detector).set_params(memory=None)
        guarding = guard_parameters(
            bool(repair) or is_guard,
            repair=repair if isinstance(repair, str) else None,
            on_review=on_review,
            review_below=review_below,
            normalize=normalize,
        )
        self._dofn = (DetectDoFn if guarding is None else RepairDoFn)(detector, **guarding or {}, **options)
        self._remembering = Remembering.of(
            memory, time_column=time_column, sender_column=sender_column, keep=keep
        )

    def expand(self, elements: Any) -> Any:
        pipeline, remembering = elements.pipeline, self._remembering
        check_if_on_dask(pipeline, has_memory=bool(remembering))
        paths = [remembering.memory.path] if remembering and remembering.memory.path else []
        check_launch(self._dofn.source, pipeline.options, paths=paths, runner=pipeline.runner)
        if remembering is None:
            return elements | beam.ParDo(self._dofn)
        return remembered(elements, self._dofn, Matching(remembering, store_of))


class Verdicts(NamedTuple):
    clean: Any
    flagged: Any
    failed: Any


def _verdict(element: Any, _partitions: int) -> int:
    flag = Layout().cells(element)["fgws_flag"]
    return 2 if flag is None else int(flag)


class SplitByVerdict(beam.PTransform):
    """Split detected elements by their ``fgws_flag``. DaskRunner cannot, and is refused.

    The result is a named tuple of three collections: ``clean``, ``flagged`` and ``failed``.

    Examples
    --------
    >>> import apache_beam as beam
    >>> from fgws_pipelines import LocalRunner
    >>> with beam.Pipeline(LocalRunner(), argv=[]) as pipeline:
    ...     rows = pipeline | beam.Create([{"id": 1, "fgws_flag": False}, {"id": 2, "fgws_flag": None}])
    ...     _ = (rows | SplitByVerdict()).failed | beam.Map(print)
    {'id': 2, 'fgws_flag': None}
    """

    def expand(self, detected: Any) -> Verdicts:
        check_if_on_dask(detected.pipeline)
        parts = detected | beam.Partition(_verdict, len(Verdicts._fields))
        for index in range(len(Verdicts._fields)):
            parts[index].element_type = detected.element_type
        return Verdicts(parts[0], parts[1], parts[2])
