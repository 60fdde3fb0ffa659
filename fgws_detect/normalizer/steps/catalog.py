"""The steps for languages with an alphabet, in the order in which they run."""

from collections.abc import Collection
from functools import partial

from fgws_detect.text.corrections import Correction, Pass, Settled, settle
from fgws_detect.text.stray import find_invisible
from fgws_detect.text.styled import find_marks, find_styled

from .ciphers import CIPHER_STEPS, find_ciphers
from .encoded import find_encoded
from .inserted import find_inserted
from .lexicon import Lexicon
from .lookalikes import find_lookalikes
from .markup import find_markup
from .regional import find_regional
from .spaced import find_spaced
from .spans import outside_addresses
from .syllables import find_spaced_syllables, is_indic
from .unspaced import find_unspaced
from .windows import read_in_windows
from .words import WORD_STEPS, WordRepair

SCRIPT_STEPS: dict[str, Pass] = {"invisible": find_invisible, "styled": outside_addresses(find_styled)}
"""The steps that need no lexicon, and so suit every language."""

STEPS = ("invisible", "marks", "styled", *CIPHER_STEPS, "spaced", *WORD_STEPS)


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
        (WORD_STEPS, WordRepair([step for step in WORD_STEPS if step in steps], lexicon, eager=eager)),
    ]
    looks: list[Pass] = [
        partial(_find_odd_characters, [look for step, look in of_characters if step in steps], lexicon),
        *(look for serves, look in of_words if any(step in steps for step in serves)),
    ]
    return [Settled(partial(read_in_windows, looks, lexicon))]


def _find_odd_characters(looks: list[Pass], lexicon: Lexicon, text: str) -> list[Correction]:
    """What `looks` find, one after another. Most texts have no character that concerns them."""
    return [] if not looks or lexicon.is_ordinary(text) else settle(text, looks)[1]
