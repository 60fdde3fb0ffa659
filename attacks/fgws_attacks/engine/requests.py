"""What a search may ask the scheduler for."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from fgws_detect.text import Edits

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Scores:
    """The victim's answers on variants of the example. Sent back: a `Trial` for each."""

    variants: Sequence[Edits]
    are_candidates: bool
    """False for probes, such as a masked word, which must never come out as the result."""


@dataclass(frozen=True)
class Help(Generic[Item, Answer]):
    """A helper's answers: fills, similarities, gradients, verdicts. Requests to one helper are served together."""

    helper: Callable[[list[Item]], Sequence[Answer]]
    items: Sequence[Item]
    cost: int
    """Queries charged for each item, where the helper runs the victim."""


Steps = Generator[Scores | Help[Any, Any], Any, Result]
"""A piece of a search. Call it with `yield from`."""


def ask(
    helper: Callable[[list[Item]], Sequence[Answer]], items: Sequence[Item], *, cost: int = 0
) -> Steps[list[Answer]]:
    """Have `helper`, a function or bound method shared by all examples, answer each of `items`."""
    return list((yield Help(helper, items, cost))) if items else []
