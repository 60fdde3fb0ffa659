"""From a stream of rows to a stream of results, each success confirmed."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.models import Answers, Model, RowFailure
from fgws_detect.models.task import OTHER_SUBJECTS, shaped_like
from fgws_detect.text import Text, apply_edits, row_problem

from ..resources import require_language
from ..settings import Settings
from .admission import Admission, Admitted
from .admission import Row as Row
from .recipe import Recipe
from .results import AttackResult, Outcome
from .run import Run
from .scheduler import Scheduler

_FIRST_ROWS = 256  # read before anything is attacked, to find labels that do not fit the model


@dataclass(eq=False)
class _Slot:
    admitted: Admitted
    result: AttackResult | None = None
    """None until it is final."""


class Campaign:
    """Attacks rows with one recipe. Memory depends on `settings.parallel`, not on the number of rows."""

    def __init__(self, model: Model, recipe: Recipe, settings: Settings, rows: Iterable[Row]) -> None:
        require_language(settings, recipe.languages, f"the recipe {recipe.name}")
        _check_memory(model, recipe, settings)
        self.model, self._rows = model, iter(rows)
        self._first = list(islice(self._rows, _FIRST_ROWS))
        if usable := [row for row in self._first if not row_problem(row[1])]:
            texts = [text for _, text, _ in usable]
            # A file of spam alone would not show the other class of a model that gives only labels.
            harmless = [shaped_like(texts[0], text) for text in OTHER_SUBJECTS]
            model.learn_outputs([*texts, *harmless], [label for _, _, label in usable])
            _check_model(model, recipe, settings)
        self._search = recipe.build(
            model, replace(settings, max_edits=settings.max_edits or recipe.max_edits)
        )
        self._admission = Admission(model, recipe, settings)
        self._overlap = getattr(model, "device", "cpu") != "cpu"
        self._parallel = settings.parallel or (1024 if self._overlap else 64)
        self._unreported: deque[_Slot] = deque()
        self._waiting: deque[_Slot] = deque()
        self._running: dict[Run, _Slot] = {}
        self._ended: dict[Run, _Slot] = {}

    def results(self, *, check_labels: bool = True) -> Iterator[AttackResult]:
        """One result a row, in the rows' order."""
        self._queue(self._admission.admit(self._first, is_first=True, check_labels=check_labels))
        with closing(Scheduler(self.model, overlap=self._overlap)) as scheduler:
            while self._unreported:
                self._advance(scheduler)
                # Confirming and admitting stop the overlap, so there they are done for many rows at a time.
                if self._overlap and self._running and len(self._ended) < self._parallel // 4:
                    continue
                scheduler.finish_batches()
                self._conclude()
                while self._unreported and (result := self._unreported[0].result):
                    self._unreported.popleft()
                    yield result
                if len(self._unreported) <= 4 * self._parallel:
                    self._queue(self._admission.admit(list(islice(self._rows, self._parallel))))

    def _queue(self, admitted: list[Admitted]) -> None:
        slots = [_Slot(own, None if own.example else own.result) for own in admitted]
        self._unreported += slots
        self._waiting += (slot for slot in slots if slot.admitted.example)

    def _advance(self, scheduler: Scheduler) -> None:
        while self._waiting and len(self._running) < self._parallel:
            if example := (slot := self._waiting.popleft()).admitted.example:
                self._running[Run(example, self._search)] = slot
        scheduler.advance(list(self._running))
        for run in [run for run in self._running if not run.request]:
            self._ended[run] = self._running.pop(run)

    def _conclude(self) -> None:
        """No search grades its own work: a success counts only on the whole final string, at full precision."""
        ended, self._ended = self._ended, {}
        texts = {
            run: apply_edits(slot.admitted.result.original, run.best.edits) for run, slot in ended.items()
        }
        claims = [run for run in ended if run.best.success]
        confirmed = dict(
            zip(claims, self.model.try_each([texts[run] for run in claims], self._exact), strict=True)
        )
        for run, slot in ended.items():
            example, goal = run.example, run.example.goal
            answers, edits, error = run.best.answer, run.best.edits, run.error
            outcome: Outcome = "budget" if run.out_of_budget else "failure"
            if isinstance(final := confirmed.get(run), RowFailure):
                answers, edits, error = example.start.answer, (), final.message
                texts[run] = slot.admitted.result.original
            elif final is not None:
                answers, outcome = final, "success" if goal.is_met(final)[0] else outcome
            slot.result = replace(
                slot.admitted.result,
                text=texts[run],
                outcome=outcome,
                prediction=slot.admitted.prediction(answers),
                queries=example.queries,
                cache_hits=example.cache_hits,
                gradient_calls=example.gradient_calls,
                edits=tuple(sorted(edits, key=lambda edit: (edit.field, edit.start, edit.end))),
                confidence=float(answers.probabilities(goal.label)[0]) if self.model.has_scores else None,
                reason=error and f"the model failed on a variant: {error}",
            )
            slot.admitted.example = None

    def _exact(self, texts: list[Text]) -> list[Answers]:
        answers = self.model.ask(texts, exact=True)
        return [answers[row : row + 1] for row in range(len(texts))]


def _check_memory(model: Model, recipe: Recipe, settings: Settings) -> None:
    if settings.memory is not None and not recipe.takes_memory:
        raise InputError(f"the recipe {recipe.name} cannot face a memory; use retry or adaptive")
    if _remembers(getattr(model, "estimator", None) or getattr(model, "function", None)):
        raise InputError(
            "the model is a guard with a memory, to which the attack would add every query. Attack its bare "
            "model with --detector and --memory, or detector= and memory=, which work on a copy"
        )


def _remembers(model: Any) -> bool:
    """Whether it is a guard with a memory, a method of one, or an estimator around one."""
    model = getattr(model, "__self__", model)
    if getattr(model, "kind", None) == "guard" and model.memory is not None:
        return True
    parts = model.get_params().values() if hasattr(model, "get_params") else ()
    return any(_remembers(part) for part in parts if not isinstance(part, type))


def _check_model(model: Model, recipe: Recipe, settings: Settings) -> None:
    if not model.has_scores and recipe.needs_scores:
        raise InputError(
            f"the recipe {recipe.name} needs the model's scores, and this model gives only labels; "
            "use retry, hard-label, deepwordbug or a recipe that makes no query"
        )
    if not model.has_scores and settings.min_confidence:
        raise InputError("min_confidence needs the model's scores, and this model gives only labels")
    if model.multi_label and None not in (settings.target, settings.remove):
        raise InputError("for a multi-label model, name a label to add (target) or one to remove, not both")
