"""Which rows are attacked, and to what goal."""

import re
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.models import Label, Model, RowFailure
from fgws_detect.models.answers import Answers
from fgws_detect.models.failures import naming_rows
from fgws_detect.models.labels import LabelMap, check_better_than_chance
from fgws_detect.models.task import PROBE_QUERIES
from fgws_detect.text import Edit, Text, fields, row_problem
from fgws_detect.text.samples import with_text

from ..settings import Settings
from .example import Example, Trial
from .goal import Goal
from .recipe import Recipe
from .results import AttackResult
from .task import RULES_BY_TASK, SwapRules, task_name

MAX_ATTACKED_CHARACTERS = 50_000
"""Every query reads the whole variant, so the model may see no more than this of a text under attack."""

Row = tuple[int, Any, Any]
"""The row's number, its text, and its label or None."""


class _Skip(Exception):
    """Why a row is not attacked."""


@dataclass
class Admitted:
    result: AttackResult
    """As it stands before any attack."""
    example: Example | None = None
    """None for a row that is skipped."""
    names: tuple[Label, ...] = ()
    """The classes as the row's own label spells them."""

    def prediction(self, answers: Answers) -> Any:
        """What one row of answers says."""
        return _spelled(answers.holds[0], self.names, answers.multi_label)


class Admission:
    def __init__(self, model: Model, recipe: Recipe, settings: Settings) -> None:
        self.model, self.recipe, self.settings = model, recipe, settings
        self.language = get_language(settings.language)
        self._rules: SwapRules | None = RULES_BY_TASK.get(settings.task)
        self._first_labels: list[Any] = []

    def admit(self, rows: list[Row], *, is_first: bool = False, check_labels: bool = False) -> list[Admitted]:
        """The first rows also show whether the model, the recipe and the labels go together."""
        problems = {at: problem for at, (_, text, _) in enumerate(rows) if (problem := row_problem(text))}
        admitted = {}
        if usable := {at: row for at, row in enumerate(rows) if at not in problems}:
            outcomes: list[Answers | RowFailure] = self.model.try_each([row[1] for row in usable.values()])
            answers = dict(zip(usable, outcomes, strict=True))
            failed = {at: found for at, found in answers.items() if isinstance(found, RowFailure)}
            if is_first and len(failed) == len(answers):
                with naming_rows(row[:2] for row in rows):
                    raise next(iter(failed.values())).error
            problems |= {at: f"the model failed: {failure.message}" for at, failure in failed.items()}
            answered = {at: found for at, found in answers.items() if isinstance(found, Answers)}
            labels = LabelMap(self.model.classes)
            truths = dict(zip(answered, self._truths([rows[at] for at in answered], labels), strict=True))
            if check_labels and not self.model.multi_label:
                hits = [(t == answered[at].holds[0]).all() for at, t in truths.items() if t is not None]
                check_better_than_chance(sum(hits), len(hits), len(labels.classes))
            admitted = {at: self._admitted(rows[at], own, truths[at], labels) for at, own in answered.items()}
        return [
            admitted.get(at)
            or Admitted(
                AttackResult(number, text, text, None, self.recipe.name, "skipped", reason=problems[at])
            )
            for at, (number, text, _) in enumerate(rows)
        ]

    def _truths(self, rows: list[Row], labels: LabelMap) -> list[NDArray[np.bool_] | None]:
        """Whether [0, 1] names two labels or marks the second is for the first rows to show."""
        given, multi_label = [label for _, _, label in rows], self.model.multi_label
        for number, _, label in rows:
            try:
                true_outcomes([label], labels, multi_label=multi_label)
            except InputError as error:
                raise InputError(f"row {number}: {error}") from None
        self._first_labels = self._first_labels or given
        context = self._first_labels if multi_label else []
        return true_outcomes([*context, *given], labels, multi_label=multi_label)[len(context) :]

    def _admitted(
        self, row: Row, answers: Answers, truth: NDArray[np.bool_] | None, labels: LabelMap
    ) -> Admitted:
        number, text, given = row
        truth = answers.holds[0] if truth is None else truth
        multi_label = answers.multi_label
        names = labels.classes if multi_label else labels.spelling(given)
        goal = self._multi_label_goal(answers, labels) if multi_label else self._goal(truth, labels)
        confidence = float(answers.probabilities(goal.label)[0]) if self.model.has_scores else None
        result = AttackResult(
            number,
            text,
            text,
            _spelled(truth, names, multi_label),
            self.recipe.name,
            "skipped",
            _spelled(answers.holds[0], names, multi_label),
            queries=1,
            original_confidence=confidence,
            confidence=confidence,
        )
        try:
            self._check(goal, answers, truth, labels)
            return Admitted(result, self._example(number, text, goal, answers), names)
        except _Skip as skip:
            return Admitted(replace(result, reason=str(skip)))

    def _goal(self, truth: NDArray[np.bool_], labels: LabelMap) -> Goal:
        return Goal(
            int(np.flatnonzero(truth)[0]), labels.index(self.settings.target), self.settings.min_confidence
        )

    def _multi_label_goal(self, answers: Answers, labels: LabelMap) -> Goal:
        """Where no label is named, the weakest one that the text has is removed, or else the nearest is added."""
        count, confidence = len(labels.classes), self.settings.min_confidence
        if (added := labels.index(self.settings.target)) is not None:
            return Goal(added, min_confidence=confidence)
        if (removed := labels.index(self.settings.remove)) is not None:
            return Goal(count + removed, min_confidence=confidence)
        weakest = int(answers.weakest(np.arange(2 * count) >= count)[0])
        others = tuple(outcome for outcome in np.flatnonzero(answers.holds[0]).tolist() if outcome != weakest)
        return Goal(weakest, None, confidence, others)

    def _check(self, goal: Goal, answers: Answers, truth: NDArray[np.bool_], labels: LabelMap) -> None:
        at_stake = [goal.label, *goal.others]
        if (answers.holds[0, at_stake] != truth[at_stake]).any():
            raise _Skip("the model is already wrong")
        removed = labels.index(self.settings.remove)
        if removed is not None and not truth[removed + len(labels.classes) * answers.multi_label]:
            raise _Skip("the text does not have the label to remove")
        if goal.target == goal.label or not truth[goal.label]:
            raise _Skip("the text already has the target label")

    def _example(self, number: int, text: Text, goal: Goal, answers: Answers) -> Example:
        whole = tuple(map(len, fields(text)))
        visible = whole if self.recipe.blind else self.model.visible(text)
        if sum(visible) > MAX_ATTACKED_CHARACTERS:
            raise _Skip(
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
            text=with_text(text, sides[0]) if isinstance(text, str) else (sides[0], sides[1]),
            goal=goal,
            start=Trial.judged((), goal, answers)._replace(success=False),
            language=self.language.language_of(text),
            unknown=self.model.unknown,
            random=Random(f"{self.settings.seed}/{number}"),
            budget=self.settings.budget,
            edit_share=self.settings.max_edits or self.recipe.max_edits,
            off_limits=off_limits,
        )
        if not example.words:
            raise _Skip("the text has no words to edit")
        example.swap_rules = self._rules_for(example)
        return example

    def _rules_for(self, example: Example) -> SwapRules:
        """The model is not asked where the recipe is blind, or a row's budget could not pay for the answer."""
        if self._rules is None:
            if self.recipe.blind or self.settings.budget <= PROBE_QUERIES:
                return SwapRules()
            self._rules = RULES_BY_TASK[task_name(self.model, example.text, example.language.code)]
        return self._rules


def true_outcomes(given: list[Any], labels: LabelMap, *, multi_label: bool) -> list[NDArray[np.bool_] | None]:
    """For each row, the outcomes that hold by its label, if it has one."""
    if multi_label:
        rows = zip(given, labels.indicators(given), strict=True)
        return [None if label is None else np.concatenate([~has, has]) for label, has in rows]
    columns = np.arange(len(labels.classes))
    return [None if index is None else columns == index for index in map(labels.index, given)]


def _spelled(holds: NDArray[np.bool_], names: tuple[Label, ...], multi_label: bool) -> Any:
    found = [names[index] for index in np.flatnonzero(holds[-len(names) :]).tolist()]
    return found if multi_label else found[0]
