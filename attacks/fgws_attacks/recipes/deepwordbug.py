"""DeepWordBug (Gao, Lanchantin, Soffa and Qi, 2018): one typo a word, in order of word importance.

Departures: as in TextAttack, all four kinds of typo are tried on each word and the best is kept. Stop words
and negations are left alone. A model that gives only labels gets the search of `hard-label`.
"""

from functools import partial
from itertools import islice

from fgws_detect.models import Model

from ..engine import Example, Search, Steps, Trial
from ..searches.greedy import greedy
from ..searches.labels_only import search_by_labels
from ..searches.ranking import importance
from ..settings import Settings
from ..transformations.typos import typos
from . import Recipe

_MOST_EDITS = 30


def search(example: Example) -> Steps[Trial]:
    ranking = yield from importance(example, example.content_words)
    return (yield from greedy(example, (typos(example, word) for word in islice(ranking, _MOST_EDITS))))


def _build(model: Model, settings: Settings) -> Search:
    return search if model.has_scores else partial(search_by_labels, candidates=typos, most_edits=_MOST_EDITS)


RECIPES = [
    Recipe(
        "deepwordbug",
        "Typos, in order of word importance",
        _build,
        family="typos",
        needs_scores=False,
    )
]
