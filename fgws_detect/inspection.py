"""What a detector says about a text."""

from dataclasses import dataclass
from typing import Any, Literal

from fgws_detect.models import Label
from fgws_detect.text import Edit, Text, fields

Reason = Literal["substitution", "disguise", "padding", "hidden text", "unreadable"]
SuspectKind = Literal["restoration", "guess", "payload", "unreadable"]


@dataclass(frozen=True, slots=True)
class Suspect:
    """`word` is `text[start:end]`, and `replacement` is what it probably was. `field` is the side of a pair."""

    start: int
    end: int
    word: str
    replacement: str
    field: int = 0
    kind: SuspectKind = "guess"

    @classmethod
    def from_edit(cls, text: Text, edit: Edit) -> "Suspect":
        word = fields(text)[edit.field][edit.start : edit.end]
        return cls(edit.start, edit.end, word, edit.replacement, edit.field)


@dataclass(frozen=True, slots=True)
class Inspection:
    """A row that could not be scored has an `error`, and None for its flag: it is never passed as clean."""

    text: Any
    flag: bool | None = None
    score: float | None = None
    """Higher is more suspicious."""
    p_value: float | None = None
    """The share of clean texts that score at least as high."""
    prediction: Label | None = None
    suspects: tuple[Suspect, ...] = ()
    """For a flagged row, the likeliest first."""
    repaired_text: Text | None = None
    """For a row that is not flagged, its text."""
    repaired_prediction: Label | None = None
    error: str | None = None
    reason: Reason | None = None
