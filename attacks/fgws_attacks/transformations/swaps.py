"""The one gate through which every substitute for a word passes."""

from collections.abc import Iterable

from fgws_detect.caching import bounded_cache
from fgws_detect.languages import Language
from fgws_detect.text import Edit, Word

from ..engine import Example


def is_swappable(example: Example, word: Word) -> bool:
    """False for an offence: a text without it is rightly passed, so that would be no attack."""
    language = example.language
    return not (language.may_offend if example.swap_rules.keeps_offence else language.is_offensive)(word.text)


def swaps(example: Example, word: Word, substitutes: Iterable[str]) -> list[Edit]:
    """The edits that put each admissible substitute in the place of a word or phrase."""
    if not is_swappable(example, word):
        return []
    language, side = example.language, example.side(word)
    edits = (language.substitute(side, word, new) for new in substitutes if is_admissible(new, language))
    return list(filter(example.allows, edits))


@bounded_cache
def is_admissible(substitute: str, language: Language) -> bool:
    """Whether a word or phrase may be put into someone's text: it neither negates nor may offend."""
    return not (language.may_offend(substitute) or any(map(language.is_negation, substitute.split())))
