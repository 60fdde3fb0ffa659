"""Attacks over a large collection. No other module here imports attack code."""

import threading
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import apache_beam as beam

from fgws_attacks.api import attack_rows
from fgws_attacks.engine import AttackResult
from fgws_attacks.recipes import get_recipe
from fgws_attacks.reporting.records import to_record
from fgws_attacks.settings import Settings
from fgws_detect.detector_source import portable_model
from fgws_detect.files.records import Cells
from fgws_detect.files.stores import fetched
from fgws_detect.models import RowFailure, as_model
from fgws_detect.reporting.annotator import Annotations

from . import metrics
from .batching import BatchingDoFn
from .dask_check import check_if_on_dask
from .elements import Layout
from .storage import store_of
from .workers import Once

Labelled = tuple[Any, Any]


class _Attacking:
    def __init__(self, model: Any, recipe: str, settings: Settings, label_column: str) -> None:
        self._model = as_model(fetched(model, store_of), device=settings.device, precision=settings.precision)
        self._label_column = label_column
        self._attack = partial(attack_rows, self._model, recipe=recipe, settings=settings)
        self._recipe, self._lock = recipe, threading.Lock()
        list(self._attack([]))  # What the recipe lacks must fail the job, and not each row.

    def other_columns(self) -> tuple[str, ...]:
        return self._label_column, *self._model.other_columns

    def annotate(self, texts: Sequence[Any], others: Sequence[Cells]) -> Annotations:
        rows = [
            (self._model.row(text, cells) if isinstance(text, str) else text, cells[self._label_column])
            for text, cells in zip(texts, others, strict=True)
        ]
        with self._lock:
            results = self._model.try_each(rows, self._results)
        return Annotations(
            [
                _record(self._skipped(row, result.message) if isinstance(result, RowFailure) else result)
                for row, result in zip(rows, results, strict=True)
            ]
        )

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

    Parameters
    ----------
    model
        Anything that `as_model` takes, or such a file or folder on any Beam file system.
    recipe : str, default "pwws"
        The name of the attack.
    label_column : str, default "label"
        The key or field that holds the label. Without one, the model's prediction is attacked.
    text_column, pair_column, keyed, batch_size, threads
        As for `DetectDoFn`.
    **settings
        Those of `fgws_attacks.attack`, such as ``seed``, ``target`` and ``budget``.

    Examples
    --------
    >>> import apache_beam as beam
    >>> from fgws_pipelines import LocalRunner
    >>> def model(texts):
    ...     return [[0.1, 0.9] if "good" in text else [0.8, 0.2] for text in texts]
    >>> with beam.Pipeline(LocalRunner(), argv=[]) as pipeline:
    ...     rows = pipeline | beam.Create(["a good film"]) | AttackTexts(model, "deepwordbug")
    ...     _ = rows | beam.Map(lambda row: print(row["outcome"]))
    success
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
        build = partial(_Attacking, portable_model(model), recipe, Settings(**settings), label_column)
        layout = Layout(text_column=text_column, pair_column=pair_column, keyed=keyed)
        self._dofn = _AttackDoFn(Once(build, threads=threads), layout, batch_size)

    def expand(self, elements: Any) -> Any:
        check_if_on_dask(elements.pipeline)
        return elements | beam.ParDo(self._dofn)
