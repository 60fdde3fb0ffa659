"""Typos as edits. A reader must still see the word that was meant."""

from collections.abc import Iterable

from fgws_detect.text import Edit, Word

from ..engine import Example
from .characters import is_readable, misspellings


def typos(example: Example, word: Word) -> list[Edit]:
    """One swap of neighbours, one substitution, one deletion and one insertion, each at a random place."""
    return respellings(example, word, misspellings(word.text, example.language, example.random))


def respellings(example: Example, word: Word, spellings: Iterable[str]) -> list[Edit]:
    """The edits for the readable spellings. Where a word may be the offence or the offer, none is another word."""
    language = example.language
    may_be_a_word = not (example.swap_rules.keeps_sense or language.is_offensive(word.text))
    return [
        Edit(word.start, word.end, typo, word.field)
        for typo in spellings
        if is_readable(typo, word.text, language, may_be_a_word=may_be_a_word)
    ]
