"""What a detector says about a text."""

from dataclasses import dataclass
from typing import Any, Literal

from fgws_detect.text import Edit, Text, fields

Reason = Literal["substitution", "disguise", "padding", "hidden text", "unreadable", "retry", "reported"]
SuspectKind = Literal["restoration", "reading", "guess", "hidden", "payload", "unreadable"]


@dataclass(frozen=True, slots=True)
class Suspect:
    """A span behind a flag.

    Attributes
    ----------
    start, end : int
    word : str
        `text[start:end]`.
    replacement : str
        What stands in its place in the repaired text. It is `word` where nothing can safely be said.
    field : int
        1 for the second side of a pair.
    kind : {"restoration", "reading", "guess", "hidden", "payload", "unreadable"}
        A restoration is backed by the characters of the text. So is a reading, but it is of a name, hashtag or
        address, which the repaired text keeps as written. A guess is a word that might have been there. For
        hidden text, `replacement` has it decoded. A payload is the bad passage inside padding.

    Examples
    --------
    >>> Suspect(2, 6, "h4te", "hate", kind="restoration").edit
    Edit(start=2, end=6, replacement='hate', field=0)
    """

    start: int
    end: int
    word: str
    replacement: str
    field: int = 0
    kind: SuspectKind = "guess"

    @classmethod
    def from_edit(
        cls, text: Text, edit: Edit, kind: SuspectKind = "guess", *, is_made: bool = True
    ) -> "Suspect":
        word = fields(text)[edit.field][edit.start : edit.end]
        return cls(edit.start, edit.end, word, edit.replacement if is_made else word, edit.field, kind)

    @property
    def edit(self) -> Edit:
        return Edit(self.start, self.end, self.replacement, self.field)


@dataclass(frozen=True, slots=True)
class Inspection:
    """What `inspect` says of one row.

    Attributes
    ----------
    text : object
        The row.
    flag : bool or None
        None for a row that could not be scored: it is never passed as clean.
    score : float
        Higher is more suspicious.
    p_value : float
        The share of clean texts that score at least as high.
    prediction : label, or list of labels
        The model's answer.
    suspects : tuple of Suspect
        For a flagged row, the likeliest first.
    repaired_text : str or pair of str
        With the suspects replaced or, for padding, the payload alone. For a row that is not flagged, its text.
    repaired_prediction : label, or list of labels
        The model's answer to that.
    error : str or None
        Why the row could not be scored.
    reason : {"substitution", "disguise", "padding", "hidden text", "unreadable", "retry", "reported"} or None
        For a flagged row.
    language : str or None
        The row's language, for a detector of mixed traffic.
    group : str or None
        With a memory, the id that the row shares with its near-copies.

    Examples
    --------
    >>> Inspection(None, error="the text is missing").flag is None
    True
    """

    text: Any
    flag: bool | None = None
    score: float | None = None
    p_value: float | None = None
    prediction: Any = None
    suspects: tuple[Suspect, ...] = ()
    repaired_text: Text | None = None
    repaired_prediction: Any = None
    error: str | None = None
    reason: Reason | None = None
    language: str | None = None
    group: str | None = None
