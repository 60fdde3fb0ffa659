"""What a normaliser changed, and how changes made one after another become edits on the original text."""

from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, islice
from typing import NamedTuple, TypeVar

from .edits import Edit, Edits, apply_edits
from .samples import Text

# One repair can uncover another. Real disguises settle in two or three rounds; the bound keeps time linear.
_MAX_ROUNDS = 10


class Correction(NamedTuple):
    """An `Edit` with the name of the step that made it.

    Attributes
    ----------
    start, end : int
        Where it lies in the original text.
    replacement : str
    field : int
        1 for the second side of a pair.
    step : str
        Where several steps changed one place, the first that undid a disguise.
    is_evidence : bool
        False for a change that honest text needs too, such as a conversion between scripts.

    Examples
    --------
    >>> Correction(2, 6, "film", 0, "spelling").edit
    Edit(start=2, end=6, replacement='film', field=0)
    """

    start: int
    end: int
    replacement: str
    field: int
    step: str

    @property
    def edit(self) -> Edit:
        return Edit(*self[:4])

    @property
    def is_evidence(self) -> bool:
        return not isinstance(self, Conversion)


class Conversion(Correction):
    """A correction from one honest way of writing to another, which is no evidence of an attack."""

    __slots__ = ()


class Normalization(NamedTuple):
    """One text before and after.

    Attributes
    ----------
    text, normalized : str or pair of str
    corrections : tuple of Correction
        In order, not overlapping, and with offsets into `text`.
    edits : tuple of Edit
        The same without their steps.

    Examples
    --------
    >>> Normalization("a flim", "a film", (Correction(2, 6, "film", 0, "spelling"),)).edits
    (Edit(start=2, end=6, replacement='film', field=0),)
    """

    text: Text
    normalized: Text
    corrections: tuple[Correction, ...]

    @property
    def edits(self) -> Edits:
        return tuple(correction.edit for correction in self.corrections)


Pass = Callable[[str], list[Correction]]
"""One search of a string. Its corrections are in order, do not overlap, and each changes something."""
View = TypeVar("View")
"""A string, or an object that holds one and gives it to `str`."""


def fix(span: tuple[int, int], replacement: str, step: str, *, is_evidence: bool = True) -> Correction:
    return (Correction if is_evidence else Conversion)(*span, replacement, 0, step)


def settle(
    view: View, passes: Sequence[Callable[[View], list[Correction]]], read: Callable[[str], View]
) -> list[Correction]:
    """Run the passes in turn until none finds anything, which is what makes the result idempotent.

    `read` makes the view of the text anew after each change.
    """
    original = text = str(view)
    corrections: list[Correction] = []
    quiet = 0
    for find in islice(cycle(passes), _MAX_ROUNDS * len(passes)):
        if found := find(view):
            corrections = compose(corrections, found, text)
            text = apply_edits(text, (correction.edit for correction in found))
            view, quiet = read(text), 0
        elif (quiet := quiet + 1) == len(passes):
            break
    return corrections and [c for c in corrections if original[c.start : c.end] != c.replacement]


class _Placed(NamedTuple):
    """A correction and the stretch that it covers in the text between the two rounds."""

    start: int
    end: int
    is_later: bool
    correction: Correction


def compose(earlier: list[Correction], later: list[Correction], between: str) -> list[Correction]:
    """Corrections on the original text that do the work of both lists. `later` refers to `between`."""
    if not earlier:
        return later
    composed = []
    shift = 0  # by how much `between` is ahead of the original
    for group in _overlapping(sorted([*_place(earlier), *(_Placed(c.start, c.end, True, c) for c in later)])):
        start, end = group[0].start, max(placed.end for placed in group)
        old = [placed.correction for placed in group if not placed.is_later]
        new = [placed.correction for placed in group if placed.is_later]
        growth = sum(map(_growth, old))
        inner = (Edit(c.start - start, c.end - start, c.replacement) for c in new)
        merged = apply_edits(between[start:end], inner)
        cause = max(old + new, key=lambda correction: correction.is_evidence)
        composed.append(cause._replace(start=start - shift, end=end - shift - growth, replacement=merged))
        shift += growth
    return composed


def _growth(correction: Correction) -> int:
    return len(correction.replacement) - (correction.end - correction.start)


def _place(corrections: list[Correction]) -> Iterable[_Placed]:
    shift = 0
    for correction in corrections:
        start = correction.start + shift
        yield _Placed(start, start + len(correction.replacement), False, correction)
        shift += _growth(correction)


def _overlapping(ordered: list[_Placed]) -> list[list[_Placed]]:
    groups: list[list[_Placed]] = []
    reach = 0
    for placed in ordered:
        if placed.start >= reach:
            groups.append([])
        groups[-1].append(placed)
        reach = max(reach, placed.end)
    return groups
