"""Which attacks a detector is calibrated on, and running them within a time budget."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fgws_detect.models import Model
from fgws_detect.text import fields

from ..api import attack_rows
from ..engine import AttackResult
from ..engine.campaign import Row
from ..recipes import Recipe, get_recipe
from ..settings import Settings
from .memory import RememberingModel

_PUSHED = 0.9
_CHARACTERS_UNDER_ATTACK = 1500  # at once: enough to fill batches, and few enough to stop on time


class Stage(NamedTuple):
    recipe: Recipe
    min_confidence: float | None = None

    @property
    def name(self) -> str:
        return self.recipe.name + (f" to {100 * self.min_confidence:g}%" if self.min_confidence else "")


def default_suite(method: str, settings: Settings) -> list[Stage]:
    if method == "fgws":
        return [Stage(get_recipe("pwws"))]
    if settings.language == "en":
        # A transformer is often past 90% as soon as it is wrong, so one attack goes much further.
        return [*suite_of(["pwws", "frequent", "deepwordbug"]), Stage(get_recipe("pwws"), 0.995)]
    return suite_of(["chinese", *(["pwws"] if settings.synonyms is not None else [])])


def suite_of(recipes: Sequence[str | Recipe]) -> list[Stage]:
    """Each recipe stopping at the boundary, and pushed on to high confidence."""
    chosen = [get_recipe(recipe) if isinstance(recipe, str) else recipe for recipe in recipes]
    return [Stage(recipe, confidence) for recipe in chosen for confidence in (None, _PUSHED)]


def run_suite(
    model: Model,
    rows: list[Row],
    suite: Sequence[Stage],
    settings: Settings,
    *,
    max_seconds: float | None,
    advance: Callable[[int], None],
) -> Iterator[list[AttackResult]]:
    """For one row after another, the result of every stage, until the rows or the time run out."""
    remembering = RememberingModel(model)
    settings = stoppable(model, rows, settings)
    streams = [
        attack_rows(
            remembering, rows, _built_for(model, recipe), replace(settings, min_confidence=confidence)
        )
        for recipe, confidence in suite
    ]
    started = time.monotonic()
    for results in zip(*streams, strict=True):
        yield list(results)
        advance(1)
        if max_seconds is not None and time.monotonic() - started > max_seconds:
            return


def stoppable(model: Model, rows: list[Row], settings: Settings) -> Settings:
    """So few rows under attack at once that results come steadily, and a run can stop on time."""
    if getattr(model, "device", "cpu") != "cpu":
        return settings
    length = sum(len(side) for _, text, _ in rows for side in fields(text)) / len(rows)
    return replace(settings, parallel=max(1, int(_CHARACTERS_UNDER_ATTACK / max(length, 50))))


def _built_for(model: Model, recipe: Recipe) -> Recipe:
    """A recipe that reads gradients or attention needs the model itself."""
    return replace(recipe, build=lambda _, settings: recipe.build(model, settings))
