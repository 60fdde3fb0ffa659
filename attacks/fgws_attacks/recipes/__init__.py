"""A paper is a short recipe over shared parts. Every module here lists its own in `RECIPES`."""

import importlib
import pkgutil
from functools import cache

from fgws_detect.errors import InputError

from ..engine.recipe import Recipe as Recipe


@cache
def all_recipes() -> dict[str, Recipe]:
    modules = (
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    )
    return {recipe.name: recipe for module in modules for recipe in module.RECIPES}


def get_recipe(name: str) -> Recipe:
    if name not in all_recipes():
        raise InputError(f"unknown recipe {name!r}; choose from {', '.join(sorted(all_recipes()))}")
    return all_recipes()[name]
