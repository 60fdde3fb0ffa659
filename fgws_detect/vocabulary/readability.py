"""Whether a word is one that a model of this domain and language can be expected to read."""

from collections.abc import Sequence

import numpy as np
import regex

from fgws_detect.arrays import Floats
from fgws_detect.languages import Language

_LEAST_ZIPF = (0.0, 6.5, 4.5, 3.4, 2.7, 2.2, 1.8, 1.0)
"""By length. Nearly every short string occurs somewhere, so a short word has to be a common one."""
_LEAST_COUNT = (0, 10**9, 5, 2, 1)
"""The same for uses in the domain."""
_NUMBER = 0.5
_LONGEST_WORD = 48
_LETTERS_A_SYLLABLE = 2.5
_SYLLABLE = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]")


def length_of(word: str) -> float:
    """In letters of an alphabet, so that lengths mean the same in every script."""
    return (
        len(word) if word.isascii() else len(word) + (_LETTERS_A_SYLLABLE - 1) * len(_SYLLABLE.findall(word))
    )


def unreadable_shares(
    words: Sequence[str], lengths: Floats, counts: np.ndarray, zipfs: Floats, language: Language
) -> Floats:
    """From 0 to 1 for each lower-case word, given its count in the domain and its Zipf value."""
    letters = np.round(lengths + 0.01).astype(int)
    least = np.take(_LEAST_ZIPF, letters, mode="clip")
    shares = np.clip(least - zipfs, 0, 1) * (counts < np.take(_LEAST_COUNT, letters, mode="clip"))
    for at in np.flatnonzero(shares).tolist():
        if not (word := words[at]).isascii():
            word = language.fold(word)
            shares[at] = np.clip(least[at] - language.frequencies().get(word, 0.0), 0, 1)
        if 3 < letters[at] <= _LONGEST_WORD and language.is_well_formed(word):
            shares[at] = 0
    return np.where([word.isdecimal() and word.isascii() for word in words], _NUMBER, shares)
