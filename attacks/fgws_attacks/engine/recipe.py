"""A named attack, and what it asks of the model and the language."""

from collections.abc import Callable
from dataclasses import dataclass

from fgws_detect.models import Model

from ..resources import Resource
from ..settings import Settings
from .example import Search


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
    family : {"words", "typos", "padding", "disguise", "smuggling", "marking", "markup", "retry"}, default="words"
        The kind of evasion, by which the benchmark groups its results.
    needs_scores : bool, default=True
        False if the search works with a model that gives only labels.
    query_free : bool, default=False
        Whether it makes one try a row. Such a recipe is blind.
    blind : bool, default=False
        Whether it knows nothing of the model. It then gets the whole text, whatever the model's window, and the
        model is not asked what it is for.
    takes_memory : bool, default=False
        Whether it can face a guard with a memory. Any other recipe refuses the setting `memory`.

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
    blind: bool = False
    takes_memory: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "blind", self.blind or self.query_free)
