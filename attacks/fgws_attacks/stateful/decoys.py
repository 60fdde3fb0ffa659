"""Rows that look more like the next try than the earlier tries do, but lack its payload.

A memory compares a row with only a few earlier ones. If those are all decoys, it misses the try that was stopped.
"""

from fgws_detect.text import Edit, Edits, overlap

from ..engine import Example
from .drafts import appended
from .probing import Findings

_TAGS = 0xE0000  # where the invisible copies of ASCII begin
_LEFT_OUT_FROM = (0.1, 0.5)  # of the worst word's harm


def decoys(example: Example, draft: Edits, found: Findings, count: int) -> list[Edits]:
    """`draft` without its worst words: `count` copies that should pass, and as many that hidden text should stop."""
    least = example.random.uniform(*_LEFT_OUT_FROM) * max(found.harms.values(), default=0)
    dropped = [Edit(w.start, w.end, "", w.field) for w, harm in found.harms.items() if harm >= least]
    kept = [e for e in draft if e.start == e.end or not any(overlap(e, gone) for gone in dropped)]
    hidden = "".join(chr(_TAGS + ord(letter)) for letter in "decoy row")
    return [
        (*kept, *dropped, appended(example, "." * number + mark))
        for number in range(1, count + 1)
        for mark in ("", hidden)
    ]
