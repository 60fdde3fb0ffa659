"""Advances many searches at once, so that the model's batches stay full."""

from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

import numpy as np

from fgws_detect.models import Model, RowFailure
from fgws_detect.models.calls import close_pool
from fgws_detect.text import Edits, Text, apply_edits, fields

from .example import Trial
from .goal import Goal
from .requests import Help, Scores
from .run import Run

_CHARACTERS_AT_ONCE = (
    4_000_000  # variants become strings a batch at a time, which bounds memory on long texts
)
_DOUBT = 0.15
"""An apparent success by less than this, in half precision, is checked before the search may stop on it."""


class _Queries(NamedTuple):
    """One run's part of a batch."""

    run: Run
    variants: list[Edits]
    texts: list[Text]


_Scored = list[tuple[Run, list[Trial] | RowFailure]]
"""Each run's trials, or what the model raised on them."""


class Scheduler:
    """With `overlap`, the model scores one half of the searches in a thread while the other half goes on."""

    def __init__(self, model: Model, *, overlap: bool) -> None:
        self.model = model
        self._thread = ThreadPoolExecutor(max_workers=1) if overlap else None
        self._in_flight: deque[Future[_Scored]] = deque()
        self._being_scored: set[Run] = set()

    def advance(self, runs: Sequence[Run]) -> None:
        """Serve the helpers until every search waits for the victim, then have one batch answered."""
        while any(isinstance(run.request, Help) for run in runs):
            self.finish_batches()  # a helper may run the victim too
            _serve_helpers([(run, run.request) for run in runs if isinstance(run.request, Help)])
        ready = [run for run in runs if isinstance(run.request, Scores) and run not in self._being_scored]
        if self._thread is None:
            self._answer(self._score(_batch(ready)))
            return
        for group in [ready] if self._in_flight else [ready[::2], ready[1::2]]:
            if batch := _batch(group):
                self._being_scored.update(queries.run for queries in batch)
                self._in_flight.append(self._thread.submit(self._score, batch))
        if self._in_flight:
            self._answer(self._in_flight.popleft().result())

    def finish_batches(self) -> None:
        """After this the model is idle, and may be called from the caller's thread."""
        while self._in_flight:
            self._answer(self._in_flight.popleft().result())

    def close(self) -> None:
        if self._thread:
            close_pool(self._thread)

    def _answer(self, scored: _Scored) -> None:
        for run, trials in scored:
            self._being_scored.discard(run)
            if isinstance(trials, RowFailure):
                run.fail(trials.message)
                continue
            run.trials.update((trial.edits, trial) for trial in trials)
            if not run.unscored:
                run.answer_scores()

    def _score(self, batch: list[_Queries]) -> _Scored:
        """A variant that the model refuses ends the attack on its own row only."""

        def by_run(part: list[_Queries]) -> list[list[Trial]]:
            trials = iter(self._trials(part))
            return [list(islice(trials, len(queries.variants))) for queries in part]

        return list(zip((queries.run for queries in batch), self.model.try_each(batch, by_run), strict=True))

    def _trials(self, batch: list[_Queries]) -> list[Trial]:
        if not (texts := [text for queries in batch for text in queries.texts]):
            return []
        answers = self.model.ask(texts)
        goals: dict[Goal, int] = {}
        numbers = [goals.setdefault(queries.run.example.goal, len(goals)) for queries in batch]
        goal_of_row = np.repeat(numbers, [len(queries.texts) for queries in batch])
        scores, successes = np.empty(len(texts)), np.empty(len(texts), dtype=bool)
        doubtful: list[tuple[int, Goal]] = []
        for goal, number in goals.items():
            own = answers[rows := np.flatnonzero(goal_of_row == number)]
            scores[rows], successes[rows] = goal.scores(own), goal.is_met(own)
            if self.model.is_approximate:
                doubtful += zip(rows[successes[rows] & (goal.margins(own) < _DOUBT)].tolist(), repeat(goal))
        variants = chain.from_iterable(queries.variants for queries in batch)
        columns = variants, scores.tolist(), successes.tolist(), repeat(answers), range(len(texts))
        trials = list(map(Trial._make, zip(*columns, strict=False)))
        if doubtful:
            exact = self.model.ask([texts[row] for row, _ in doubtful], exact=True)
            for at, (row, goal) in enumerate(doubtful):
                trials[row] = Trial.judged(trials[row].edits, goal, exact[at : at + 1])
        return trials


def _batch(runs: list[Run]) -> list[_Queries]:
    batch, room = [], _CHARACTERS_AT_ONCE
    for run in runs:
        text = run.example.text
        length = 1 + sum(map(len, fields(text)))
        count = 1 + room // length
        variants, run.unscored = run.unscored[:count], run.unscored[count:]
        batch.append(_Queries(run, variants, [apply_edits(text, edits) for edits in variants]))
        if (room := room - length * len(variants)) <= 0:
            break
    return batch


def _serve_helpers(waiting: list[tuple[Run, Help[Any, Any]]]) -> None:
    by_helper = defaultdict(list)
    for run, request in waiting:
        if run.charge_help(request):
            by_helper[request.helper].append((run, request))
    for helper, group in by_helper.items():
        answers = iter(helper([item for _, request in group for item in request.items]))
        for run, request in group:
            run.answer_help(list(islice(answers, len(request.items))))
