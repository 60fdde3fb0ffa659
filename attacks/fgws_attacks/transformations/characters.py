"""Changes to the letters of one word, in any alphabet."""

import unicodedata
from functools import cache
from random import Random
from string import ascii_lowercase

import regex

from fgws_detect.languages import Language
from fgws_detect.lexicons.lookalikes import TWINS

_GRAPHEME = regex.compile(r"\X")
_COMMON = 3.0  # the Zipf value of once in a million words


def graphemes(text: str) -> list[str]:
    """The letters as a reader counts them, each with its accents."""
    return list(text) if text.isascii() else _GRAPHEME.findall(text)


def alphabet(word: str, language: Language) -> str:
    """The letters that a slip could put into `word`: the language's, if they are of the word's script."""
    letters = _letters(language, _script(next(filter(str.isalpha, word), "a")))
    letters = letters or (ascii_lowercase if word.isascii() else word.lower())
    return letters.upper() if word.isupper() else letters


def misspellings(word: str, language: Language, random: Random) -> list[str]:
    """One swap of neighbours, one substitution, one deletion and one insertion, each at a random place."""
    if len(letters := graphemes(word)) < 2:
        return []
    others = alphabet(word, language)
    swap, insert = random.randrange(len(letters) - 1), random.randrange(1, len(letters))
    change, drop = random.randrange(len(letters)), random.randrange(len(letters))
    spellings = (
        [*letters[:swap], letters[swap + 1], letters[swap], *letters[swap + 2 :]],
        [*letters[:change], random.choice(others), *letters[change + 1 :]],
        [*letters[:drop], *letters[drop + 1 :]],
        [*letters[:insert], random.choice(others), *letters[insert:]],
    )
    return [
        typo
        for typo in dict.fromkeys(map("".join, spellings))
        if typo.lower() != word.lower() and not language.is_negation(typo)
    ]


def is_readable(typo: str, word: str, language: Language, *, may_be_a_word: bool = False) -> bool:
    """Whether a typo brings no offence in, and is no common word, which would read as itself: "fee" for "free"."""
    if not may_be_a_word and language.frequencies().get(typo.lower(), 0) >= _COMMON:
        return False
    return language.is_offensive(word) or not language.may_offend(typo)


def twins(letter: str) -> str:
    """The letters of other alphabets that most fonts draw as they draw `letter`."""
    return _twins().get(letter, "")


@cache
def _twins() -> dict[str, str]:
    groups = [latin + others for latin, others in TWINS.items()]
    return {letter: group.replace(letter, "") for group in groups for letter in group}


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


@cache
def _letters(language: Language, script: str) -> str:
    return "".join(letter for letter in language.alphabet if _script(letter) == script)
