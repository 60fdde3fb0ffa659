"""What the genetic search and the particle swarm share."""

from collections.abc import Sequence

from fgws_detect.text import Edit

from ..engine import Example, Steps, Trial
from ..engine.run import best_of
from .options import Options


class Space:
    """The variants that take at most one candidate at each position, and stay within the edit cap."""

    def __init__(self, example: Example, options: Options, *, weights: Sequence[float]) -> None:
        """`weights` are the positions' chances of a mutation."""
        self.example = example
        self.options = list(options.values())
        self.weights = weights
        self._position = {edit: at for at, edits in enumerate(self.options) for edit in edits}

    def genes(self, trial: Trial) -> list[Edit | None]:
        """What a variant has at each position."""
        made = {self._position[edit]: edit for edit in trial.edits}
        return [made.get(at) for at in range(len(self.options))]

    def evaluate(self, population: Sequence[Sequence[Edit | None]]) -> Steps[list[Trial]]:
        """A variant over the cap could never count, so it first loses some of its edits at random."""
        cap, random = self.example.max_edits, self.example.random
        variants = ([edit for edit in genes if edit] for genes in population)
        trimmed = [tuple(random.sample(edits, cap) if len(edits) > cap else edits) for edits in variants]
        return (yield from self.example.evaluate(trimmed))

    def mutate(self, trials: Sequence[Trial]) -> Steps[list[Trial]]:
        """Give each variant the best candidate of one unchanged position, if that is an improvement."""
        offers = [[(*trial.edits, edit) for edit in self._draw(trial)] for trial in trials]
        tried = iter((yield from self.example.evaluate([edits for offer in offers for edits in offer])))
        return [
            best_of([trial, *(next(tried) for _ in offer)])
            for trial, offer in zip(trials, offers, strict=True)
        ]

    def _draw(self, trial: Trial) -> list[Edit]:
        free = [at for at, edit in enumerate(self.genes(trial)) if edit is None]
        if not free or len(trial.edits) >= self.example.max_edits:
            return []
        return self.options[self.example.random.choices(free, [self.weights[at] for at in free])[0]]


def first_success(trials: Sequence[Trial]) -> Trial | None:
    """Of the successes that were found together, the one with the fewest edits."""
    successes = (trial for trial in trials if trial.success)
    return min(successes, key=lambda trial: (len(trial.edits), -trial.score), default=None)
