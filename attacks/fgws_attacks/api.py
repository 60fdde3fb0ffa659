"""The way in from Python."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.models import Model, as_model
from fgws_detect.text import as_rows

from .engine import AttackResult
from .engine.campaign import Campaign, Row
from .recipes import Recipe, get_recipe
from .settings import Settings


def attack(
    model: Any, texts: Any, labels: Any = None, recipe: str | Recipe = "pwws", seed: int = 0, **options: Any
) -> list[AttackResult]:
    """Try to make `model` mislabel each text, and return one result a row.

    Without `labels`, the model's own prediction is the one attacked. `options` are the fields of
    `fgws_attacks.settings.Settings`, among them `target`, `budget`, `min_confidence` and `language`.
    """
    settings = Settings(seed=seed, **options)
    rows = as_rows(texts)
    labels = [None] * len(rows) if labels is None else as_rows(labels)
    if len(labels) != len(rows):
        raise InputError(f"there are {len(rows)} texts but {len(labels)} labels")
    victim = as_model(model, device=settings.device, precision=settings.precision)
    return list(attack_rows(victim, zip(range(len(rows)), rows, labels, strict=True), recipe, settings))


def attack_rows(
    model: Model, rows: Iterable[Row], recipe: str | Recipe, settings: Settings, *, check_labels: bool = True
) -> Iterator[AttackResult]:
    """The streaming form of `attack`. A row's randomness depends on the seed and its number alone."""
    chosen = get_recipe(recipe) if isinstance(recipe, str) else recipe
    if settings.language not in (chosen.languages or [settings.language]):
        raise InputError(f"the recipe {chosen.name} is for the language {' or '.join(chosen.languages)} only")
    if settings.max_edits is None:
        settings = replace(settings, max_edits=chosen.max_edits)
    campaign = Campaign(model, chosen.build(model, settings), chosen.name, settings, whole=chosen.query_free)
    return campaign.results(rows, check_labels=check_labels)
