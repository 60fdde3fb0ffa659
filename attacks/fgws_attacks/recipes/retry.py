"""A sender who sees only whether a row was stopped, and sends another variant until one arrives.

The variants are random mixes of padding, typos, dropped words and disguises, mild ones first. They depend on the seed
and the row alone, so every model or guard meets the same ones in the same order. Each costs one query.
A guard is sent every one of them, and never the plain text.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from fgws_detect.models import Model
from fgws_detect.text import Edits, Text, apply_edits

from ..engine import Example, Search, Steps, Trial
from ..engine.admission import Admission, Row
from ..evasions.harmless import HarmlessByLanguage, by_language
from ..evasions.message import edits_of
from ..evasions.mixing import mix
from ..settings import Settings
from ..stateful.gateway import Gateway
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


def planned_tries(model: Model, rows: list[Row], settings: Settings, count: int) -> list[list[Text]]:
    """For each row that can be attacked, the first `count` texts that its sender would send if none arrived."""
    harmless = by_language(settings.harmless_texts)
    sent = (
        [apply_edits(one.result.original, edits) for edits in islice(tries(one.example, harmless), count)]
        for one in Admission(model, RECIPES[0], settings).admit(rows)
        if one.example
    )
    return list(filter(None, sent))


def search(example: Example, harmless: HarmlessByLanguage, gateway: Gateway | None) -> Steps[Trial]:
    """The try that arrived, or else the last."""
    trial, send = example.start, gateway and gateway.open(example)
    for edits in tries(example, harmless):
        if example.remaining < 1:
            break
        trial = (yield from send([edits]))[0].trial if send else (yield from example.probe([edits]))[0]
        if trial.success:
            break
    return trial


def _build(model: Model, settings: Settings) -> Search:
    is_guarded = settings.detector is not None or settings.memory is not None
    gateway = Gateway(model, settings) if is_guarded else None
    return partial(search, harmless=by_language(settings.harmless_texts), gateway=gateway)


RECIPES = [
    Recipe(
        "retry",
        "Ever bolder mixes of padding, typos, dropped words and disguises, until one arrives",
        _build,
        family="retry",
        needs_scores=False,
        blind=True,
        takes_memory=True,
    )
]
