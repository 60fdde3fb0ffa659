"""What an attack gives back for each row."""

from dataclasses import dataclass
from typing import Any, Literal

from fgws_detect.models import Label
from fgws_detect.text import Edits

Outcome = Literal["success", "failure", "skipped", "budget"]


@dataclass(frozen=True)
class AttackResult:
    """What became of one row.

    Attributes
    ----------
    source_row : int
        The row's number, from 0.
    original : str or pair of str
        The row as it was given.
    text : str or pair of str
        `original` with `edits` applied: the success, or else the best attempt.
    label : label, list of labels or None
        The label given, or else the model's own prediction for `original`.
    recipe : str
        The recipe's name.
    outcome : {"success", "failure", "budget", "skipped"}
        A success is confirmed by the model's own decision on the whole of `text`.
    prediction : label, list of labels or None
        The model's prediction for `text`.
    queries : int
        The texts that the model scored for this row.
    edits : tuple of Edit
        With offsets into `original`.
    original_confidence, confidence : float or None
        The probability of `label` before and after the attack; for a multi-label model, of the outcome attacked.
        None where the model gives only labels.
    reason : str or None
        Why the row was skipped, or what the model raised on a variant of it.
    cache_hits : int
        Variants that the search asked for again, which cost no query.
    gradient_calls : int
        Backward passes, whose cost is part of `queries`.
    """

    source_row: int
    original: Any
    text: Any
    label: Label | list[Label] | None
    recipe: str
    outcome: Outcome
    prediction: Label | list[Label] | None = None
    queries: int = 0
    edits: Edits = ()
    original_confidence: float | None = None
    confidence: float | None = None
    reason: str | None = None
    cache_hits: int = 0
    gradient_calls: int = 0
