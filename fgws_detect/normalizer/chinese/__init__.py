"""The steps that normalise Chinese."""

from collections.abc import Collection, Mapping

from fgws_detect.text.corrections import Pass
from fgws_detect.text.stray import find_invisible
from fgws_detect.text.styled import find_styled

from .forms import Simplifier, find_variants
from .model import CharacterModel, learn
from .phrases import PHRASE_STEPS, PhraseCorrector

__all__ = ["STEPS", "learn", "passes"]

STEPS = ("invisible", "styled", "variants", "traditional", *PHRASE_STEPS)


def passes(steps: Collection[str], *, allow: Collection[str], vocabulary: Mapping[str, int]) -> list[Pass]:
    available: dict[str, Pass] = {
        "invisible": find_invisible,
        "styled": find_styled,
        "variants": find_variants,
    }
    chosen = [find for step, find in available.items() if step in steps]
    if "traditional" in steps:
        chosen.append(Simplifier(allow))
    if phrase_steps := [step for step in PHRASE_STEPS if step in steps]:
        chosen.append(PhraseCorrector(phrase_steps, CharacterModel(vocabulary), allow))
    return chosen
