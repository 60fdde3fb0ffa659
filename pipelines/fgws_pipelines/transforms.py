"""Detection as a PTransform, and the step that splits its output."""

from typing import Any, NamedTuple

import apache_beam as beam

from .clusters import check_launch
from .dask_check import check_if_on_dask
from .dofns import DetectDoFn
from .elements import Layout


class DetectAdversarial(beam.PTransform):
    """Add the fgws_* columns to each string, dict, keyed pair or schema row.

    There is one output, with one element for each that came in. Schema rows come out with a schema.

    Parameters
    ----------
    detector, **options
        As for `DetectDoFn`.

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

    def __init__(self, detector: Any, **options: Any) -> None:
        super().__init__()
        self._dofn = DetectDoFn(detector, **options)

    def expand(self, elements: Any) -> Any:
        check_if_on_dask(pipeline := elements.pipeline)
        check_launch(self._dofn.source, pipeline.options, runner=pipeline.runner)
        return elements | beam.ParDo(self._dofn)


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
