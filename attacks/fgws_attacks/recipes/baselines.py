"""The two simple attacks of the FGWS paper (Mozes, Stenetorp, Kleinberg and Griffin, EACL 2021).

Both visit words in random order. Departures: synonyms are inflected.
"""

from functools import partial

from fgws_detect.models import Model

from ..engine import Example, Search, Steps, Trial
from ..searches.greedy import Candidates, greedy
from ..settings import Settings
from ..transformations.synonyms import Synonyms
from . import Recipe


def search(example: Example, candidates: Candidates, *, prioritized: bool) -> Steps[Trial]:
    words = example.random.sample(example.content_words, len(example.content_words))
    options = filter(None, (candidates(example, word) for word in words))
    choices = (edits if prioritized else [example.random.choice(edits)] for edits in options)
    return (yield from greedy(example, choices, must_improve=prioritized))


def _build(model: Model, settings: Settings, *, prioritized: bool) -> Search:
    return partial(search, candidates=Synonyms.from_settings(settings), prioritized=prioritized)


RECIPES = [
    Recipe(
        "random",
        "Random words, random synonyms",
        partial(_build, prioritized=False),
        0.25,
        needs_scores=False,
    ),
    Recipe(
        "prioritized", "Random words, the synonym that hurts most", partial(_build, prioritized=True), 0.25
    ),
]
