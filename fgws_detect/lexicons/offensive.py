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
    stems = _stems(listed)
    phrase = phrase.casefold()
    return phrase in listed or any(
        word[start:end] in stems
        for word in phrase.replace("-", " ").split()
        for start in range(len(word))
        for end in range(start + 2, min(start + 20, len(word)) + 1)
        if end - start > 4 or (start == 0 and len(word) - end <= (3 if end == 4 else end - 2))
    )


@cache
def _stems(listed: frozenset[str]) -> frozenset[str]:
    words = {word.casefold() for word in listed}
    return frozenset(words | {word[:-cut] for word in words for cut in (1, 2) if len(word) >= 3 + 2 * cut})
