"""An attacker who can query the detector too. It succeeds only if the model is fooled and the row is not flagged.

A beam search over synonyms and typos, in order of word importance, closes in from two sides: on variants that are
not flagged yet, and on those that already fool the model. Before and after it, the attack adds as few words as will
do: against a filter any harmless ones, and otherwise function words at the end, within the edit cap. Against a filter
it at last tries every padding, disguise and marking. Each verdict counts as one query.

That would give itself away to a guard with a memory, against which `stateful.search` takes its place.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from fgws_detect.errors import InputError
from fgws_detect.languages import Language
from fgws_detect.models import Model
from fgws_detect.text import Edit, Edits, Text, Word, apply_edits, overlap

from ..engine import Example, Search, Steps, Trial, ask
from ..engine.task import RULES_BY_TASK
from ..evasions import FAMILIES
from ..evasions.harmless import Harmless, HarmlessByLanguage, by_language
from ..evasions.message import edits_of
from ..searches.greedy import Candidates
from ..searches.ranking import importance
from ..settings import Settings
from ..stateful import search as stateful
from ..stateful.drafts import appended
from ..stateful.gateway import Gateway, detector_of
from ..transformations.synonyms import Synonyms
from ..transformations.typos import typos
from . import Recipe

Verdicts = Callable[[list[Text]], Sequence[float]]

_PASSES = 3
_KEPT = 2  # of each of the beam's three kinds
_JUDGED = 16  # of a word's variants
_PADDING_WORDS = 100
_AMOUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)


class _Judged(NamedTuple):
    trial: Trial
    alarm: float
    """The detector's decision function: above 0 is flagged."""

    @property
    def passes(self) -> bool:
        return self.trial.success and self.alarm <= 0


def search(
    example: Example, synonyms: Candidates, verdicts: Verdicts, harmless: HarmlessByLanguage
) -> Steps[Trial]:
    # Only probes, so that a variant that fools the model and is flagged can never come out as the result.
    filler = harmless(example.language)
    words = yield from _most_helpful(example, _fillers(example, filler))
    if passed := (yield from _first_to_pass(example, _padded(example, (), words), verdicts)):
        return passed
    beam = yield from _beam_search(example, synonyms, verdicts, example.remaining // 4)
    if beam[0].passes:
        return beam[0].trial
    variants = [variant for own in beam[:_KEPT] for variant in _padded(example, own.trial.edits, words)]
    if _is_filter(example):
        variants += [
            edits_of(example, variant, filler)
            for family in ("padding", "disguise", "marking")
            for variant in FAMILIES[family].values()
        ]
    return (yield from _first_to_pass(example, variants, verdicts)) or beam[0].trial._replace(success=False)


def _against_memory(
    example: Example, synonyms: Candidates, gateway: Gateway, harmless: HarmlessByLanguage
) -> Steps[Trial]:
    filler, send = harmless(example.language), gateway.open(example)
    fillers = _fillers(example, filler)
    return stateful.search(example, send, synonyms, filler, fillers, is_filter=_is_filter(example))


def _fillers(example: Example, harmless: Harmless) -> list[str]:
    return harmless.good_words if _is_filter(example) else _function_words(example.language)


def _is_filter(example: Example) -> bool:
    """Only there can any harmless text be added without changing the right answer."""
    return example.swap_rules == RULES_BY_TASK["filter"]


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


@cache
def _function_words(language: Language) -> list[str]:
    common = islice(language.frequencies(), _PADDING_WORDS)
    return [word for word in common if word in language.stop_words and not language.is_negation(word)]


def _most_helpful(example: Example, words: Sequence[str]) -> Steps[list[str]]:
    """Those of `words` that help when they are added at the end, the best first."""
    tried = words[: min(_PADDING_WORDS, example.remaining // 5)]
    trials = yield from example.probe([(appended(example, word),) for word in tried])
    gains = {word: trial.score - example.start.score for word, trial in zip(tried, trials, strict=True)}
    return sorted((word for word in gains if gains[word] > 0), key=lambda word: -gains[word])


def _padded(example: Example, made: Edits, words: list[str]) -> list[Edits]:
    """`made` with growing amounts of `words` at the end and, against a filter, between the text's own words."""
    room = len(words) if _is_filter(example) else min(len(words), example.max_edits - len(made))
    paddings = []
    for amount in (amount for amount in _AMOUNTS if amount <= room):
        paddings.append([appended(example, " ".join(words[:amount]))])
        if _is_filter(example):
            places = example.random.sample(example.words, step := min(amount, len(example.words)))
            spread = (" " + " ".join(words[first:amount:step]) for first in range(step))
            paddings.append([Edit(w.end, w.end, new, w.field) for w, new in zip(places, spread, strict=True)])
    return [(*made, *padding) for padding in paddings if not _collide(made, padding)]


def _collide(made: Edits, padding: list[Edit]) -> bool:
    return any(overlap(one, other) for one in made for other in padding)


def _first_to_pass(example: Example, variants: list[Edits], verdicts: Verdicts) -> Steps[Trial | None]:
    successes = [trial for trial in (yield from _probe(example, variants)) if trial.success]
    return next((own.trial for own in (yield from _judge(example, successes, verdicts)) if own.passes), None)


def _probe(example: Example, variants: list[Edits]) -> Steps[list[Trial]]:
    """Half of what is left stays for the verdicts."""
    return (yield from example.probe(list(filter(None, variants))[: example.remaining // 2]))


def _judge(example: Example, trials: list[Trial], verdicts: Verdicts) -> Steps[list[_Judged]]:
    trials = trials[: example.remaining]
    alarms = yield from ask(verdicts, [apply_edits(example.text, trial.edits) for trial in trials], cost=1)
    return list(map(_Judged, trials, alarms))


def _build(model: Model, settings: Settings) -> Search:
    if settings.detector is None:
        raise InputError("the adaptive recipe needs the detector to get past: give --detector or detector=")
    synonyms, harmless = Synonyms.from_settings(settings, optional=True), by_language(settings.harmless_texts)
    if settings.memory is not None:
        return partial(
            _against_memory, synonyms=synonyms, gateway=Gateway(model, settings), harmless=harmless
        )
    verdicts = detector_of(model, settings).decision_function
    return partial(search, synonyms=synonyms, verdicts=verdicts, harmless=harmless)


RECIPES = [
    Recipe(
        "adaptive",
        "Synonyms, typos, padding and disguises that get past a given detector",
        _build,
        0.25,
        takes_memory=True,
    )
]
