"""The one representation of a change to a text."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from .samples import Text, with_text

AnyText = TypeVar("AnyText", bound=Text)


class Edit(NamedTuple):
    """Put `replacement` in the place of `text[start:end]`. `field` is 1 for the second side of a pair."""

    start: int
    end: int
    replacement: str
    field: int = 0


Edits = tuple[Edit, ...]


def apply_edits(text: AnyText, edits: Iterable[Edit]) -> AnyText:
    """Apply edits whose offsets all refer to `text`, in any order. Overlapping edits are an error."""
    ordered = sorted(edits)
    if isinstance(text, str):
        return with_text(text, _splice(text, ordered))  # type: ignore[return-value]
    sides = (_splice(side, [e for e in ordered if e.field == field]) for field, side in enumerate(text))
    return tuple(sides)  # type: ignore[return-value]


def _splice(text: str, ordered: list[Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, replacement, _ in ordered:
        if not position <= start <= end <= len(text):
            raise ValueError(f"the edit at {start}:{end} overlaps another or lies outside the text")
        pieces += (text[position:start], replacement)
        position = end
    pieces.append(text[position:])
    return "".join(pieces)


def overlap(a: Edit, b: Edit) -> bool:
    """Whether two edits cannot both be applied. Two insertions at one place count, as their order is open."""
    return a.field == b.field and ((a.start < b.end and b.start < a.end) or a[:2] == b[:2])


def match_case(replacement: str, original: str) -> str:
    """Give `replacement` the capitals of the word that it replaces."""
    if len(original) > 1 and original.isupper():
        return replacement.upper()
    if original[:1].isupper():
        return replacement[:1].upper() + replacement[1:]
    return replacement
