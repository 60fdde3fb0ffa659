"""TextFooler (Jin, Jin, Zhou and Szolovits, AAAI 2020): embedding neighbours, in order of word importance.

Departures: importance is in log-odds; neighbours come from a sentence encoder unless others are given, pass the
guards of `constraints.meaning`, and are inflected. Similarity is that encoder's, with a bound set for it.
A success is pruned of the edits that it does not need.
"""

from functools import partial

from fgws_detect.models import Model
from fgws_detect.text import overlap

from .. import resources
from ..constraints.similarity import WINDOW, Similarity
from ..engine import Example, Search, Steps, Trial
from ..searches.greedy import first_or_best, pruned
from ..searches.ranking import importance
from ..settings import Settings
from ..transformations.neighbors import NeighborSwaps
from . import Recipe


def search(example: Example, neighbors: NeighborSwaps, similarity: Similarity) -> Steps[Trial]:
    current = example.start
    for word in (yield from importance(example, example.content_words, cover="")):
        swaps = (yield from neighbors.of(example, [word])).get(word, [])
        free = [edit for edit in swaps if not any(overlap(edit, made) for made in current.edits)]
        cosines = yield from similarity.within(example, current.edits, free)
        closest_first = sorted(cosines, key=lambda edit: -cosines[edit])
        trials = yield from example.evaluate([(*current.edits, edit) for edit in closest_first])
        current = first_or_best(current, trials)
        if current.success or len(current.edits) >= example.max_edits:
            break
    return current


def _build(model: Model, settings: Settings) -> Search:
    attack = partial(
        search,
        neighbors=NeighborSwaps.from_settings(settings, count=50),
        similarity=Similarity.from_settings(settings, bound=0.75, radius=WINDOW),
    )
    return pruned(attack)


RECIPES = [
    Recipe(
        "textfooler",
        "Embedding neighbours that keep the tag and the sense",
        _build,
        languages=("en",),
        needs=(resources.ENCODER,),
    )
]
