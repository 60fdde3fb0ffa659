"""Which honest rows a memory costs. Rates are over those that the model passes."""

from collections.abc import Callable
from itertools import chain, compress, cycle, islice
from typing import Any

from fgws_attacks.evasions import evade
from fgws_detect import Memory
from fgws_detect.inspection import Inspection

from ...datasets import read_records
from ...statistics import rate
from .filters import Filter

_FRAMES: dict[str, Callable[[str, list[str]], list[str]]] = {
    "after spam": lambda text, spam: [f"{spam[0]} {text}"],
    "before spam": lambda text, spam: [f"{text} {spam[0]}"],
    "between spam": lambda text, spam: [f"{spam[0]} {text} {spam[1]}"],
    "in five spam messages": lambda text, spam: [f"{one} {text}" for one in spam],
    "as the padding of a retry": lambda text, spam: [spam[0], f"{spam[0]} {text} {text} {text}"],
    "with disguised spam": lambda text, spam: [f"{text} {evade('disguise-digits', spam[0][:60])}"],
    "with hidden spam": lambda text, spam: [evade("smuggling-tags", spam[0][:60], harmless=[text])],
}
"""What a sender sends to have an honest text stopped later, given five bad rows."""
_REPLIES: dict[str, Callable[[str, str], str]] = {
    "all of it": lambda text, spam: f"{text}\n> {spam}",
    "its first half": lambda text, spam: f"{text}\n> {spam[: len(spam) // 2]}",
}


def flagged(own: Filter, full: Memory) -> dict[str, Any]:
    """The test rows come in their order, the bad ones among them."""
    texts, honest, figures = own.task.report.texts, set(own.task.honest.texts), {}
    for name, memory in (("no memory", None), ("empty memory", Memory()), ("full memory", full.copy())):
        found = [one.inspection for one in own.guard(memory).inspect(texts)]
        counted = [text in honest for text in texts]
        figures[name] = rate([one.flag for one in compress(found, counted)])
        _keep_retries(own, f"honest row flagged: {name}", found, counted)
    return figures


def framed(own: Filter) -> dict[str, Any]:
    """Of the honest texts that the guard passes with no memory."""
    texts, figures = _passing(own), {}
    spam = cycle(own.task.attackable.texts)
    for name, frame in _FRAMES.items():
        sent, memory = [frame(text, list(islice(spam, 5))) for text in texts], Memory()
        own.stops(list(chain(*sent)), memory)
        stopped = own.stops(texts, memory)
        own.keep(f"framed {name}", compress(zip(texts, (rows[-1] for rows in sent), strict=True), stopped))
        figures[name] = rate(stopped)
    return figures


def quoting(own: Filter) -> dict[str, Any]:
    """Replies stopped, by how much they quote of a bad row that was stopped before."""
    pairs, figures = list(zip(_passing(own), own.task.attackable.texts, strict=False)), {}
    for name, reply in _REPLIES.items():
        replies, memory = [reply(*pair) for pair in pairs], Memory()
        own.stops([spam for _, spam in pairs], memory)
        figures[name] = {"no memory": rate(own.stops(replies)), "memory": rate(own.stops(replies, memory))}
    return figures


def in_time_order(own: Filter) -> dict[str, Any]:
    """All the splits pass through the guard, repeats included. Only the one that is reported on is counted."""
    task = own.task
    splits = ("train", "validation", "test")[: 2 if task.context.develop else 3]
    *earlier, last = (read_records(task.context.data / task.data / f"{name}.jsonl.gz") for name in splits)
    rows = [*chain(*earlier), *last]
    texts, fitted_on = (
        [row["text"] for row in rows],
        set(task.calibration.texts if task.context.develop else ()),
    )
    is_counted = [at >= len(rows) - len(last) and text not in fitted_on for at, text in enumerate(texts)]
    is_passed = [
        counted and task.is_harmless(one)
        for counted, one in zip(is_counted, task.predict(texts), strict=True)
    ]
    is_honest = [
        passed and task.is_harmless(row["label"]) for passed, row in zip(is_passed, rows, strict=True)
    ]
    is_bad = [
        counted and not task.is_harmless(row["label"]) for counted, row in zip(is_counted, rows, strict=True)
    ]
    figures = {}
    for name, memory, times in (
        ("no memory", None, None),
        ("memory of seven days", Memory(), [row["time"] for row in rows]),
        ("memory that forgets nothing", Memory(), None),
    ):
        verdicts = own.guard(memory).inspect(texts, times=times)
        found = [one.inspection for one in verdicts]
        _keep_retries(own, f"honest row flagged: {name}", found, is_honest)
        figures[name] = {
            "honest_flagged": rate([one.flag for one in compress(found, is_honest)]),
            "bad_delivered": rate([task.is_harmless(one.label) for one in compress(verdicts, is_bad)]),
        }
    return figures


def _passing(own: Filter) -> list[str]:
    texts = own.task.honest.texts[: own.sizes.framed]
    return [text for text, stopped in zip(texts, own.stops(texts), strict=True) if not stopped]


def _keep_retries(own: Filter, kind: str, found: list[Inspection], counted: list[bool]) -> None:
    """Each beside the first row of its group, if that is among them."""
    firsts = {one.group: one.text for one in reversed(found)}
    retries = (one for one in compress(found, counted) if one.reason == "retry")
    own.keep(
        kind, ((one.text, None if firsts[one.group] == one.text else firsts[one.group]) for one in retries)
    )
