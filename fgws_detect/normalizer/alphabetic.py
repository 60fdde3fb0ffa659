"""The steps for languages with an alphabet, in the order in which they run."""

import string
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from fgws_detect.text.corrections import Correction, Pass, Settled, settle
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
from .untouched import outside_addresses
from .words.corrector import WORD_STEPS, WordCorrector

SCRIPT_STEPS: dict[str, Pass] = {"invisible": find_invisible, "styled": outside_addresses(find_styled)}
"""The steps that need no lexicon, and so suit every language."""

STEPS = ("invisible", "marks", "styled", *CIPHER_STEPS, "spaced", *WORD_STEPS)

_LONGEST_WHOLE = 10_000
_WINDOW = 2_000
# Strings that are no words take all the time. After so many of their characters, only windows that are mostly
# words are read, and after the second number none.
_AMPLE, _MOST = 50_000, 300_000
_SHARE_IN_PROSE = 0.2


def passes(steps: Collection[str], lexicon: Lexicon, *, eager: bool = False) -> list[Pass]:
    """The passes that carry out `steps`. Those that read a whole passage come before those that mend one word."""
    of_characters: list[tuple[str, Pass]] = [
        ("styled", outside_addresses(find_regional)),  # zero-width spaces keep its letters from being flags
        ("invisible", find_invisible),
        ("marks", outside_addresses(find_marks)),
        ("styled", SCRIPT_STEPS["styled"]),
    ]
    of_words: list[tuple[Collection[str], Pass]] = [
        (["inserted"], partial(find_markup, lexicon=lexicon)),
        (["encoded"], outside_addresses(partial(find_encoded, lexicon=lexicon))),
        (CIPHER_STEPS, partial(find_ciphers, lexicon=lexicon, steps=steps)),
        (["lookalikes"], outside_addresses(partial(find_lookalikes, lexicon=lexicon))),
        (["spaced"], partial(find_spaced, lexicon=lexicon)),
        (["spaced"] * is_indic(lexicon), outside_addresses(partial(find_spaced_syllables, lexicon=lexicon))),
        (["inserted"], outside_addresses(partial(find_inserted, lexicon=lexicon))),
        (["run-together"], partial(find_unspaced, lexicon=lexicon)),
        (WORD_STEPS, WordCorrector([step for step in WORD_STEPS if step in steps], lexicon, eager=eager)),
    ]
    passes: list[Pass] = [
        partial(_find_odd_characters, [find for step, find in of_characters if step in steps], lexicon),
        *(find for serves, find in of_words if any(step in steps for step in serves)),
    ]
    return [Settled(partial(read_in_windows, passes, lexicon))]


def _find_odd_characters(passes: list[Pass], lexicon: Lexicon, text: str) -> list[Correction]:
    """What `passes` find, one after another. Most texts have no character that concerns them."""
    return [] if not passes or lexicon.is_ordinary(text) else settle(text, passes)[1]


def read_in_windows(passes: Sequence[Pass], lexicon: Lexicon, text: str) -> list[Correction]:
    """All that `passes` find. A repair makes them read its own window again, and not the whole text."""
    if len(text) <= _LONGEST_WHOLE:
        return settle(text, passes)[1]
    found: list[Correction] = []
    spent = 0
    for start, window in _windows(text):
        cost = _odd_characters(window, lexicon)
        if spent < _AMPLE or (spent < _MOST and cost < _SHARE_IN_PROSE * len(window)):
            spent += cost
            found += [c._replace(start=start + c.start, end=start + c.end) for c in settle(window, passes)[1]]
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
