"""Probability-weighted word saliency (Ren, Deng, He and Che, ACL 2019).

Departures: saliency and effect are in log-odds; an edit that does not help is left out; stop words are kept;
synonyms are inflected. To save queries, the search runs first on the most salient words and their commonest
synonyms, and on more of both only while it fails. When the budget cannot cover every word, it goes to the most
salient ones.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain, count, islice

from fgws_detect.models import Model
from fgws_detect.text import Edit, Word

from ..engine import Example, Search, Steps, Trial
from ..engine.run import best_of
from ..searches.greedy import Candidates, greedy
from ..searches.options import Options, best_of_each, options_of
from ..searches.ranking import importance
from ..settings import Settings
from ..transformations.entities import NameSwaps
from ..transformations.synonyms import Synonyms
from . import Recipe

_STAGES = ((2, 4), (4, 8), (8, 16))
"""So many of the most salient words, with so many synonyms each. After these, the words double with all of theirs."""


def search(example: Example, candidates: Candidates, names: NameSwaps | None = None) -> Steps[Trial]:
    options = options_of(example, candidates)
    if names:
        options = yield from names.added_to(example, options)
    saliency = yield from importance(example, list(options))
    words = _affordable(list(saliency), options, example.remaining)
    best = example.start
    for stage in _stages({word: options[word] for word in words}):
        best = best_of([best, (yield from _in_order(example, stage, saliency))])
        if best.success:
            break
    return best


def _stages(options: Options) -> Iterator[Options]:
    """Each holds the one before it, whose queries are cached, and the last is all of `options`."""
    for size, most in chain(_STAGES, ((16 << doubling, None) for doubling in count())):
        yield (stage := {word: edits[:most] for word, edits in islice(options.items(), size)})
        if stage == options:
            return


def _in_order(example: Example, options: Options, saliency: dict[Word, float]) -> Steps[Trial]:
    best = yield from best_of_each(example, options)
    # The softmax's denominator is the same for every word, so it cannot change the order.
    priority = {
        word: saliency[word] + math.log(effect)
        for word in options
        if (effect := best[word].score - example.start.score) > 0
    }
    order = sorted(priority, key=lambda word: -priority[word])
    return (yield from greedy(example, (list(best[word].edits) for word in order)))


def _affordable(words: list[Word], options: dict[Word, list[Edit]], queries: int) -> list[Word]:
    """As many of the first words as can be tried and then applied; always one, so that a tiny budget is spent."""
    for affordable, word in enumerate(words):
        queries -= len(options[word]) + 1
        if queries < 0:
            return words[: max(1, affordable)]
    return words


def _build(model: Model, settings: Settings) -> Search:
    return partial(
        search, candidates=Synonyms.from_settings(settings), names=NameSwaps.from_settings(model, settings)
    )


RECIPES = [Recipe("pwws", "Synonyms, in order of saliency times effect", _build)]
