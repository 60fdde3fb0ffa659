"""Cutting many texts into a `Batch`."""

import re
from collections.abc import Callable

import numpy as np

from .batch import Batch
from .numbering import numbered, split_lines
from .plain import are_plain
from .samples import Text, fields
from .spans import Word, protected_spans

_SPACED = bytes(ord(c.lower() if c.isalnum() or c == "'" else " ") for c in map(chr, range(128))).ljust(256)
_OUTER_APOSTROPHES = re.compile(rb"'(?<!'')(?:(?<!\w')'*+|'*+(?!\w))")


def cut(
    texts: list[Text],
    segment: Callable[[str], list[Word]],
    lowered: Callable[[str, list[Word]], list[str]],
    is_usual: Callable[[str], bool],
) -> Batch:
    """`segment` and `lowered` give a string's words, unless it is ASCII and `is_usual`."""
    by_row = list(map(fields, texts))
    sides, counts = [side for own in by_row for side in own], np.fromiter(map(len, by_row), np.intp)
    others = {
        at: segment(side)
        for at, (side, is_plain) in enumerate(zip(sides, are_plain(sides).tolist(), strict=True))
        if not ((is_plain or (side.isascii() and not protected_spans(side))) and is_usual(side))
    }
    given = {at: lowered(sides[at], own) for at, own in others.items()}
    is_other = np.zeros(len(sides), bool)
    for at in others:
        sides[at], is_other[at] = "", True
    line = _OUTER_APOSTROPHES.sub(lambda run: b" " * len(run[0]), " ".join(sides).encode().translate(_SPACED))
    words, ids, owners, starts, ends = split_lines(line, list(map(len, sides)), given)
    words, numbers = numbered(words)
    if others:
        (places,) = is_other[owners].nonzero()
        starts[places] = [word.start for own in others.values() for word in own]
        ends[places] = [word.end for own in others.values() for word in own]
    rows = np.arange(len(texts)).repeat(counts)[owners]
    spans = np.array([starts, ends, owners - (counts.cumsum() - counts)[rows]]).T
    return Batch(texts, words, numbers[ids], rows, spans)
