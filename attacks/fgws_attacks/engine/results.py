"""What an attack gives back for each row."""

from dataclasses import dataclass
from typing import Any, Literal

from fgws_detect.models import Label
from fgws_detect.text import Edits

Outcome = Literal["success", "failure", "skipped", "budget"]


@dataclass(frozen=True)
class AttackResult:
    """`text` is `original` with `edits` applied: the success, or else the best attempt."""

    source_row: int
    original: Any
    text: Any
    label: Label | None
    """The label given, or else the model's own prediction for `original`."""
    recipe: str
    outcome: Outcome
    prediction: Label | None = None
    """The model's prediction for `text`."""
    queries: int = 0
    edits: Edits = ()
    original_confidence: float | None = None
    """The probability of `label` before the attack."""
    confidence: float | None = None
    """The probability of `label` after it."""
    reason: str | None = None
    """Why the row was skipped."""
    cache_hits: int = 0
    """Variants that the search asked for again, which cost no query."""
    gradient_calls: int = 0
    """Backward passes, whose cost is part of `queries`."""
