"""The steps for languages with an alphabet, in the order in which they run."""

import string
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from fgws_detect.text.batch import Batch
from fgws_detect.text.corrections import Correction, Pass, settle
from fgws_detect.text.stray import find_invisible
from fgws_detect.text.styled import find_marks, find_styled

from .lexicon.base import Lexicon
from .passages.ciphers import CIPHER_STEPS, find_ciphers
from .passages.encoded import find_encoded
from .passages.inserted import find_inserted
from .passages.lookalikes import find_lookalikes
from .passages.markup import find_markup
from .passages.regional import find_regional
from .passages.spaced import find_spaced, find_spaced_syllables, is_indic
from .passages.unspaced import find_unspaced
from .scan import Scan
from .screen import Screen
from .untouched import outside_addresses
from .words.corrector import WORD_STEPS, WordCorrector

SCRIPT_STEPS: dict[str, Pass] = {"invisible": find_invisible, "styled": outside_addresses(find_styled)}
"""The steps that need no lexicon, and so suit every language."""

STEPS = ("invisible", "marks", "styled", *CIPHER_STEPS, "spaced", *WORD_STEPS)

# A longer text is read window by window, so that a correction makes the steps read only its own window again.
_LONGEST_WHOLE = 10_000
_WINDOW = 2_000
# Strings that are no words take all the time. After so many of their characters, only windows that are mostly
# words are read, and after the second number none.
_AMPLE, _MOST = 50_000, 300_000
_SHARE_IN_PROSE = 0.2


class AlphabeticCorrector:
    """Odd characters are mended first, then whole passages, and single words last."""

    def __init__(self, steps: Collection[str], lexicon: Lexicon, *, eager: bool) -> None:
        self._lexicon, self._screen = lexicon, Screen(lexicon)
        self._words = WordCorrector([step for step in WORD_STEPS if step in steps], lexicon, eager=eager)
        of_characters: list[tuple[str, Pass]] = [
            (
                "styled",
                outside_addresses(find_regional),
            ),  # zero-width spaces keep its letters from being flags
            ("invisible", find_invisible),
            ("marks", outside_addresses(find_marks)),
            ("styled", SCRIPT_STEPS["styled"]),
        ]
        chosen = [find for step, find in of_characters if step in steps]
        passes: list[tuple[Collection[str], Callable[[Scan], list[Correction]]]] = [
            (steps, lambda scan: [] if scan.is_ordinary else settle(scan.text, chosen, str)),
            (["inserted"], find_markup),
            (["encoded"], outside_addresses(find_encoded)),
            (CIPHER_STEPS, partial(find_ciphers, steps=steps)),
            (["lookalikes"], outside_addresses(find_lookalikes)),
            (["spaced"], find_spaced),
            (["spaced"] if is_indic(lexicon) else [], outside_addresses(find_spaced_syllables)),
            (["inserted"], outside_addresses(find_inserted)),
            (["run-together"], find_unspaced),
            (WORD_STEPS, self._words),
        ]
        self._passes = [find for serves, find in passes if any(step in steps for step in serves)]

    def __call__(self, texts: Sequence[str], batch: Batch | None) -> dict[int, list[Correction]]:
        found = {row: self._in_windows(text) for row, text in enumerate(texts) if len(text) > _LONGEST_WHOLE}
        for scans in self._screen.odd_rows(
            texts, [row for row in range(len(texts)) if row not in found], batch
        ):
            if len(scans) > 1:  # new words are searched for together
                self._words.options([token for scan in scans.values() for token in scan.unknown])
            for row, scan in scans.items():
                found[row] = self._settle(scan)
        return found

    def _settle(self, scan: Scan) -> list[Correction]:
        """In a text of known words and no signs, there is nothing to do but join pieces."""
        is_odd = scan.has_signs or scan.unknown or scan.has_single_letters() or self._words(scan)
        return settle(scan, self._passes, self._screen.scan) if is_odd else []

    def _in_windows(self, text: str) -> list[Correction]:
        found: list[Correction] = []
        spent = 0
        for start, window in _windows(text):
            cost = _odd_characters(window, self._lexicon)
            if spent < _AMPLE or (spent < _MOST and cost < _SHARE_IN_PROSE * len(window)):
                spent += cost
                own = self._settle(self._screen.scan(window))
                found += [c._replace(start=start + c.start, end=start + c.end) for c in own]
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
