"""Attacks over a large collection. No other module here imports attack code."""

import tempfile
import threading
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import apache_beam as beam

from fgws_attacks.api import attack_rows
from fgws_attacks.engine import AttackResult
from fgws_attacks.recipes import get_recipe
from fgws_attacks.reporting.records import to_record
from fgws_attacks.settings import Settings
from fgws_detect import as_model
from fgws_detect.files.reader import cell
from fgws_detect.files.records import Cells

from . import metrics, storage
from .annotators import apart
from .batching import BatchingDoFn
from .dask_check import check_if_on_dask
from .elements import Layout
from .loading import portable_model
from .workers import Once

Labelled = tuple[Any, Any]


class _Attacking:
    def __init__(self, model: Any, recipe: str, settings: Settings) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="fgws-")
        if isinstance(model, str):
            model = storage.fetch(model, Path(self._scratch.name))
        self._model = as_model(model, device=settings.device, precision=settings.precision)
        self._attack = partial(attack_rows, self._model, recipe=recipe, settings=settings)
        self._recipe, self._lock = recipe, threading.Lock()
        list(self._attack([]))  # What the recipe lacks must fail the job, and not each row.

    def annotate(self, rows: Sequence[Labelled]) -> list[Cells]:
        with self._lock:
            return [_record(result) for result in apart(self._results, rows, self._skipped)]

    def _results(self, rows: Sequence[Labelled]) -> list[AttackResult]:
        return list(self._attack((_number(text), text, label) for text, label in rows))

    def _skipped(self, row: Labelled, reason: str) -> AttackResult:
        text, label = row
        reason = reason.removeprefix(f"row {_number(text)}: ")
        return AttackResult(0, text, text, label, self._recipe, "skipped", reason=reason)


def _number(text: Any) -> int:
    """A collection has no row numbers. Seeding by the text makes the result the same however it is split."""
    return zlib.crc32(ascii(text).encode())


def _record(result: AttackResult) -> Cells:
    return {name: value for name, value in to_record(result).items() if name != "source_row"}


class _AttackDoFn(BatchingDoFn):
    def __init__(self, annotator: Once[Any], layout: Layout, batch_size: int, label_column: str) -> None:
        super().__init__(annotator, layout, batch_size)
        self._label_column = label_column

    def _input(self, element: Any) -> Labelled:
        return self._layout.text(element), cell(self._layout.cells(element), self._label_column)

    def _output(self, element: Any, columns: Cells) -> Any:
        row = {**self._layout.cells(element), **columns}
        return (element[0], row) if self._layout.has_key(element) else row

    def infer_output_type(self, input_type: Any) -> Any:
        return beam.typehints.Any

    def _report(self, answers: Sequence[Cells]) -> None:
        outcomes = Counter(f"attack_{answer['outcome']}" for answer in answers)
        metrics.count(**outcomes, attack_queries=sum(answer["queries"] for answer in answers))


class AttackTexts(beam.PTransform):
    """Attack each element, and give a dict of its columns and those of `fgws attack`.

    Args:
      model: Anything that `as_model` takes, or such a file or folder on any Beam file system.
      recipe: The name of the attack.
      label_column: The key or field that holds the label. Without one, the model's prediction is attacked.
      settings: Those of `fgws_attacks.attack`, such as `seed`, `target` and `budget`.

    The other arguments are those of `DetectDoFn`.
    """

    def __init__(
        self,
        model: Any,
        recipe: str = "pwws",
        *,
        text_column: str = "text",
        pair_column: str | None = None,
        label_column: str = "label",
        keyed: bool = True,
        batch_size: int = 256,
        threads: int | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        get_recipe(recipe)
        once = Once(partial(_Attacking, portable_model(model), recipe, Settings(**settings)), threads=threads)
        layout = Layout(text_column=text_column, pair_column=pair_column, keyed=keyed)
        self._dofn = _AttackDoFn(once, layout, batch_size, label_column)

    def expand(self, elements: Any) -> Any:
        check_if_on_dask(elements.pipeline)
        return elements | beam.ParDo(self._dofn)
