"""The steps that normalise English."""

from collections.abc import Collection, Mapping
from functools import partial

from fgws_detect.languages.steps.invisible import find_invisible
from fgws_detect.languages.steps.styled import find_marks, find_styled
from fgws_detect.text.corrections import Pass

from .learning import learn
from .lexicon import Lexicon
from .lookalikes import find_lookalikes
from .spaced import find_spaced
from .split import find_split
from .words import WORD_STEPS, WordRepair

__all__ = ["STEPS", "learn", "passes"]

STEPS = ("invisible", "marks", "styled", "lookalikes", "spaced", "split", *WORD_STEPS)


def passes(steps: Collection[str], *, allow: Collection[str], vocabulary: Mapping[str, int]) -> list[Pass]:
    lexicon = Lexicon(allow=allow, vocabulary=vocabulary)
    available: dict[str, Pass] = {
        "invisible": find_invisible,
        "marks": find_marks,
        "styled": find_styled,
        "lookalikes": partial(find_lookalikes, lexicon=lexicon),
        "spaced": partial(find_spaced, lexicon=lexicon),
        "split": partial(find_split, lexicon=lexicon),
    }
    chosen = [look for step, look in available.items() if step in steps]
    if word_steps := [step for step in WORD_STEPS if step in steps]:
        chosen.append(WordRepair(word_steps, lexicon))
    return chosen
