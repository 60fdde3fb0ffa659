"""Reading a very long text piece by piece, in bounded time."""

import string
from collections.abc import Iterator, Sequence

from fgws_detect.text.corrections import Correction, Pass, settle

from .lexicon import Lexicon

_LONGEST_WHOLE = 10_000
_WINDOW = 2_000
# Strings that are no words take all the time. After so many of their characters, only windows that are mostly
# words are read, and after the second number none.
_AMPLE, _MOST = 50_000, 300_000
_SHARE_IN_PROSE = 0.2


def read_in_windows(looks: Sequence[Pass], lexicon: Lexicon, text: str) -> list[Correction]:
    """All that `looks` find. A repair makes them read its own window again, and not the whole text."""
    if len(text) <= _LONGEST_WHOLE:
        return settle(text, looks)[1]
    found: list[Correction] = []
    spent = 0
    for start, window in _windows(text):
        cost = _odd_characters(window, lexicon)
        if spent < _AMPLE or (spent < _MOST and cost < _SHARE_IN_PROSE * len(window)):
            spent += cost
            found += [c._replace(start=start + c.start, end=start + c.end) for c in settle(window, looks)[1]]
    return found


def _windows(text: str) -> Iterator[tuple[int, str]]:
    """Each ends with a paragraph, a line, a sentence or a word, whichever comes soon enough."""
    start = 0
    while start < len(text):
        least, most = start + _WINDOW, start + _LONGEST_WHOLE
        gaps = (text.find(gap, least, least + _WINDOW) for gap in ("\n\n", "\n", ". ", "  "))
        gap = next((at for at in gaps if at >= 0), text.find(" ", least, most))
        end = gap + 1 if gap >= 0 else most
        yield start, text[start:end]
        start = end


def _odd_characters(window: str, lexicon: Lexicon) -> int:
    """A stray letter counts with its space."""
    words, short_words = lexicon.words, lexicon.short_words
    chunks = [chunk.strip(string.punctuation) or chunk for chunk in lexicon.fold(window).split()]
    return sum(len(c) + 1 for c in chunks if c not in (words if len(c) > 2 else short_words))
