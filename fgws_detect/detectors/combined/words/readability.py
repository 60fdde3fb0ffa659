"""Whether a word is one that a model of this domain and language can be expected to read."""

import regex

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


def unreadable_share(word: str, count: int, language: Language) -> float:
    """From 0 to 1, for a lower-case word that the domain has `count` times."""
    if word.isdecimal() and word.isascii():
        return _NUMBER
    length = round(length_of(word) + 0.01)
    if count >= _LEAST_COUNT[min(length, len(_LEAST_COUNT) - 1)]:
        return 0.0
    word = word if word.isascii() else language.fold(word)
    lacking = _LEAST_ZIPF[min(length, len(_LEAST_ZIPF) - 1)] - language.frequencies().get(word, 0.0)
    if lacking <= 0 or (3 < length <= _LONGEST_WORD and language.is_well_formed(word)):
        return 0.0
    return min(lacking, 1.0)
