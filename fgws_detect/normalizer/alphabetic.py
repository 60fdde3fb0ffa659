"""The steps for languages with an alphabet, in the order in which they run."""

import string
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from fgws_detect.text.batch import Batch
from fgws_detect.text.corrections import Correction, Pass, settle
from fgws_detect.text.stray import find_invisible
from fgws_detect.text.styled import find_marks, find_styled

from .alignment.corrector import WordCorrector
from .alignment.edits import WORD_STEPS
from .decoding.ciphers import CIPHER_STEPS, find_ciphers
from .decoding.encodings import find_encoded, find_spelt
from .decoding.spacing import find_spaced, find_unspaced
from .decoding.syllables import find_spaced_syllables, is_indic
from .decoding.throughout import find_cut_words, find_inserted, find_signs
from .folding import find_lookalikes, find_regional
from .lexicon.base import Lexicon
from .scan import Scan
from .screen import odd_rows
from .untouched import outside_addresses

SCRIPT_STEPS: dict[str, Pass] = {"invisible": find_invisible, "styled": outside_addresses(find_styled)}
"""The steps that need no lexicon, and so suit every language."""

STEPS = (
    "invisible",
    "marks",
    "styled",
    "upside-down",
    "reversed",
    "encoded",
    "lookalikes",
    "spaced",
    *WORD_STEPS,
)

# A longer text is read window by window, so that a correction makes the steps read only its own window again.
_LONGEST_WHOLE = 10_000
_WINDOW = 2_000
# Strings that are no words take all the time. After so many of their characters, only windows that are mostly
# words are read, and after the second number none.
_AMPLE, _MOST = 50_000, 300_000
_SHARE_IN_PROSE = 0.2


class AlphabeticCorrector:
    """Characters are folded first, then whole passages are decoded, and single words are aligned last."""

    def __init__(self, steps: Collection[str], lexicon: Lexicon, *, eager: bool) -> None:
        self._lexicon, self._words = lexicon, WordCorrector(steps, lexicon, eager=eager)
        of_characters: list[tuple[str, Pass]] = [
            ("styled", outside_addresses(find_regional)),  # first, as zero-width spaces tell it from flags
            ("invisible", find_invisible),
            ("marks", outside_addresses(find_marks)),
            ("styled", SCRIPT_STEPS["styled"]),
        ]
        chosen = [find for step, find in of_characters if step in steps]
        passes: list[tuple[Collection[str], Callable[[Scan], list[Correction]]]] = [
            (steps, lambda scan: [] if scan.is_ordinary else settle(scan.text, chosen, str)),
            (["encoded"], outside_addresses(find_encoded)),
            (["encoded"], find_spelt),
            (CIPHER_STEPS, partial(find_ciphers, steps=steps)),
            (["lookalikes"], outside_addresses(find_lookalikes)),
            (["spaced"], find_spaced),
            (["spaced"] if is_indic(lexicon) else [], outside_addresses(find_spaced_syllables)),
            (["inserted"], find_inserted),
            (["signs"], find_signs),
            (["split"], find_cut_words),
            (["run-together"], find_unspaced),
            (WORD_STEPS, self._words),
        ]
        self._passes = [find for serves, find in passes if any(step in steps for step in serves)]

    def __call__(self, texts: Sequence[str], batch: Batch | None) -> dict[int, list[Correction]]:
        found = {row: self._in_windows(text) for row, text in enumerate(texts) if len(text) > _LONGEST_WHOLE}
        rows = [row for row in range(len(texts)) if row not in found]
        read = partial(Scan, lexicon=self._lexicon)
        for row, needs_all in odd_rows(texts, rows, batch, self._words):
            scan = read(texts[row])
            if needs_all or self._words(scan):
                found[row] = settle(scan, self._passes, read)
        return found

    def _in_windows(self, text: str) -> list[Correction]:
        found: list[Correction] = []
        spent = 0
        for start, window in _windows(text):
            cost = _odd_characters(window, self._lexicon)
            if spent < _AMPLE or (spent < _MOST and cost < _SHARE_IN_PROSE * len(window)):
                spent += cost
                own = self([window], None).get(0, [])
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
