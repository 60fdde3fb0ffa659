"""Changes to the letters of one word, in any alphabet."""

import unicodedata
from collections import Counter, defaultdict
from functools import cache
from itertools import islice
from random import Random
from string import ascii_lowercase

import regex

from fgws_detect.languages import Language
from fgws_detect.lexicons.lookalikes import TWINS

_GRAPHEME = regex.compile(r"\X")
_COMMON_WORDS, _MOST_LETTERS = 2000, 40


def graphemes(text: str) -> list[str]:
    """The letters as a reader counts them, each with its accents."""
    return list(text) if text.isascii() else _GRAPHEME.findall(text)


def alphabet(word: str, language: Language) -> str:
    """The letters that a slip could put into `word`: the language's commonest, in the word's script and case."""
    first = next(filter(str.isalpha, word), "a")
    letters = ascii_lowercase if word.isascii() else _letters(language).get(_script(first), word.lower())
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
def _letters(language: Language) -> dict[str, str]:
    uses = Counter(filter(str.isalpha, "".join(islice(language.frequencies(), _COMMON_WORDS))))
    by_script: dict[str, str] = defaultdict(str)
    for letter, _ in uses.most_common():
        by_script[_script(letter)] += letter
    return {script: letters[:_MOST_LETTERS] for script, letters in by_script.items()}
