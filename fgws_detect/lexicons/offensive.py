"""Slurs, obscenities and insults. `scripts/derive_offensive_words.py` makes the table."""

import gzip
import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class OffensiveWords(NamedTuple):
    narrow: frozenset[str]
    """Words and phrases that are mostly meant to offend, in lower case."""
    wide: frozenset[str]
    """Those, and all that can offend in some sense, among them the vocabulary of sex, drugs and violence."""


@cache
def offensive_words(code: str) -> OffensiveWords:
    """The lists of a language, which are empty where we have none. Only the English ones hold inflections."""
    table = json.loads(gzip.decompress((files(__package__) / "data/offensive_words.json.gz").read_bytes()))
    narrow, others = table.get(code, ((), ()))
    return OffensiveWords(frozenset(narrow), frozenset((*narrow, *others)))


def has_stem_in(phrase: str, listed: frozenset[str]) -> bool:
    """Whether a phrase is listed, or has a word that is a listed one with another ending or within a compound."""
    whole, stems = _forms(listed)
    phrase = phrase.casefold()
    words = phrase.replace("-", " ").split()
    return phrase in whole or any(_is_inflected(word, stems) or _holds(word, whole) for word in words)


def _is_inflected(word: str, stems: frozenset[str]) -> bool:
    """The shorter a stem, the shorter the ending that it may take."""
    return word in stems or any(
        word[:-size] in stems for size in (1, 2, 3) if len(word) - size > min(size + 1, 3)
    )


def _holds(word: str, whole: frozenset[str]) -> bool:
    """Whether a listed word of five letters or more lies inside it."""
    return any(
        word[start : start + size] in whole for size in range(5, 16) for start in range(len(word) - size + 1)
    )


@cache
def _forms(listed: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
    """The case-folded words, and their stems: the same with up to two last letters cut off the longer ones."""
    whole = frozenset(word.casefold() for word in listed)
    return whole, whole | {word[:-cut] for word in whole for cut in (1, 2) if len(word) >= 2 + 3 * cut}
