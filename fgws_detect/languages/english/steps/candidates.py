"""What a string that is no word might stand for, whatever its context.

A cost says, in powers of ten, how rarely the word comes out as this string.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby, islice, product
from string import ascii_lowercase
from typing import NamedTuple

from rapidfuzz.distance import OSA

from fgws_detect.languages.english.keyboard import keyboard_neighbours
from fgws_detect.lexicons.lookalikes import SIGNS

from .lexicon import ONE_BILLION, Lexicon
from .near_spellings import squeeze
from .segmentation import segment

_VOWELS = "aeiouy"
_LONGEST_MISSPELT = 24
_MOST_DECODINGS = 700
# Asterisks blank out these words, though "shot" or "folk" would fit as well.
_BLANKED = re.compile("fuck|shit|bitch|ass|dick|cunt|damn|piss|cock|crap|bastard|whore|slut|hell|suck|pussy")


class Candidate(NamedTuple):
    words: str
    score: float
    """The frequency of `words`, less the cost of the disguise."""


def read_signs(token: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """Digits, signs and stray accents in the place of letters, and asterisks that blank letters out."""
    options = [_letters_for(char) for char in token]
    if token.isascii() and token.replace("'", "").isalpha():
        return
    if not all(options) or len(options) < 3 or len(options) > _LONGEST_MISSPELT:
        return
    for letters in islice(product(*options), _MOST_DECODINGS):
        word = "".join(letters)
        cost = 1.0 + sum(
            0.4 for letter, choice in zip(letters, options, strict=True) if letter != choice[0] != "e"
        )
        if lexicon.is_plain_word(word, least=1.5):
            yield Candidate(word, lexicon.zipf(word) - cost + 2 * bool("*" in token and _BLANKED.match(word)))
        elif "*" not in token and len(word) > 4:
            yield from (
                Candidate(words, score - cost - 1.2) for words, score in read_stretched(word, lexicon)
            )


def _letters_for(char: str) -> str:
    if char == "*":
        return "eaiou" + re.sub("[aeiou]", "", ascii_lowercase)
    if char in SIGNS or char.isascii():
        return SIGNS.get(char, char)
    accented = re.match(r"LATIN SMALL LETTER ([A-Z]) WITH", unicodedata.name(char, ""))
    return accented[1].lower() if accented else ""


def read_stretched(token: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """Letters held down. One doubled letter is left to spelling."""
    runs = _run_lengths(token)
    if len(runs) < 2 or len(token) - len(runs) < 2:
        return
    for index in lexicon.indexes:
        for word in index.alike_but_for_repeats(token):
            extra = [written - due for written, due in zip(runs, _run_lengths(word), strict=True)]
            if min(extra) >= 0 and (max(runs) > 2 or sum(extra) > 1) and lexicon.is_plain_word(word):
                # People stress "good" and "too" more readily than "god" and "to", whatever their counts.
                yield Candidate(word, min(lexicon.zipf(word), 5.3) + 0.6 * (len(word) - len(runs)) - 0.5)


def _run_lengths(word: str) -> list[int]:
    return [len(list(run)) for _, run in groupby(word)]


def read_run_together(token: str, lexicon: Lexicon) -> Iterator[Candidate]:
    if len(token) > 5 and token.isascii() and token.isalpha() and lexicon.zipf(token) < 1.5:
        reading = segment(token, lexicon, least=3.0, cut=0.5)
        if reading and 1 < len(reading.words) <= (len(token) + 1) / 2.5:
            yield Candidate(" ".join(reading.words), min(reading.zipf, ONE_BILLION) - 1.5)


def read_misspelt(token: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """One slip, or two in a long word that nobody is known to write."""
    if not 2 < len(token) <= _LONGEST_MISSPELT or not (token.isascii() and token.replace("'", "").isalpha()):
        return
    slips = 2 if len(token) > 7 and not lexicon.is_attested(token) else 1
    for index in lexicon.indexes:
        costs = dict.fromkeys(index.alike_but_for_repeats(token) if len(token) > 6 else (), 2.0)
        for word in index.near(token, deletions=slips):
            distance = OSA.distance(token, word, score_cutoff=slips)
            if distance <= slips:
                costs[word] = _slip_cost(token, word) if distance == 1 else costs.get(word, 5.4)
        for word, cost in costs.items():
            if lexicon.is_plain_word(word, least=1.5):
                # The very commonest words are neither hard to spell nor worth disguising.
                zipf = min(lexicon.zipf(word), 5.3 + 0.4 * (lexicon.zipf(word) - 5.3))
                yield Candidate(word, zipf - cost - (len(word) < 3))


def _slip_cost(typed: str, word: str) -> float:
    """There is one way to drop or swap a letter, and there are 25 to get it wrong, so those cost more."""
    at = next(
        (i for i, (a, b) in enumerate(zip(typed, word, strict=False)) if a != b), min(len(typed), len(word))
    )
    opening = 0.4 if at == 0 else 0.0
    if squeeze(typed) == squeeze(word):
        return 1.2
    if len(typed) < len(word):
        return opening + (1.6 if word[at] in _VOWELS else 1.9)
    if len(typed) > len(word):
        return opening + 2.7
    if typed[at + 1 :] != word[at + 1 :]:
        return opening + 1.5
    is_near = typed[at] in keyboard_neighbours(word[at]) or {typed[at], word[at]} <= set(_VOWELS)
    return opening + (2.4 if is_near else 2.8)
