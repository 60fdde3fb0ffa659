"""Timing a detector beside its bare model, in one run."""

import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import Any

_WARM_UP = 100


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    """The seconds that a call takes on the clock, and its result."""
    started = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - started, result


def beside_bare(
    bare: Callable[[Any], Any],
    others: Mapping[str, Callable[[Any], Any]],
    texts: Sequence[Any],
    singly: int,
    batch: int = 2_000,
) -> dict[str, Any]:
    """Texts a second in batches and then, for the last `singly` texts, one at a time by the median.

    Each text is new to each callable. The first few only warm it up.
    """
    runs, stream = {"bare": bare, **others}, texts[_WARM_UP : len(texts) - singly]
    for work in runs.values():
        work(texts[:_WARM_UP])

    def figures(calls: list[Sequence[Any]], total: Callable[[Sequence[float]], float]) -> dict[str, Any]:
        # In turns, so that a busy moment slows all alike.
        turns = [[timed(work, call)[0] for work in runs.values()] for call in calls]
        seconds, count = list(map(total, zip(*turns, strict=True))), sum(map(len, calls))
        return {
            name: {"texts_a_second": round(count / own, 1), "times_bare": round(own / seconds[0], 2)}
            for name, own in zip(runs, seconds, strict=True)
        }

    return {
        "in_batches": figures([stream[at : at + batch] for at in range(0, len(stream), batch)], sum),
        "one_at_a_time": figures([[text] for text in texts[-singly:]], lambda own: median(own) * len(own)),
    }
