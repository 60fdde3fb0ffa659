"""Sorting the attacks into those to fit on and those to test on."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fgws_detect.text import Text
from fgws_detect.text.samples import characters_in

from .attacking import Found
from .known import KnownAttack
from .split import Parts

KNOWN, KNOWN_PADDED = "known attacks", "known attacks, padded"

_GROWTH, _SLACK = 1.5, 20  # swapped words make a text no longer than this, in characters
_LONG = 0.9


class Collected(NamedTuple):
    """The arguments of a detector's `fit`, and the attacks that are held out."""

    texts: list[Text]
    attacked: list[bool]
    groups: list[int]
    held_out: list[Found]


def collect(parts: Parts, found: Mapping[Text, list[Found]], known: Sequence[KnownAttack]) -> Collected:
    """Padded texts are never fitted on: they would teach that long text is suspect."""
    longest = float(np.quantile(list(map(characters_in, parts.threshold)), _LONG))
    by_original = {text: list(attacks) for text, attacks in found.items()}
    for text, original, _ in known:
        is_padded = characters_in(text) > (
            _GROWTH * characters_in(original) + _SLACK if original else longest
        )
        one = Found(KNOWN_PADDED, "padding", text) if is_padded else Found(KNOWN, KNOWN, text)
        by_original.setdefault(original or text, []).append(one)

    alone = list(dict.fromkeys(attack.text for attack in known if not attack.original))
    clean, collected = set(parts.fit), Collected([], [], [], [])
    for group, original in enumerate(dict.fromkeys([*parts.fit, *Parts(alone, []).fit])):
        attacks = by_original.pop(original, [])
        collected.held_out.extend(one for one in attacks if one.family == "padding")
        # An attack that is pushed on often ends where the plain one did.
        own = dict.fromkeys([original] * (original in clean), False)
        own |= {one.text: True for one in attacks if one.family != "padding"}
        collected.texts.extend(own)
        collected.attacked.extend(own.values())
        collected.groups.extend([group] * len(own))
    collected.held_out.extend(one for attacks in by_original.values() for one in attacks if one.is_complete)
    return collected
