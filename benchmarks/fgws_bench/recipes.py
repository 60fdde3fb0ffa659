"""The attack package's recipes, and the benchmark's own misspellings and respellings."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from random import Random

from fgws_attacks import evasions
from fgws_attacks.engine import Example, Steps, Trial
from fgws_attacks.recipes import Recipe, get_recipe
from fgws_detect.text import Edit, fields

from .respellings import MISSPELLINGS, RESPELLINGS

_OWN_FAMILIES = {"misspelling": MISSPELLINGS, "respelling": RESPELLINGS}
FAMILIES: Mapping[str, Collection[str]] = {**evasions.FAMILIES, **_OWN_FAMILIES}
"""The kinds within each family that needs no query. `FAMILY-KIND` is a recipe."""


def _search(example: Example, kinds: list[Callable[[str, Random], str]]) -> Steps[Trial]:
    respell, sides = example.random.choice(kinds), enumerate(fields(example.text))
    edits = tuple(Edit(0, len(side), respell(side, example.random), field) for field, side in sides)
    return (yield from example.evaluate([edits]))[0]


def _recipe(name: str, kinds: list[Callable[[str, Random], str]]) -> Recipe:
    return Recipe(
        name,
        "The whole text respelt or encoded",
        lambda model, settings: partial(_search, kinds=kinds),
        languages=("en",),
        family=name.partition("-")[0],
        needs_scores=False,
        query_free=True,
    )


_OWN = {family: list(kinds.values()) for family, kinds in _OWN_FAMILIES.items()} | {
    f"{family}-{name}": [kind] for family, kinds in _OWN_FAMILIES.items() for name, kind in kinds.items()
}


def recipe_named(name: str) -> Recipe:
    """As `get_recipe`."""
    return _recipe(name, _OWN[name]) if name in _OWN else get_recipe(name)
