"""The DoFn that all of ours are: it gathers elements, and answers them a batch at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.typehints.decorators import IOTypeHints
from apache_beam.utils.windowed_value import WindowedValue

from fgws_detect.errors import InputError
from fgws_detect.files.records import Cells
from fgws_detect.garbage_collection import rare_collections
from fgws_detect.reporting.annotator import other_cells

from .elements import Layout
from .schemas import output_type
from .workers import Once


class BatchingDoFn(beam.DoFn):
    """One output for each element, in the element's own window and with its timestamp.

    Nothing is held past the end of a bundle. A list is taken as a batch of elements, as `BatchElements` makes.
    The `annotator` has the methods `annotate` and `other_columns` of `fgws_detect`'s `Annotator`.
    """

    def __init__(self, annotator: Once[Any], layout: Layout, batch_size: int) -> None:
        if batch_size < 1:
            raise InputError(f"batch_size must be at least 1, not {batch_size}")
        self._once, self._layout, self._batch_size = annotator, layout, batch_size

    def setup(self) -> None:
        self._annotator = self._once.get()

    def start_bundle(self) -> None:
        self._waiting: list[tuple[Any, ...]] = []
        self._filled = 0.0

    def process(
        self,
        element: Any,
        timestamp: Any = beam.DoFn.TimestampParam,
        window: Any = beam.DoFn.WindowParam,
        pane: Any = beam.DoFn.PaneInfoParam,
    ) -> Iterator[Any]:
        for one in element if type(element) is list else (element,):
            self._waiting.append((one, timestamp, window, pane))
            self._filled += self._layout.share_of_batch(one)
            if len(self._waiting) >= self._batch_size or self._filled >= 1:
                yield from self._flush()

    def finish_bundle(self) -> Iterator[Any]:
        yield from self._flush()

    @rare_collections()
    def _flush(self) -> list[Any]:
        waiting = self._waiting
        self.start_bundle()
        return self._answered(waiting) if waiting else []

    def _answered(self, waiting: list[tuple[Any, ...]]) -> list[Any]:
        """`waiting` has each element with its timestamp, window and pane."""
        inputs = [self._layout.text(element) for element, *_ in waiting]
        rows = (self._layout.cells(element) for element, *_ in waiting)
        answers = self._annotator.annotate(inputs, other_cells(self._annotator, rows)).columns
        return self._outputs(waiting, answers)

    def _outputs(self, waiting: list[tuple[Any, ...]], answers: Sequence[Cells]) -> list[Any]:
        self._report(answers)
        return [
            WindowedValue(self._output(element, columns), timestamp, (window,), pane)
            for (element, timestamp, window, pane), columns in zip(waiting, answers, strict=True)
        ]

    def default_type_hints(self) -> Any:
        return IOTypeHints.empty()  # or the annotations of `process` would overrule `infer_output_type`

    def infer_output_type(self, input_type: Any) -> Any:
        return output_type(input_type, self._layout, self._column_types)

    def _column_types(self) -> dict[str, Any]:
        raise NotImplementedError

    def _output(self, element: Any, columns: Cells) -> Any:
        return self._layout.with_columns(element, columns)

    def _report(self, answers: Sequence[Cells]) -> None:
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_annotator"}
