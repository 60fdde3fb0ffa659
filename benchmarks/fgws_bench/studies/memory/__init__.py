"""The guard with a memory, on TF-IDF filters: who gets through, which honest rows pay for it, and its speed.

No sender column is given. The rows behind the counts are written to `memory-outputs` in the cache, to be read. A data
set that is not in the folder is left out.
"""

from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from fgws_detect import Memory

from ...context import Context
from . import honest, senders, speed
from .filling import fill
from .filters import Filter, Sizes

_FILTERS = ["sms_spam", "offensive_tweets", "email_spam"]
_QUERIED = ("sms_spam", "offensive_tweets")
_TIMED, _IN_TIME_ORDER = "offensive_tweets", "youtube_spam"
_FULL_SIZE = Sizes()
_RATE_ON_HALF = 0.02  # half of youtube_spam's validation split is too small for 1%


def run(context: Context, sizes: Sizes = _FULL_SIZE) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for data in context.present(_FILTERS):
        own = Filter(context, data, sizes)
        with TemporaryDirectory(dir=context.cache) as folder:
            full = fill(own, Memory(Path(folder, "full")), sizes.remembered)
            if data == _TIMED:
                figures["speed"] = speed.figures(own, full, Path(folder))
            figures[data] = {"honest_flagged": honest.flagged(own, full)}
        figures[data] |= {
            "framed": honest.framed(own),
            "replies_that_quote": honest.quoting(own),
            "senders_through": senders.retrying(own),
        }
        if data in _QUERIED:
            figures[data] |= {"adaptive": senders.adaptive(own), "sent_once": senders.practised(own)}
        own.write_outputs()
    if filters := [figures[data] for data in _FILTERS if data in figures]:
        figures["mean"] = _mean(filters)
    if context.present([_IN_TIME_ORDER]):
        fpr = max(sizes.fpr, _RATE_ON_HALF * context.develop)
        own = Filter(context, _IN_TIME_ORDER, sizes._replace(fpr=fpr))
        figures[_IN_TIME_ORDER] = honest.in_time_order(own)
        own.write_outputs()
    return figures


def _mean(parts: list[Any]) -> Any:
    """Of each rate that all of them have. Each filter counts alike.

    >>> _mean([{"a": {"value": 1, "count": 1}, "b": None}, {"a": {"value": 2, "count": 9}, "b": None}])
    {'a': 1.5}
    """
    if "value" in parts[0]:
        return round(fmean(part["value"] for part in parts), 1)
    shared = [name for name in parts[0] if all(isinstance(part.get(name), dict) for part in parts)]
    return {name: _mean([part[name] for part in parts]) for name in shared}
