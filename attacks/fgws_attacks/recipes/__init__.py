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
    """A named attack.

    Parameters
    ----------
    name : str
        What the results call it.
    summary : str
        One line for `fgws attack --list`.
    build : callable
        Takes the model and the `Settings`, loads what is needed once for all rows, and returns the search.
    max_edits : float, optional
        The share of a text's words that may change, unless the user gives another. By default, all.
    languages : tuple of str, optional
        The codes of the languages that it works in. By default, any.
    needs : tuple of Resource, optional
        The models and data that it loads.
    family : {"words", "typos", "padding", "disguise", "smuggling", "marking"}, default="words"
        The kind of evasion, by which the benchmark groups its results.
    needs_scores : bool, default=True
        False if the search works with a model that gives only labels.
    query_free : bool, default=False
        Whether it makes one try a row. It then gets the whole text, whatever the model's window.

    Examples
    --------
    >>> from fgws_attacks import attack
    >>> from fgws_detect.text import Edit
    >>> def search(example):
    ...     [trial] = yield from example.evaluate([(Edit(0, len(example.text), example.text.upper()),)])
    ...     return trial
    >>> shout = Recipe("shout", "All in capitals", lambda model, settings: search)
    >>> attack(lambda texts: [0.9 if "good" in t else 0.1 for t in texts], ["good"], recipe=shout)[0].text
    'GOOD'
    """

    name: str
    summary: str
    build: Callable[[Model, Settings], Search]
    max_edits: float | None = None
    languages: tuple[str, ...] = ()
    needs: tuple[Resource, ...] = ()
    family: str = "words"
    needs_scores: bool = True
    query_free: bool = False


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
