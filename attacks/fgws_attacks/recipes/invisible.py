"""Look-alike letters and zero-width characters, after Boucher, Shumailov, Anderson and Papernot (2022).

Departures: words are tried greedily in order of importance, where the paper runs differential evolution over
positions, and its reordering and deletion characters are not used. Negations are left alone.
A model that gives only labels gets the search of `hard-label`.
"""

from functools import partial

from fgws_detect.lexicons.lookalikes import ZERO_WIDTH
from fgws_detect.models import Model
from fgws_detect.text import Edit, Word

from ..engine import Example, Search, Steps, Trial
from ..searches.greedy import greedy
from ..searches.labels_only import search_by_labels
from ..searches.ranking import importance
from ..settings import Settings
from ..transformations.characters import graphemes, twins
from . import Recipe

_MOST_TWINS = 6
_MOST_GAPS = 2


def disguises(example: Example, word: Word) -> list[Edit]:
    """The word with one letter from another alphabet, or with a zero-width character inside.

    Many tokenisers drop the latter; the queries show whether this one does.
    """
    letters = graphemes(word.text)
    swaps = [(at, at + 1, twin) for at, letter in enumerate(letters) for twin in twins(letter)]
    gaps = [(at, at, hidden) for at in range(1, len(letters)) for hidden in ZERO_WIDTH]
    chosen = [
        *example.random.sample(swaps, min(len(swaps), _MOST_TWINS)),
        *example.random.sample(gaps, min(len(gaps), _MOST_GAPS)),
    ]
    return [
        Edit(word.start, word.end, "".join([*letters[:start], char, *letters[end:]]), word.field)
        for start, end, char in sorted(chosen)
    ]


def search(example: Example) -> Steps[Trial]:
    ranking = yield from importance(example, example.content_words)
    return (yield from greedy(example, (disguises(example, word) for word in ranking)))


def _build(model: Model, settings: Settings) -> Search:
    return search if model.has_scores else partial(search_by_labels, candidates=disguises)


RECIPES = [
    Recipe(
        "invisible",
        "Look-alike letters and zero-width characters",
        _build,
        family="typos",
        needs_scores=False,
    )
]
