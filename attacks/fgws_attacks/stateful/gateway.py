"""The guard as a sender meets it. The user's memory is only ever read."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from fgws_detect import GuardedClassifier, Memory, load
from fgws_detect.errors import InputError
from fgws_detect.files import stores
from fgws_detect.inspection import Inspection
from fgws_detect.memory import as_memory
from fgws_detect.models import Model
from fgws_detect.text import Edits, apply_edits

from ..engine import Example, Steps, Trial, ask
from ..settings import Settings


class Reply(NamedTuple):
    """What the model and the guard made of one row."""

    trial: Trial
    """It is a success only if the guard lets the model's label stand."""
    inspection: Inspection


Send = Callable[[Sequence[Edits]], Steps[list[Reply]]]
"""Sends variants in their order, as far as the budget goes. Each costs one query."""


def detector_of(model: Model, settings: Settings) -> Any:
    """That of the settings, opened, or None."""
    if isinstance(settings.detector, str | os.PathLike):
        return load(settings.detector, model=model, device=settings.device)
    return settings.detector


class Gateway:
    """Each sender gets a copy of the memory, so that no row's result depends on another's."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self._model, self._detector = model, detector_of(model, settings)
        if self._detector is None:
            raise InputError("a memory belongs to a guard: give --detector or detector= too")
        self._memory = _snapshot(settings.memory)
        self._shared = self._guard()
        if self._memory:
            self._shared.inspect([])  # refuses a detector that cannot have one, before any row is attacked

    def _guard(self) -> GuardedClassifier:
        memory = self._memory and self._memory.copy()
        return GuardedClassifier(self._model, detector=self._detector, memory=memory)

    def open(self, example: Example) -> Send:
        """For one sender."""
        guard = self._guard() if self._memory else self._shared

        def send(variants: Sequence[Edits]) -> Steps[list[Reply]]:
            trials = yield from example.probe(variants[: example.remaining])
            texts = [apply_edits(example.text, trial.edits) for trial in trials]
            replies = [Reply(trial, Inspection(text)) for trial, text in zip(trials, texts, strict=True)]
            # With no memory, nothing depends on the rows that do not fool the model.
            rows = [row for row, trial in enumerate(trials) if trial.success or self._memory]
            verdicts = yield from ask(guard.inspect, [texts[row] for row in rows])
            for row, verdict in zip(rows, verdicts, strict=True):
                trial = trials[row]
                stands = [verdict.label] == self._model.predictions(trial.answer)
                replies[row] = Reply(trial._replace(success=trial.success and stands), verdict.inspection)
            return replies

        return send


def _snapshot(given: Any) -> Memory | None:
    """A path at which there is nothing stands for an empty memory, and none is made there."""
    if (memory := as_memory(given)) and memory.path:
        store = stores.store_of(memory.path)
        with stores.reaching(memory.path, "read"):
            if not (store.is_file(memory.path) or store.walk(memory.path)):
                return Memory(keep=memory.keep, max_rows=memory.max_rows)
    return memory and memory.copy()
