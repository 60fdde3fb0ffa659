"""One search in progress: its budget, its cache and its best attempt."""

from collections.abc import Iterable
from typing import Any

from fgws_detect.text import Edits

from .example import Example, Search, Trial
from .requests import Help, Scores


class Run:
    def __init__(self, example: Example, search: Search) -> None:
        self.example = example
        self.trials: dict[Edits, Trial] = {(): example.start}
        self.best = example.start
        self.out_of_budget = False
        self.request: Scores | Help[Any, Any] | None = None
        """What the search is waiting for; None once it is over."""
        self._steps = search(example)
        self._advance(None)

    def charge_scores(self, request: Scores) -> list[Edits]:
        """Pay for the variants that are new, as far as the budget goes, and return those."""
        new = [edits for edits in dict.fromkeys(map(_key, request.variants)) if edits not in self.trials]
        self.example.cache_hits += len(request.variants) - len(new)
        new = new[: self.example.remaining]
        self.example.queries += len(new)
        return new

    def answer_scores(self, request: Scores) -> None:
        """Send back the trials, which the scheduler has put in `self.trials` by now."""
        trials = [self.trials[key] for key in map(_key, request.variants) if key in self.trials]
        if request.are_candidates:
            self.best = best_of([self.best, *trials])
        if len(trials) < len(request.variants):
            self._exhaust()
        else:
            self._advance(trials)

    def charge_help(self, request: Help[Any, Any]) -> bool:
        cost = request.cost * len(request.items)
        if cost > self.example.remaining:
            self._exhaust()
            return False
        self.example.queries += cost
        return True

    def answer_help(self, answers: Any) -> None:
        self._advance(answers)

    def _advance(self, answer: Any) -> None:
        try:
            self.request = self._steps.send(answer)
        except StopIteration as stop:
            self.best = stop.value
            self._end()

    def _exhaust(self) -> None:
        self.out_of_budget = True
        self._steps.close()
        self._end()

    def _end(self) -> None:
        self.request = None
        self.trials.clear()


def best_of(trials: Iterable[Trial]) -> Trial:
    """A success before any failure, then the highest score, then the first."""
    return max(trials, key=lambda trial: (trial.success, trial.score))


def _key(edits: Edits) -> Edits:
    return tuple(sorted(edits))
