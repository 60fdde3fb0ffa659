"""From a stream of rows to a stream of results: which rows are attacked, and what counts as a success."""

import math
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from random import Random
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.models import Label, Model
from fgws_detect.models.base import Floats
from fgws_detect.models.labels import LabelMap, check_better_than_chance
from fgws_detect.text import Edit, Text, apply_edits, fields, row_problem

from ..settings import Settings
from .example import Example, Search, Trial
from .goal import Goal
from .results import AttackResult, Outcome
from .run import Run
from .scheduler import advance

MAX_ATTACKED_CHARACTERS = 50_000
"""Every query reads the whole variant, so the model may see no more than this of a text under attack."""

_FIRST_ROWS = 256  # read before anything is attacked, to find labels that do not fit the model

Row = tuple[int, Any, Any]
"""The row's number, its text, and its label or None."""


@dataclass
class _Slot:
    result: AttackResult
    example: Example | None = None
    """None once `result` is final."""
    run: Run | None = None
    names: tuple[Label, ...] = ()


class Campaign:
    """Attacks rows with one search. Memory depends on `settings.parallel`, not on the number of rows."""

    def __init__(
        self, model: Model, search: Search, recipe: str, settings: Settings, *, whole: bool = False
    ) -> None:
        self.whole = whole
        self.model, self.search, self.recipe, self.settings = model, search, recipe, settings
        self.language = get_language(settings.language)
        self.overlap = getattr(model, "device", "cpu") != "cpu"
        self.parallel = settings.parallel or (1024 if self.overlap else 64)

    def results(self, rows: Iterable[Row], *, check_labels: bool = True) -> Iterator[AttackResult]:
        """One result a row, in the rows' order."""
        rows = iter(rows)
        window = deque(self._admit(list(islice(rows, _FIRST_ROWS)), check_labels=check_labels))
        while window:
            open_slots = [slot for slot in window if slot.example][: self.parallel]
            for slot in open_slots:
                if slot.example and not slot.run:
                    slot.run = Run(slot.example, self.search)
            advance([slot.run for slot in open_slots if slot.run], self.model, overlap=self.overlap)
            self._conclude([(slot, slot.run) for slot in open_slots if slot.run and not slot.run.request])
            while window and not window[0].example:
                yield window.popleft().result
            if len(window) <= 4 * self.parallel:
                window += self._admit(list(islice(rows, self.parallel)))

    def _admit(self, rows: list[Row], *, check_labels: bool = False) -> list[_Slot]:
        texts = [text for _, text, _ in rows if not row_problem(text)]
        answers = dict(zip(texts, self.model.settled_log_probs(texts), strict=True)) if texts else {}
        labels = LabelMap(self.model.classes) if texts else None
        if check_labels and labels:
            given = [
                (_class_of(labels, number, label), text)
                for number, text, label in rows
                if not row_problem(text)
            ]
            hits = [bool(index == answers[text].argmax()) for index, text in given if index is not None]
            check_better_than_chance(sum(hits), len(hits), len(labels.classes))
        return [
            _Slot(AttackResult(number, text, text, None, self.recipe, "skipped", reason=problem))
            if (problem := row_problem(text)) or not labels
            else self._slot((number, text, label), answers[text], labels)
            for number, text, label in rows
        ]

    def _slot(self, row: Row, log_probs: Floats, labels: LabelMap) -> _Slot:
        number, text, given = row
        predicted = int(log_probs.argmax())
        label = predicted if (index := _class_of(labels, number, given)) is None else index
        goal = Goal(label, labels.index(self.settings.target), self.settings.min_confidence)
        names, confidence = labels.spelling(given), math.exp(log_probs[label])
        skipped = AttackResult(
            number,
            text,
            text,
            names[label],
            self.recipe,
            "skipped",
            names[predicted],
            1,
            (),
            confidence,
            confidence,
        )
        if predicted != label:
            return _Slot(replace(skipped, reason="the model is already wrong"))
        if goal.target == label:
            return _Slot(replace(skipped, reason="the text already has the target label"))
        try:
            return _Slot(skipped, self._example(number, text, goal, log_probs), names=names)
        except InputError as error:
            return _Slot(replace(skipped, reason=str(error)))

    def _example(self, number: int, text: Text, goal: Goal, log_probs: Floats) -> Example:
        visible = tuple(map(len, fields(text))) if self.whole else self.model.visible(text)
        if sum(visible) > MAX_ATTACKED_CHARACTERS:
            raise InputError(
                f"the text is too long to attack; the limit is {MAX_ATTACKED_CHARACTERS:,} characters"
            )
        # An edit can save tokens and so pull later words into the window: keep some of those.
        sides = tuple(side[: end + end // 4 + 200] for side, end in zip(fields(text), visible, strict=True))
        off_limits = [
            Edit(*match.span(), "", field)
            for field, side in enumerate(sides)
            for pattern in self.settings.protect
            for match in re.finditer(pattern, side)
        ]
        off_limits += [
            Edit(end, len(sides[i]), "", i) for i, end in enumerate(visible) if end < len(sides[i])
        ]
        example = Example(
            text=sides[0] if len(sides) == 1 else (sides[0], sides[1]),
            goal=goal,
            start=Trial((), float(goal.scores(log_probs[None])[0]), False, log_probs),
            language=self.language,
            unknown=self.model.unknown,
            random=Random(f"{self.settings.seed}/{number}"),
            budget=self.settings.budget,
            edit_share=self.settings.max_edits,
            off_limits=off_limits,
        )
        if not example.words:
            raise InputError("the text has no words to edit")
        return example

    def _conclude(self, ended: list[tuple[_Slot, Run]]) -> None:
        """No search grades its own work: a success counts only on the whole final string, at full precision."""
        texts = [apply_edits(slot.result.original, run.best.edits) for slot, run in ended]
        claims = [text for text, (_, run) in zip(texts, ended, strict=True) if run.best.success]
        confirmed = iter(self.model.log_probs(claims, exact=True) if claims else ())
        for text, (slot, run) in zip(texts, ended, strict=True):
            goal = run.example.goal
            log_probs = next(confirmed) if run.best.success else run.best.log_probs
            outcome: Outcome = "budget" if run.out_of_budget else "failure"
            if run.best.success and goal.margins(log_probs[None])[0] > 0:
                outcome = "success"
            slot.result = replace(
                slot.result,
                text=text,
                outcome=outcome,
                prediction=slot.names[log_probs.argmax()],
                queries=run.example.queries,
                cache_hits=run.example.cache_hits,
                gradient_calls=run.example.gradient_calls,
                edits=tuple(sorted(run.best.edits, key=lambda edit: (edit.field, edit.start, edit.end))),
                confidence=math.exp(log_probs[goal.label]),
            )
            slot.example = slot.run = None


def _class_of(labels: LabelMap, number: int, label: Any) -> int | None:
    try:
        return labels.index(label)
    except InputError as error:
        raise InputError(f"row {number}: {error}") from None
