"""Advances many searches at once, so that the model's batches stay full."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from fgws_detect.models import Model
from fgws_detect.text import Edits, Text, apply_edits, fields

from .example import Trial
from .requests import Help, Scores
from .run import Run

_CHARACTERS_AT_ONCE = 4_000_000
_GROUPS = 3
_DOUBT = 0.15
"""An apparent success by less than this, in half precision, is checked before the search may stop on it."""

_Query = tuple[Run, Edits, Text]


def advance(runs: Sequence[Run], model: Model, *, overlap: bool = False) -> None:
    """Serve the helpers until every search waits for the victim, then serve the victim once.

    With `overlap`, for a model that does not run on the CPU, some searches make their next candidates while the
    model is still scoring those of the others.
    """
    while waiting := [(run, run.request) for run in runs if isinstance(run.request, Help)]:
        _serve_helpers(waiting)
    scoring = [(run, run.request) for run in runs if isinstance(run.request, Scores)]
    if not overlap:
        _answer(_scored(scoring, model))
        return
    with ThreadPoolExecutor(max_workers=1) as feeder:
        for group in feeder.map(partial(_scored, model=model), (scoring[i::_GROUPS] for i in range(_GROUPS))):
            _answer(group)


def _scored(scoring: list[tuple[Run, Scores]], model: Model) -> list[tuple[Run, Scores]]:
    for queries in _chunks(scoring):
        _score(queries, model)
    return scoring


def _answer(scoring: list[tuple[Run, Scores]]) -> None:
    for run, request in scoring:
        run.answer_scores(request)


def _serve_helpers(waiting: list[tuple[Run, Help[Any, Any]]]) -> None:
    by_helper = defaultdict(list)
    for run, request in waiting:
        if run.charge_help(request):
            by_helper[request.helper].append((run, request))
    for helper, group in by_helper.items():
        answers = iter(helper([item for _, request in group for item in request.items]))
        for run, request in group:
            run.answer_help(list(islice(answers, len(request.items))))


def _chunks(scoring: list[tuple[Run, Scores]]) -> Iterator[list[_Query]]:
    """Variants become strings only a chunk at a time, which bounds memory on long texts."""
    chunk: list[_Query] = []
    size = 0
    for run, request in scoring:
        for edits in run.charge_scores(request):
            text = apply_edits(run.example.text, edits)
            chunk.append((run, edits, text))
            size += sum(map(len, fields(text)))
            if size > _CHARACTERS_AT_ONCE:
                yield chunk
                chunk, size = [], 0
    if chunk:
        yield chunk


def _score(queries: list[_Query], model: Model, *, exact: bool = False) -> None:
    answers = model.log_probs([text for _, _, text in queries], exact=exact)
    by_goal = defaultdict(list)
    for index, (run, _, _) in enumerate(queries):
        by_goal[run.example.goal].append(index)
    scores, margins = np.empty((2, len(queries)))
    for goal, rows in by_goal.items():
        scores[rows], margins[rows] = goal.scores(answers[rows]), goal.margins(answers[rows])
    successes = (margins > 0).tolist()
    for (run, edits, _), *answer in zip(queries, scores.tolist(), successes, answers, strict=True):
        run.trials[edits] = Trial(edits, *answer)
    if (
        model.is_approximate
        and not exact
        and len(close := np.flatnonzero((margins > 0) & (margins < _DOUBT)))
    ):
        _score([queries[index] for index in close], model, exact=True)
