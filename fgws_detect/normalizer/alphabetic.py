"""The steps for languages with an alphabet, in the order in which they run."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial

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
from .folding import find_lookalikes, find_regional, find_thin_spaces
from .lexicon.base import Lexicon
from .scan import Scan
from .screen import Screen
from .untouched import outside_addresses
from .windows import WINDOW, Stretch, odd_stretches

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
_DASH = re.compile("[\u2010-\u2015\u2212]")  # each is read as the hyphen that a keyboard has for it


class AlphabeticCorrector:
    """Characters are folded first, then whole passages are decoded, and single words are aligned last."""

    def __init__(self, steps: Collection[str], lexicon: Lexicon, *, eager: bool) -> None:
        self._lexicon, self._words = lexicon, WordCorrector(steps, lexicon, eager=eager)
        self._screen = Screen(self._words)
        of_characters: list[tuple[str, Pass]] = [
            ("styled", outside_addresses(find_regional)),  # first, as zero-width spaces tell it from flags
            ("invisible", find_invisible),
            ("marks", outside_addresses(find_marks)),
            ("styled", SCRIPT_STEPS["styled"]),
        ]
        chosen = [find for step, find in of_characters if step in steps]
        passes: list[tuple[Collection[str], Callable[[Scan], list[Correction]]]] = [
            (["invisible"], outside_addresses(find_thin_spaces)),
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
        texts = [text if text.isascii() else _DASH.sub("-", text) for text in texts]
        short = [row for row, text in enumerate(texts) if len(text) < 2 * WINDOW]
        odd = [
            Stretch(row, 0, texts[row], needs) for row, needs in self._screen.odd_rows(texts, short, batch)
        ]
        if len(short) < len(texts):
            odd += odd_stretches(texts, self._screen)
        found: dict[int, list[Correction]] = defaultdict(list)
        read = partial(Scan, lexicon=self._lexicon)
        align = lru_cache(1)(self._words)  # so that a text which it lets in is not aligned twice
        passes = [align if find is self._words else find for find in self._passes]
        for row, start, text, needs_all in odd:
            scan = read(text)
            if needs_all or align(scan):
                own = settle(scan, passes, read)
                found[row] += (one._replace(start=start + one.start, end=start + one.end) for one in own)
        return found
