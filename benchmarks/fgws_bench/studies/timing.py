"""Timing a detector beside its bare model, in one run."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

_WARM_UP = 100


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    """The seconds that a call takes on the clock, and its result."""
    started = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - started, result


def beside_bare(
    bare: Callable[[Any], Any], others: Mapping[str, Callable[[Any], Any]], texts: Sequence[Any], singly: int
) -> dict[str, Any]:
    """Texts a second in one batch and, for `singly` other texts, one at a time. Each text is new to each callable."""
    runs = {"bare": bare, **others}
    warm_up, singles, batch = (
        texts[:_WARM_UP],
        texts[_WARM_UP : _WARM_UP + singly],
        texts[_WARM_UP + singly :],
    )
    for work in runs.values():
        work(warm_up)
    figures = {}
    ways: dict[str, list[Any]] = {"in_a_batch": [batch], "one_at_a_time": [[text] for text in singles]}
    for how, calls in ways.items():
        seconds = dict.fromkeys(runs, 0.0)
        for call in calls:  # in turns, so that a busy moment slows all alike
            for name, work in runs.items():
                seconds[name] += timed(work, call)[0]
        count = sum(map(len, calls))
        figures[how] = {
            name: {"texts_a_second": round(count / own, 1), "times_bare": round(own / seconds["bare"], 2)}
            for name, own in seconds.items()
        }
    return figures
