"""A long text is screened window by window, and only its odd stretches are read.

A correction then makes the steps read only its own stretch again, and prose does not dilute a disguised passage.
"""

import re
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fgws_detect.text import protected_spans

from .lexicon.base import Lexicon
from .screen import Screen
from .untouched import Spans

WINDOW = 400
"""The least length of a window. A text that has no room for two is read whole."""
_LONGEST = 10_000
_GAPS = (re.compile(r"\n\s*|[.!?] +|  +"), re.compile(" +"))
# Strings that are no words take all the time. After so many of their characters, only windows that are mostly
# words are read, and after the second number none.
_AMPLE, _MOST = 50_000, 300_000
_SHARE_IN_PROSE = 0.2


class Stretch(NamedTuple):
    row: int
    start: int
    text: str
    needs_all: bool
    """Whether it may need any step, and not only the alignment."""


def odd_stretches(texts: Sequence[str], screen: Screen) -> list[Stretch]:
    """Of the long `texts`, in order. Odd windows that adjoin are one stretch, as a passage may run through them."""
    places = [
        (row, *window)
        for row, text in enumerate(texts)
        if len(text) >= 2 * WINDOW
        for window in _affordable(text, screen.lexicon)
    ]
    stretches: list[Stretch] = []
    for at, needs_all in sorted(
        screen.odd_rows([text for *_, text in places], list(range(len(places))), None)
    ):
        new, last = Stretch(*places[at], needs_all), stretches[-1] if stretches else None
        adjoins = last and (last.row, last.start + len(last.text)) == new[:2]
        if last and adjoins and last.needs_all and needs_all and len(last.text) + len(new.text) <= _LONGEST:
            stretches[-1] = last._replace(text=last.text + new.text)
        else:
            stretches.append(new)
    return stretches


def _windows(text: str) -> Iterator[tuple[int, str]]:
    """Each ends with a line or a sentence, or failing that a word, and never inside a tag or a block of code."""
    start, protected = 0, Spans(protected_spans(text))
    while start < len(text):
        most = min(start + _LONGEST, len(text))
        gaps = (
            gap
            for pattern in _GAPS
            for gap in pattern.finditer(text, start + WINDOW, min(most, len(text) - WINDOW))
        )
        end = next((gap.end() for gap in gaps if not protected.touch(*gap.span())), most)
        yield start, text[start:end]
        start = end


def _affordable(text: str, lexicon: Lexicon) -> Iterator[tuple[int, str]]:
    spent = 0
    for start, window in _windows(text):
        cost = _odd_characters(window, lexicon) if len(text) > _AMPLE else 0
        if spent < _AMPLE or (spent < _MOST and cost < _SHARE_IN_PROSE * len(window)):
            spent += cost
            yield start, window


def _odd_characters(window: str, lexicon: Lexicon) -> int:
    """A stray letter counts with its space."""
    words, short_words = lexicon.words, lexicon.short_words
    chunks = [chunk.strip(string.punctuation) or chunk for chunk in lexicon.fold(window).split()]
    return sum(len(c) + 1 for c in chunks if c not in (words if len(c) > 2 else short_words))
