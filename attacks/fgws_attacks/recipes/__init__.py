"""A paper is a short recipe over shared parts. Every module here lists its own in `RECIPES`."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from fgws_detect.errors import InputError
from fgws_detect.models import Model

from ..engine import Search
from ..resources import Resource
from ..settings import Settings


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str
    build: Callable[[Model, Settings], Search]
    """Loads what the search needs, once for all examples."""
    max_edits: float | None = None
    languages: tuple[str, ...] = ()
    """Empty if any language will do."""
    needs: tuple[Resource, ...] = ()
    family: str = "words"
    """One of "words", "typos", "padding", "disguise", "smuggling" and "marking"."""
    needs_scores: bool = True
    """False if the search works with a model that gives only labels."""
    query_free: bool = False
    """Whether it makes one try a row. It then rewrites the whole text, whatever the model's window."""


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
