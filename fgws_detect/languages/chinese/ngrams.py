"""A model of which character follows which in Chinese. `scripts/derive_chinese_ngrams.py` makes its table."""

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

HAN = "㐀-鿿"
BREAK = "|"
"""Stands for punctuation, a space or the edge of the text."""
OTHER = "x"
"""Stands for a letter or digit that is not Chinese."""
STEPS_PER_POWER = 10

_NOT_ALPHANUMERIC = re.compile(r"[\W_]")
_NOT_HAN = re.compile(f"[^{HAN}{BREAK}]")
# Every context keeps this much probability for what was never seen after it.
_LEAST_LEFT = 0.1


def symbols(text: str) -> str:
    """The text as the model sees it, character for character."""
    return _NOT_HAN.sub(OTHER, _NOT_ALPHANUMERIC.sub(BREAK, text))


class Ngrams(NamedTuple):
    """P(z | xy) = follows[xyz] + left[xy] * P(z | y), and likewise for P(z | y) down to follows[z]."""

    follows: dict[str, float]
    left: dict[str, float]


@cache
def chinese_ngrams() -> Ngrams:
    model = Ngrams({}, {})
    with (files(__package__) / "data/chinese_ngrams.npz").open("rb") as file, np.load(file) as arrays:
        contexts, context_shares = np.array([""]), np.ones(1)
        for order in (1, 2, 3):
            codes = np.ascontiguousarray(arrays[f"codes{order}"].T, dtype=np.uint32)
            grams = codes.view(f"U{order}").ravel()
            shares = 10 ** (arrays[f"rarity{order}"] / -STEPS_PER_POWER)
            prefixes = grams.astype(f"U{order - 1}") if order > 1 else np.full(len(grams), "")
            parent = np.searchsorted(contexts, prefixes)
            follows = shares / context_shares[parent]
            listed = np.bincount(parent, follows, minlength=len(contexts))
            follows /= np.maximum(listed / (1 - _LEAST_LEFT), 1)[parent]
            model.follows.update(zip(grams.tolist(), follows.tolist(), strict=True))
            left = np.maximum(1 - listed[listed > 0], _LEAST_LEFT)
            model.left.update(zip(contexts[listed > 0].tolist(), left.tolist(), strict=True))
            contexts, context_shares = grams, shares
    return model
