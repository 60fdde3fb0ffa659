"""Detection as a PTransform, and the step that splits its output."""

from typing import Any, NamedTuple

import apache_beam as beam

from .dask_check import check_if_on_dask
from .dofns import DetectDoFn
from .elements import Layout


class DetectAdversarial(beam.PTransform):
    """Add the fgws_* columns to each string, dict, keyed pair or schema row.

    There is one output, with one element for each that came in. Schema rows come out with a schema.

    Args:
      detector: A saved detector's folder on any Beam file system, or a fitted detector.
      options: Those of `DetectDoFn`.
    """

    def __init__(self, detector: Any, **options: Any) -> None:
        super().__init__()
        self._dofn = DetectDoFn(detector, **options)

    def expand(self, elements: Any) -> Any:
        check_if_on_dask(elements.pipeline)
        return elements | beam.ParDo(self._dofn)


class Verdicts(NamedTuple):
    clean: Any
    flagged: Any
    failed: Any


def _verdict(element: Any, _partitions: int) -> int:
    flag = Layout().cells(element)["fgws_flag"]
    return 2 if flag is None else int(flag)


class SplitByVerdict(beam.PTransform):
    """Split detected elements into `.clean`, `.flagged` and `.failed`. DaskRunner cannot, and is refused."""

    def expand(self, detected: Any) -> Verdicts:
        check_if_on_dask(detected.pipeline)
        parts = detected | beam.Partition(_verdict, len(Verdicts._fields))
        for index in range(len(Verdicts._fields)):
            parts[index].element_type = detected.element_type
        return Verdicts(parts[0], parts[1], parts[2])
