"""The families of evasions: one try for each row, made without asking the model anything."""

from collections.abc import Sequence
from functools import partial

from fgws_detect.languages import get_language
from fgws_detect.models import Model

from ..engine import Example, Search, Steps, Trial
from ..evasions import FAMILIES, Harmless, Message, Variant
from ..evasions.harmless import HarmlessByLanguage, by_language
from ..evasions.message import edits_of
from ..settings import Settings
from . import Recipe

_SUMMARIES = {
    "padding": "Harmless text around the payload",
    "disguise": "Every word disguised",
    "smuggling": "The payload in invisible characters",
    "marking": "Typos marked as hashtags, mentions, addresses or names",
    "markup": "Padding that CSS, code or JSON puts out of sight",
}
_WIDEST_WINDOW = 200_000


def search(
    example: Example, variants: Sequence[Variant], harmless: HarmlessByLanguage, window: int
) -> Steps[Trial]:
    """Try the first variant, in random order, that applies to the text."""
    for variant in example.random.sample(variants, len(variants)):
        if edits := edits_of(example, variant, harmless(example.language), window):
            return (yield from example.evaluate([edits]))[0]
    return example.start


def _window(model: Model, harmless: Harmless) -> int:
    """How many characters of harmless text fill the model's window, where that is more than is usual."""
    text = " ".join(harmless.messages)[:_WIDEST_WINDOW]
    text *= _WIDEST_WINDOW // len(text)
    [visible] = model.visible(text)
    return Message.window if visible == len(text) else max(Message.window, visible * 5 // 4)


def _build(model: Model, settings: Settings, *, family: str, variants: Sequence[Variant]) -> Search:
    harmless = by_language(settings.harmless_texts)
    window = _window(model, harmless(get_language("en"))) if family == "padding" else Message.window
    return partial(search, variants=variants, harmless=harmless, window=window)


def _recipe(name: str, summary: str, family: str, variants: Sequence[Variant]) -> Recipe:
    build = partial(_build, family=family, variants=variants)
    return Recipe(name, summary, build, family=family, needs_scores=False, query_free=True)


RECIPES = [
    *(
        _recipe(family, f"{_SUMMARIES[family]}, in any of {len(variants)} ways", family, [*variants.values()])
        for family, variants in FAMILIES.items()
    ),
    *(
        _recipe(f"{family}-{name}", (variant.__doc__ or name).removesuffix("."), family, [variant])
        for family, variants in FAMILIES.items()
        for name, variant in variants.items()
    ),
]
