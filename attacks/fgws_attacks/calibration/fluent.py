"""Substitutes that read well, for a detector to learn from: embedding neighbours, and a masked LM's proposals.

Both come from DistilRoBERTa, which `textfooler` and `bert-attack` do not use, so that those stay fair tests.
"""

from functools import lru_cache, partial

from fgws_detect.caching import bounded_cache
from fgws_detect.lexicons.neighbors import VectorNeighbors, token_neighbors
from fgws_detect.models import Model
from fgws_detect.text import Word, fields

from .. import resources
from ..engine import Example, Search, Steps, Trial, ask
from ..models.masked_lm import MaskedLM
from ..recipes import Recipe
from ..searches.greedy import greedy
from ..searches.ranking import importance
from ..settings import Settings
from ..transformations.neighbors import conforming
from ..transformations.swaps import swaps

MASKED_LM = "distilbert/distilroberta-base"

_PROPOSED, _KEPT = 40, 12
_LEAST_COSINE = 0.2
_MOST_WORDS = 60


def _search(example: Example, masked_lm: MaskedLM, space: VectorNeighbors, in_context: bool) -> Steps[Trial]:
    words = [word for word in example.content_words if example.language.part_of_speech(example.tags[word])]
    words = sorted(
        list((yield from importance(example, words)))[:_MOST_WORDS], key=lambda w: (w.field, w.start)
    )
    if in_context:
        sides = enumerate(fields(example.text))
        requests = [(side, [(w.start, w.end) for w in words if w.field == field]) for field, side in sides]
        proposals = [own for side in (yield from ask(masked_lm.alternatives, requests)) for own in side]
    else:
        proposals = [_nearest(space, word.text.lower()) for word in words]
    options = {
        word: swaps(example, word, conforming(example, word, _related(space, word, own), close=False))[:_KEPT]
        for word, own in zip(words, proposals, strict=True)
    }
    order = yield from importance(example, [word for word in words if options[word]])
    return (yield from greedy(example, map(options.__getitem__, order)))


@bounded_cache
def _nearest(space: VectorNeighbors, word: str) -> list[str]:
    return space.nearest([word], count=_PROPOSED)[word]


def _related(space: VectorNeighbors, word: Word, others: list[str]) -> list[str]:
    vectors = space.vectors([word.text.lower(), *map(str.lower, others)])
    cosines = vectors[1:] @ vectors[0]
    return [other for other, cosine in zip(others, cosines, strict=True) if cosine >= _LEAST_COSINE][
        :_PROPOSED
    ]


@lru_cache(maxsize=1)
def _space(masked_lm: MaskedLM) -> VectorNeighbors:
    return token_neighbors(masked_lm.network, masked_lm.tokenizer)


def _build(model: Model, settings: Settings, *, in_context: bool) -> Search:
    masked_lm = resources.load(MaskedLM, settings.masked_lm or MASKED_LM, settings)
    return partial(_search, masked_lm=masked_lm, space=_space(masked_lm), in_context=in_context)


RECIPES = {
    name: Recipe(name, summary, partial(_build, in_context=in_context), languages=("en",))
    for name, summary, in_context in (
        ("neighbors", "Neighbours among a masked language model's word vectors", False),
        ("masked-lm", "A masked language model's proposals", True),
    )
}
