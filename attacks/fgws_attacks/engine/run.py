"""One search in progress: its budget, its cache and its best attempt."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from fgws_detect.text import Edits

from .example import Example, Search, Trial
from .requests import Help, Scores

_SUCCESS_THEN_SCORE = attrgetter("success", "score")


class Run:
    def __init__(self, example: Example, search: Search) -> None:
        self.example = example
        self.trials: dict[Edits, Trial] = {(): example.start}
        self.best = example.start
        self.out_of_budget = False
        self.error: str | None = None
        """What the model raised on a variant of this row."""
        self.request: Scores | Help[Any, Any] | None = None
        """What the search is waiting for; None once it is over."""
        self.unscored: list[Edits] = []
        """The variants of the request that are paid for, and that the scheduler has yet to take."""
        self._keys: list[Edits] = []
        self._steps = search(example)
        self._advance(None)

    def answer_scores(self) -> None:
        """Send back the trials, which the scheduler has put in `self.trials` by now."""
        known = self.trials
        trials = [known[key] for key in self._keys if key in known]
        if isinstance(self.request, Scores) and self.request.are_candidates:
            self.best = best_of([self.best, *trials])
        if len(trials) < len(self._keys):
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

    def fail(self, error: str) -> None:
        self.error = error
        self._end()

    def _advance(self, answer: Any) -> None:
        try:
            self.request = self._steps.send(answer)
        except StopIteration as stop:
            self.best = stop.value
            self._end()
        if isinstance(self.request, Scores):
            self._charge_scores(self.request)

    def _charge_scores(self, request: Scores) -> None:
        """Pay for the variants that are new, as far as the budget goes."""
        self._keys = [tuple(sorted(edits)) for edits in request.variants]
        new = [key for key in dict.fromkeys(self._keys) if key not in self.trials]
        self.unscored = new[: self.example.remaining]
        self.example.cache_hits += len(self._keys) - len(new)
        self.example.queries += len(self.unscored)

    def _exhaust(self) -> None:
        self.out_of_budget = True
        self._end()

    def _end(self) -> None:
        self._steps.close()
        self.request = None
        self.trials.clear()


def best_of(trials: Iterable[Trial]) -> Trial:
    """A success before any failure, then the highest score, then the first."""
    return max(trials, key=_SUCCESS_THEN_SCORE)
