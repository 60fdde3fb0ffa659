"""Particle swarm search over sememe substitutes (Zang et al., ACL 2020).

Departures: fitness is in log-odds; a particle that a move takes over the edit cap loses edits at random instead of
being searched in vain; a word has at most 12 substitutes. `pso-wordnet` is the same search over WordNet's
synonyms, which is not the paper's attack.
A success is pruned of the edits that it does not need.
"""

import math
from dataclasses import dataclass
from functools import partial
from random import Random

from fgws_detect.models import Model
from fgws_detect.text import Edit

from .. import resources
from ..engine import Example, Search, Steps, Trial
from ..engine.run import best_of
from ..searches.greedy import Candidates, pruned
from ..searches.options import affordable, options_of
from ..searches.population import Space, first_success
from ..settings import Settings
from ..transformations.synonyms import Synonyms
from . import Recipe

_PARTICLES = 60
_ITERATIONS = 20
_SPEED = 3.0
_LOW, _HIGH = 0.2, 0.8  # the range of both the inertia and the chances to move
_MUTATION_DECAY = 2

Genes = list[Edit | None]


@dataclass
class _Particle:
    trial: Trial
    best: Trial
    velocity: list[float]


def search(example: Example, candidates: Candidates) -> Steps[Trial]:
    options = yield from affordable(example, options_of(example, candidates), share=0.15)
    space, random = (
        Space(example, options, weights=[min(len(e), 10) for e in options.values()]),
        example.random,
    )
    trials = yield from space.mutate([example.start] * _PARTICLES)
    swarm = [_Particle(trial, trial, [random.uniform(-_SPEED, _SPEED)] * len(options)) for trial in trials]
    for iteration in range(_ITERATIONS):
        if first_success(trials):
            break
        leader = space.genes(best_of(particle.best for particle in swarm))
        trials = yield from space.evaluate([_move(p, leader, space, iteration / _ITERATIONS) for p in swarm])
        if not first_success(trials):
            trials = yield from _mutate_some(trials, space)
        for particle, trial in zip(swarm, trials, strict=True):
            particle.trial, particle.best = trial, best_of([particle.best, trial])
    return first_success(trials) or best_of(particle.best for particle in swarm)


def _move(particle: _Particle, leader: Genes, space: Space, progress: float) -> Genes:
    random = space.example.random
    genes, own_best = space.genes(particle.trial), space.genes(particle.best)
    falling, rising = _HIGH - (_HIGH - _LOW) * progress, _LOW + (_HIGH - _LOW) * progress
    particle.velocity = [
        falling * speed + (1 - falling) * (_pull(gene, own) + _pull(gene, led))
        for speed, gene, own, led in zip(particle.velocity, genes, own_best, leader, strict=True)
    ]
    for chance, towards in ((falling, own_best), (rising, leader)):
        if random.random() < chance:
            genes = _approach(genes, towards, particle.velocity, random)
    return genes


def _pull(gene: Edit | None, wanted: Edit | None) -> float:
    """The sign is that of the authors' code: the paper's would hold a particle still just where it differs."""
    return -_SPEED if gene == wanted else _SPEED


def _approach(genes: Genes, towards: Genes, velocity: list[float], random: Random) -> Genes:
    return [
        wanted if random.random() < 1 / (1 + math.exp(-speed)) else gene
        for gene, wanted, speed in zip(genes, towards, velocity, strict=True)
    ]


def _mutate_some(trials: list[Trial], space: Space) -> Steps[list[Trial]]:
    random, words = space.example.random, len(space.example.all_words)
    chosen = [i for i, t in enumerate(trials) if random.random() < 1 - _MUTATION_DECAY * len(t.edits) / words]
    mutants = dict(zip(chosen, (yield from space.mutate([trials[i] for i in chosen])), strict=True))
    return [mutants.get(i, trial) for i, trial in enumerate(trials)]


def _with_sememes(model: Model, settings: Settings) -> Search:
    return pruned(partial(search, candidates=Synonyms.of_sememes(settings)))


def _with_wordnet(model: Model, settings: Settings) -> Search:
    return pruned(partial(search, candidates=Synonyms.from_settings(settings)))


RECIPES = [
    Recipe(
        "pso",
        "A particle swarm over HowNet's sememe substitutes",
        _with_sememes,
        0.25,
        needs=(resources.HOWNET,),
    ),
    Recipe("pso-wordnet", "The same swarm over WordNet's synonyms", _with_wordnet, 0.25, ("en",)),
]
