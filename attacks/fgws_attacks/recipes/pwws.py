"""Probability-weighted word saliency (Ren, Deng, He and Che, ACL 2019).

Departures: saliency and effect are in log-odds; an edit that does not help is left out; stop words are kept;
synonyms are inflected. When the budget cannot cover every word,
it goes to the most salient ones.
"""

import math
from functools import partial

from fgws_detect.models import Model
from fgws_detect.text import Edit, Word

from ..engine import Example, Search, Steps, Trial
from ..searches.greedy import Candidates, greedy
from ..searches.options import best_of_each, options_of
from ..searches.ranking import importance
from ..settings import Settings
from ..transformations.entities import NameSwaps
from ..transformations.synonyms import Synonyms
from . import Recipe


def search(example: Example, candidates: Candidates, names: NameSwaps | None = None) -> Steps[Trial]:
    options = options_of(example, candidates)
    if names:
        options = yield from names.added_to(example, options)
    saliency = yield from importance(example, list(options))
    words = _affordable(list(saliency), options, example.remaining)
    best = yield from best_of_each(example, {word: options[word] for word in words})
    # The softmax's denominator is the same for every word, so it cannot change the order.
    priority = {
        word: saliency[word] + math.log(effect)
        for word in words
        if (effect := best[word].score - example.start.score) > 0
    }
    order = sorted(priority, key=lambda word: -priority[word])
    return (yield from greedy(example, (list(best[word].edits) for word in order)))


def _affordable(words: list[Word], options: dict[Word, list[Edit]], queries: int) -> list[Word]:
    """As many of the first words as can be tried and then applied; always one, so that a tiny budget is spent."""
    for count, word in enumerate(words):
        queries -= len(options[word]) + 1
        if queries < 0:
            return words[: max(1, count)]
    return words


def _build(model: Model, settings: Settings) -> Search:
    return partial(
        search, candidates=Synonyms.from_settings(settings), names=NameSwaps.from_settings(model, settings)
    )


RECIPES = [Recipe("pwws", "Synonyms, in order of saliency times effect", _build)]
