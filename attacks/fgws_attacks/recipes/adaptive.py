"""An attacker who can query the detector too. It succeeds only if the model is fooled and the row is not flagged.

A beam search over synonyms and typos, in order of word importance, closes in from two sides: on variants that are
not flagged yet, and on those that already fool the model. Against a filter it then adds as little harmless text as
will do, and at last tries every padding, disguise and marking. Each verdict counts as one query.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from fgws_detect import load
from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.models import Model
from fgws_detect.text import Edit, Edits, Text, Word, apply_edits, overlap

from ..engine import Example, Search, Steps, Trial, ask
from ..engine.task import TASKS
from ..evasions import FAMILIES, Harmless
from ..evasions.message import edits_of
from ..searches.greedy import Candidates
from ..searches.ranking import importance
from ..settings import Settings
from ..transformations.synonyms import Synonyms
from ..transformations.typos import typos
from . import Recipe

Verdicts = Callable[[list[Text]], Sequence[float]]

_PASSES = 3
_KEPT = 2  # of each of the beam's three kinds
_JUDGED = 16  # of a word's variants
_GOOD_WORDS = 100
_AMOUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
_RESERVE = 400  # queries, for what follows the beam search


class _Judged(NamedTuple):
    trial: Trial
    alarm: float
    """The detector's decision function: above 0 is flagged."""

    @property
    def passes(self) -> bool:
        return self.trial.success and self.alarm <= 0


def search(example: Example, synonyms: Candidates, verdicts: Verdicts, harmless: Harmless) -> Steps[Trial]:
    # Only probes, so that a variant that fools the model and is flagged can never come out as the result.
    may_pad = example.task not in (TASKS["sentiment"], TASKS["topic"])
    reserve = min(_RESERVE, example.budget // 2) if may_pad else 0
    found = yield from _beam_search(example, synonyms, verdicts, reserve)
    best = found[0].trial
    if may_pad and not found[0].passes:
        variants = yield from _padded(example, best.edits, harmless)
        variants += [
            edits_of(example, variant, harmless)
            for family in ("padding", "disguise", "marking")
            for variant in FAMILIES[family].values()
        ]
        successes = [trial for trial in (yield from _probe(example, variants)) if trial.success]
        found = yield from _judge(example, successes, verdicts)
    return next((own.trial for own in found if own.passes), best._replace(success=False))


def _beam_search(
    example: Example, synonyms: Candidates, verdicts: Verdicts, reserve: int
) -> Steps[list[_Judged]]:
    """The first of the beam is the success, if there is one."""
    beam = [_Judged(example.start, 0.0)]
    words = yield from importance(example, example.content_words)
    seen: set[Edits] = set()
    for _ in range(_PASSES):
        before = [own.trial.edits for own in beam]
        for word in words:
            if example.remaining <= reserve:
                return beam
            edits = [*synonyms(example, word), *typos(example, word)]
            variants = [
                v for own in beam for v in _changed_at(example, own.trial, word, edits) if v not in seen
            ]
            seen.update(variants)
            trials = _promising((yield from _probe(example, list(dict.fromkeys(variants)))))
            judged = yield from _judge(example, trials, verdicts)
            if passed := [own for own in judged if own.passes]:
                return passed
            beam = _best([*beam, *judged])
        if before == [own.trial.edits for own in beam]:
            break
    return beam


def _changed_at(example: Example, trial: Trial, word: Word, edits: list[Edit]) -> Iterator[Edits]:
    """With the word as it was, and with each of its edits."""
    others = tuple(made for made in trial.edits if not overlap(made, Edit(*word)))
    if others and others != trial.edits:
        yield others
    if len(others) < example.max_edits:
        yield from (
            tuple(sorted((*others, e))) for e in edits if not any(overlap(e, made) for made in others)
        )


def _promising(trials: list[Trial]) -> list[Trial]:
    """The successes with the fewest edits, and the failures that hurt the model most."""
    successes = sorted((t for t in trials if t.success), key=lambda t: (len(t.edits), -t.score))
    failures = sorted((t for t in trials if not t.success), key=lambda t: -t.score)
    return successes[:_JUDGED] + failures[:_JUDGED]


def _best(judged: list[_Judged]) -> list[_Judged]:
    unflagged = sorted((own for own in judged if own.alarm <= 0), key=lambda own: -own.trial.score)
    fooling = sorted((own for own in judged if own.trial.success), key=lambda own: own.alarm)
    between = sorted(judged, key=lambda own: 2 * own.alarm - own.trial.score)
    return list(
        {own.trial.edits: own for kind in (unflagged, fooling, between) for own in kind[:_KEPT]}.values()
    )


def _padded(example: Example, made: Edits, harmless: Harmless) -> Steps[list[Edits]]:
    """Growing amounts of the words that help most, at the end or between the words, with and without `made`."""
    last = example.words[-1]
    end, good = len(example.side(last)), harmless.good_words[: min(_GOOD_WORDS, example.remaining // 3)]
    trials = yield from example.probe([(Edit(end, end, f" {word}", last.field),) for word in good])
    best = [word for _, word in sorted(zip((-trial.score for trial in trials), good, strict=True))]
    variants: list[Edits] = []
    for amount in _AMOUNTS if best else ():
        step = min(amount, len(example.words))
        places = example.random.sample(example.words, step)
        spread = [
            Edit(w.end, w.end, " " + " ".join(best[:amount][i::step]), w.field) for i, w in enumerate(places)
        ]
        for padding in ([Edit(end, end, " " + " ".join(best[:amount]), last.field)], spread):
            variants += [(*base, *padding) for base in ((), made) if not _collide(base, padding)]
    return variants


def _collide(made: Edits, padding: list[Edit]) -> bool:
    return any(overlap(one, other) for one in made for other in padding)


def _probe(example: Example, variants: list[Edits]) -> Steps[list[Trial]]:
    """Half of what is left stays for the verdicts."""
    return (yield from example.probe(list(filter(None, variants))[: example.remaining // 2]))


def _judge(example: Example, trials: list[Trial], verdicts: Verdicts) -> Steps[list[_Judged]]:
    trials = trials[: example.remaining]
    alarms = yield from ask(verdicts, [apply_edits(example.text, trial.edits) for trial in trials], cost=1)
    return list(map(_Judged, trials, alarms))


def _build(model: Model, settings: Settings) -> Search:
    detector = settings.detector
    if detector is None:
        raise InputError("the adaptive recipe needs the detector to get past: give --detector or detector=")
    if isinstance(detector, str | os.PathLike):
        detector = load(detector, model=model, device=settings.device)
    return partial(
        search,
        synonyms=Synonyms.from_settings(settings, optional=True),
        verdicts=detector.decision_function,
        harmless=Harmless(settings.harmless_texts, get_language(settings.language)),
    )


RECIPES = [
    Recipe("adaptive", "Synonyms, typos, padding and disguises that get past a given detector", _build, 0.25)
]
