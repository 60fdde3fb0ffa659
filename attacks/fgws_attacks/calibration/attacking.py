"""Running a suite within a budget of queries, which is spread over all its recipes and as many rows as it can be."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from fgws_detect.models import Model
from fgws_detect.models.wrapper import ModelWrapper
from fgws_detect.text import Text

from ..api import attack_rows
from ..engine import Search
from ..recipes import Recipe
from ..resources import require_language
from ..settings import Settings
from .guide import Guide, guided
from .memory import BudgetSpent, RememberingModel
from .suite import Stage

QUERIES_A_ROW = 24
_MOST_EDITS = 0.4
_FIRST_ROUND, _LARGEST_ROUND = 8, 256


class Found(NamedTuple):
    """A text that fools the model."""

    name: str
    family: str
    text: Text
    is_complete: bool = True
    """False if it crossed the boundary, and fell short of the confidence that its stage asks for."""


class Target(NamedTuple):
    """A text that the model gets right, and the outcome that an attack on it aims for, if one matters most."""

    text: Text
    aim: int | None


class _Scored(ModelWrapper):
    """The guide has scores even where the model has none, so a recipe is built as for a model with scores."""

    has_scores = True


class Attacker:
    """Gathers what fools the model in `found`, by original text.

    Its rounds depend on the queries left and never on the clock, so that every machine finds the same.
    """

    guide: Guide
    """To be set before `run`. Learning it costs queries, which a recipe that cannot run should not waste."""

    def __init__(self, model: RememberingModel, settings: Settings, max_seconds: float | None) -> None:
        self.model, self.settings, self.max_seconds = model, settings, max_seconds
        self.found: dict[Text, list[Found]] = defaultdict(list)
        self.is_out_of_time = False
        self._recipes: dict[Recipe, Recipe] = {}
        self._seconds = 0.0

    def prepare(self, suite: Sequence[Stage]) -> None:
        """Load what the recipes need, so that one that cannot run is refused before any attack."""
        for recipe in dict.fromkeys(stage.recipe for stage in suite if stage.recipe not in self._recipes):
            require_language(self.settings, recipe.languages, f"the recipe {recipe.name}")
            cap = None if recipe.query_free else recipe.max_edits or _MOST_EDITS
            # A recipe that reads gradients or attention needs the model itself.
            victim = self.model.model if self.model.has_scores else _Scored(self.model)
            search = recipe.build(victim, replace(self.settings, max_edits=cap))
            if not recipe.query_free:
                search = guided(search, lambda: self.guide, self.model.charge)
            self._recipes[recipe] = replace(recipe, build=_giving(search), max_edits=cap, needs_scores=False)

    def run(
        self, suite: Sequence[Stage], rows: list[Target], queries: int, advance: Callable[[int], None]
    ) -> None:
        """Every row gets one recipe before any gets a second. `advance` is told of the queries spent."""
        self.prepare(suite)
        recipes = list(dict.fromkeys(stage.recipe for stage in suite))
        # Every fourth row is held out, and those must meet every recipe too.
        jobs = [
            (number, row, recipes[(number // 4 + turn) % len(recipes)])
            for turn in range(len(recipes))
            for number, row in enumerate(rows)
        ]
        with self.model.limited_to(queries), suppress(BudgetSpent):
            for own in self._rounds(jobs):
                started, before = time.monotonic(), self.model.spent
                for stage in suite:
                    self._attack(
                        stage, [(number, row) for number, row, recipe in own if recipe is stage.recipe]
                    )
                self._seconds += time.monotonic() - started
                advance(self.model.spent - before)

    def _rounds(self, jobs: list[tuple[int, Target, Recipe]]) -> Iterator[list[tuple[int, Target, Recipe]]]:
        """Small at first, so that a time limit is kept, and again at the end, so that the queries are used up."""
        done, before = 0, self.model.spent
        while done < len(jobs) and self.model.remaining > 0:
            if self.max_seconds is not None and self._seconds > self.max_seconds:
                self.is_out_of_time = True
                return
            cost = (self.model.spent - before + QUERIES_A_ROW) / (done + 1)
            size = max(
                1, int(min(max(done, _FIRST_ROUND), _LARGEST_ROUND, 0.7 * self.model.remaining / cost))
            )
            yield jobs[done : done + size]
            done += size

    def _attack(self, stage: Stage, rows: list[tuple[int, Target]]) -> None:
        recipe, model = self._recipes[stage.recipe], self.model
        for aim in dict.fromkeys(row.aim for _, row in rows):
            label: dict[str, Any]
            label = {} if aim is None else {"remove" if model.multi_label else "target": model.classes[aim]}
            settings = replace(
                self.settings, min_confidence=stage.min_confidence, parallel=len(rows), **label
            )
            own = [(number, row.text, None) for number, row in rows if row.aim == aim]
            for result in attack_rows(model, own, recipe, settings, check_labels=False):
                is_complete = result.outcome == "success"
                if is_complete or (
                    stage.min_confidence and result.edits and self._fools(result.original, result.text, aim)
                ):
                    self.found[result.original].append(
                        Found(stage.name, recipe.family, result.text, is_complete)
                    )

    def _fools(self, original: Text, text: Text, aim: int | None) -> bool:
        before, after = self.model.ask([original, text]).holds
        return bool((before != after).any() if aim is None else after[aim])


def _giving(search: Search) -> Callable[[Model, Settings], Search]:
    return lambda model, settings: search
