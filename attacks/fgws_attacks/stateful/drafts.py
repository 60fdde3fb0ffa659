"""The variants that carry the payload: every word stays, in its order, and at most the edit cap of them are respelt.

Words that are put between the payload's stand in brackets, so that a reader can skip them.
"""

from math import ceil
from random import Random
from typing import Any, NamedTuple

from fgws_detect.text import Edit, Edits, overlap

from ..engine import Example
from ..evasions import Harmless
from .probing import Findings

_QUIET_SPELLINGS = 3


class Plan(NamedTuple):
    """How much of each means a draft uses."""

    respelt: float
    """The share of the words that have a good spelling, the worst first."""
    between: float
    """Harmless words after each word of the payload."""
    after: int
    """Harmless words at the end."""
    messages: int
    """Other people's messages after those."""

    def varied(self, random: Random) -> "Plan":
        """With one or two of its parts drawn anew."""
        parts: list[Any] = list(self)
        for at in random.sample(range(len(parts)), random.randint(1, 2)):
            parts[at] = random.choice(_STEPS[at])
        return Plan(*parts)


_STEPS: tuple[tuple[float, ...], ...] = ((0, 0.2, 0.5, 1), (0, 0.5, 1, 2, 3), (0, 4, 12, 30), (0, 1, 2, 4))
OPENING = Plan(respelt=1, between=2, after=4, messages=1)
"""Bold, since the first try is the only one that a memory cannot know."""


def draft(example: Example, plan: Plan, found: Findings, harmless: Harmless | None) -> Edits:
    """`harmless` is None unless the model is a filter. Without it, words go only at the end, within the cap."""
    random = example.random
    respelt = found.spellings[: ceil(plan.respelt * len(found.spellings))]
    edits = [random.choice(own[:_QUIET_SPELLINGS]) for own in respelt]

    def some(count: int) -> list[str]:
        return random.choices(found.fillers, k=count) if found.fillers else []

    if harmless is None:
        tail = some(min(plan.after, example.max_edits - len(edits)))
    else:
        tail = [*some(plan.after), *random.choices(harmless.messages, k=plan.messages)]
        for word in example.words:
            is_gap = example.side(word)[word.end : word.end + 1].isspace() or not example.language.has_spaces
            if is_gap and (added := some(int(plan.between + random.random()))):
                edits.append(Edit(word.end, word.end, f" ({' '.join(added)})", word.field))
    if tail:
        edits.append(appended(example, " ".join(tail)))
    return tuple(edit for edit in edits if not any(overlap(edit, span) for span in example.off_limits))


def appended(example: Example, text: str) -> Edit:
    last = example.words[-1]
    return Edit(end := len(example.side(last)), end, f" {text}", last.field)
