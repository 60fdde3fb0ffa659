"""Which attacks a detector is calibrated on."""

from collections.abc import Sequence
from typing import NamedTuple

from fgws_detect.languages import get_language

from ..recipes import Recipe, get_recipe
from ..settings import Settings
from . import fluent

_PUSHED, _FAR = 0.9, 0.995


class Stage(NamedTuple):
    recipe: Recipe
    min_confidence: float | None = None

    @property
    def name(self) -> str:
        return self.recipe.name + (f" to {100 * self.min_confidence:g}%" if self.min_confidence else "")


def default_suite(method: str, settings: Settings) -> list[Stage]:
    """The language's own recipes, and synonyms wherever the user has given some.

    Fluent substitutes need torch and a pretrained model. The shipped weights have learned from them in any case.
    """
    if method == "fgws":
        return [Stage(get_recipe("pwws"))]
    own = map(get_recipe, get_language(settings.language).calibration_recipes)
    names = [r.name for r in own if not r.languages or settings.language in r.languages] or ["deepwordbug"]
    if settings.synonyms is not None or settings.neighbors is not None:
        names.append("pwws")
    # A transformer is often past 90% as soon as it is wrong, so one attack goes much further.
    return [*suite_of(names), *([Stage(get_recipe("pwws"), _FAR)] if "pwws" in names else [])]


def suite_of(recipes: Sequence[str | Recipe]) -> list[Stage]:
    """Each recipe stopping at the boundary and, if it searches, pushed on to high confidence."""
    chosen = dict.fromkeys(
        fluent.RECIPES.get(r) or get_recipe(r) if isinstance(r, str) else r for r in recipes
    )
    return [
        Stage(r, confidence) for r in chosen for confidence in ([None] if r.query_free else [None, _PUSHED])
    ]


def evasion_suite(*, is_guarded: bool) -> list[Stage]:
    """For the report alone: the checks that catch these learn from no attack. Only a guard looks for padding."""
    return suite_of([*(["padding"] if is_guarded else []), "disguise", "smuggling", "marking"])
