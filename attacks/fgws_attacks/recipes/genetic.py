"""The genetic attack (Alzantot, Sharma, Elgohary, Ho, Srivastava and Chang, EMNLP 2018).

Departures: fitness is in log-odds; neighbours pass the guards of `constraints.meaning`; the language model is GPT-2's
kind and judges each neighbour once, in the original's 15-word window; a child over the edit cap loses edits at
random.
A success is pruned of the edits that it does not need.
"""

import math
from functools import partial

from fgws_detect.models import Model
from fgws_detect.models.transformers.causal_lm import CausalLM
from fgws_detect.text import Edit

from .. import resources
from ..constraints.similarity import WINDOW, window
from ..engine import Example, Search, Steps, Trial, ask
from ..engine.run import best_of
from ..searches.greedy import pruned
from ..searches.options import Options, most_important
from ..searches.population import Space, first_success
from ..settings import Settings
from ..transformations.neighbors import NeighborSwaps
from . import Recipe

_POPULATION = 60
_GENERATIONS = 20
_TEMPERATURE = 0.3
_NEIGHBORS = 8
_FLUENT = 4


def search(example: Example, neighbors: NeighborSwaps, language_model: CausalLM) -> Steps[Trial]:
    words = yield from most_important(example, example.content_words, _POPULATION)
    options = yield from neighbors.of(example, words)
    fluent = yield from _most_fluent(example, options, language_model)
    return (yield from evolve(Space(example, fluent, weights=list(map(len, options.values())))))


def evolve(space: Space) -> Steps[Trial]:
    population = yield from space.mutate([space.example.start] * _POPULATION)
    for _ in range(_GENERATIONS):
        if first_success(population):
            break
        children = yield from space.evaluate(_offspring(population, space))
        if not first_success(children):
            children = yield from space.mutate(children)
        population = [best_of(population), *children]
    return first_success(population) or best_of(population)


def _offspring(population: list[Trial], space: Space) -> list[list[Edit | None]]:
    random, top = space.example.random, max(trial.score for trial in population)
    weights = [math.exp((trial.score - top) / _TEMPERATURE) for trial in population]
    genes = list(map(space.genes, population))
    couples = (random.choices(genes, weights, k=2) for _ in range(_POPULATION - 1))
    return [list(map(random.choice, zip(*couple, strict=True))) for couple in couples]


def _most_fluent(example: Example, options: Options, language_model: CausalLM) -> Steps[Options]:
    contested = [(word, edit) for word, edits in options.items() if len(edits) > _FLUENT for edit in edits]
    passages = []
    for word, edit in contested:
        (start, end), side = window(example, Edit(*word), WINDOW), example.side(word)
        passages.append(side[start : edit.start] + edit.replacement + side[edit.end : end])
    likelihoods = yield from ask(language_model.likelihoods, passages)
    surprise = {edit: -found.log_prob for (_, edit), found in zip(contested, likelihoods, strict=True)}
    return {
        word: sorted(edits, key=lambda e: surprise.get(e, 0))[:_FLUENT] for word, edits in options.items()
    }


def _build(model: Model, settings: Settings) -> Search:
    neighbors = NeighborSwaps.from_settings(settings, count=_NEIGHBORS)
    return pruned(partial(search, neighbors=neighbors, language_model=resources.causal_lm(settings)))


RECIPES = [
    Recipe(
        "genetic",
        "A population search over fluent embedding neighbours",
        _build,
        0.2,
        ("en",),
        (resources.ENCODER, resources.CAUSAL_LM),
    )
]
