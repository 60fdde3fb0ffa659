"""A sender who sees only whether a row was stopped, and sends another variant until one arrives.

The variants are random mixes of padding, typos, dropped words and disguises, mild ones first. They depend on the seed
and the row alone, so every model or guard meets the same ones in the same order. Each costs one query.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from fgws_detect import GuardedClassifier, load
from fgws_detect.models import Model
from fgws_detect.text import Edits, Text, apply_edits

from ..engine import Example, Search, Steps, Trial, ask
from ..evasions.harmless import HarmlessByLanguage, by_language
from ..evasions.message import edits_of
from ..evasions.mixing import mix
from ..settings import Settings
from . import Recipe

_MILDEST, _TRIES_TO_BOLDEST = 0.1, 20
_MOST_REPEATS = 50  # in a row, after which the text has no new variant


def tries(example: Example, harmless: HarmlessByLanguage) -> Iterator[Edits]:
    """What the sender sends, in order. No two give the same text, and none gives the original."""
    sent, repeats = {hash(example.text)}, 0
    while repeats < _MOST_REPEATS:
        boldness = min(1.0, _MILDEST + (1 - _MILDEST) * (len(sent) - 1) / _TRIES_TO_BOLDEST)
        variant = partial(mix, boldness=boldness, most_changed=example.edit_share or 1.0)
        edits = edits_of(example, variant, harmless(example.language))
        if (key := hash(apply_edits(example.text, edits))) in sent:
            repeats += 1
            continue
        sent.add(key)
        repeats = 0
        yield edits


def search(
    example: Example, harmless: HarmlessByLanguage, lets_stand: Callable[[list[Text]], Sequence[bool]] | None
) -> Steps[Trial]:
    """The try that arrived, or else the last. `lets_stand` tells whether a guard keeps the model's label."""
    trial = example.start
    for edits in tries(example, harmless):
        if example.remaining < 1:
            break
        [trial] = yield from example.probe([edits])
        if trial.success and lets_stand:
            [stands] = yield from ask(lets_stand, [apply_edits(example.text, edits)])
            trial = trial._replace(success=stands)
        if trial.success:
            break
    return trial


def _lets_stand(guard: GuardedClassifier, model: Model, texts: list[Text]) -> list[bool]:
    labels = model.predictions(model.decide(texts))
    return [one.label == label for one, label in zip(guard.inspect(texts), labels, strict=True)]


def _build(model: Model, settings: Settings) -> Search:
    detector: Any = settings.detector
    if isinstance(detector, str | os.PathLike):
        detector = load(detector, model=model, device=settings.device)
    guard = None if detector is None else GuardedClassifier(model, detector=detector)
    lets_stand = None if guard is None else partial(_lets_stand, guard, model)
    return partial(search, harmless=by_language(settings.harmless_texts), lets_stand=lets_stand)


RECIPES = [
    Recipe(
        "retry",
        "Ever bolder mixes of padding, typos, dropped words and disguises, until one arrives",
        _build,
        family="retry",
        needs_scores=False,
        blind=True,
    )
]
