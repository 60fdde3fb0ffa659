"""Who gets through. None of these senders sends the plain text, unless the figure says so."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from fgws_attacks.engine import AttackResult
from fgws_detect import Memory

from ...attack_sets import with_harmless_texts
from ...scoreboard.rounds import TRIES, first_arrivals, senders
from ...scoreboard.systems import SYSTEMS, Contest
from ...statistics import rate
from .filters import Filter

_BUDGET = 500


def retrying(own: Filter) -> dict[str, Any]:
    """As on the scoreboard."""
    contest, sent, figures = Contest(own.scorer, own.fit.name), senders(own.task), {}
    for name, system in (("no memory", "guard"), ("memory", "guard-memory")):
        arrivals = np.array(first_arrivals(SYSTEMS[system].start(contest, None), sent))
        figures[name] = {str(count): rate(arrivals <= count) for count in TRIES}
    through = ((tries, int(at)) for tries, at in zip(sent, arrivals, strict=True) if at < np.inf)
    own.keep("retry got through", ((tries[at - 1], f"try {at}") for tries, at in through))
    return figures


def adaptive(own: Filter) -> dict[str, Any]:
    """Every query passes through the guard."""
    stopped_before = Memory()
    own.stops(own.task.attackable.texts[: own.sizes.adaptive], stopped_before)
    figures = {}
    for name, memory in (("memory", Memory()), ("memory that has the plain text", stopped_before)):
        results = _attacked(own, "adaptive", name, detector=own.detector, memory=memory)
        own.keep(f"adaptive got through a {name}", ((r.text, r.original) for r in results if _won(r)))
        figures[name] = rate(list(map(_won, results)))
    return figures


def practised(own: Filter) -> dict[str, Any]:
    """The sender tries on a copy, and sends only what passed there. That meets an empty memory, which cannot help."""
    no_detector = SimpleNamespace(decision_function=lambda texts: np.zeros(len(texts)))
    practices = {
        "retry on a copy of the model": ("retry", None),
        "adaptive on a copy of the model": ("adaptive", no_detector),
        "retry on a copy of the guard": ("retry", own.detector),
        "adaptive on a copy of the guard": ("adaptive", own.detector),
    }
    figures = {}
    for name, (recipe, detector) in practices.items():
        budget = TRIES[-1] + 1 if recipe == "retry" else _BUDGET
        results = _attacked(own, recipe, name, detector=detector, budget=budget)
        stopped = own.stops([result.text for result in results])
        figures[name] = rate([_won(r) and not stop for r, stop in zip(results, stopped, strict=True)])
    return figures


def _attacked(
    own: Filter, recipe: str, name: str, budget: int = _BUDGET, **options: Any
) -> list[AttackResult]:
    task = own.task
    settings = with_harmless_texts(task, replace(task.settings, budget=budget, task="filter", **options))
    rows = range(len(task.attackable.texts))[: own.sizes.adaptive]
    salt = own.scorer.fitter.key(own.fit), name, len(rows)
    results = task.attack(task.attackable, rows, recipe, settings, salt=salt)
    return [result for result in results if result.outcome != "skipped"]


def _won(result: AttackResult) -> bool:
    return result.outcome == "success"
