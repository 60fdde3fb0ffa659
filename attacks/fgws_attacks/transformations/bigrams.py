"""Units of one word, or of two where the thesaurus knows them as a phrase."""

from itertools import pairwise

from fgws_detect.languages.base import Analysis
from fgws_detect.lexicons.thesaurus import PARTS_OF_SPEECH
from fgws_detect.text import Word

from ..engine import Example
from ..searches.options import Options, options_of
from .swaps import is_swappable, swaps
from .synonyms import Synonyms


def units(example: Example, synonyms: Synonyms) -> Options:
    """A bigram's words stay units of their own, since a phrase often has fewer synonyms than they have."""
    options = options_of(example, synonyms)
    content = set(example.content_words)
    for first, second in pairwise(example.words):
        if first in content or second in content:
            options |= _phrase(example, synonyms, first, second)
    return {
        unit: options[unit] for unit in sorted(options, key=lambda unit: (unit.field, unit.start, -unit.end))
    }


def _phrase(example: Example, synonyms: Synonyms, first: Word, second: Word) -> Options:
    language, side = example.language, example.side(first)
    if first.field != second.field or side[first.end : second.start] != " ":
        return {}
    if any(language.is_negation(word.text) or not is_swappable(example, word) for word in (first, second)):
        return {}
    unit = Word(first.start, second.end, side[first.start : second.end], first.field)
    forms = (
        language.inflect(synonym, tag)
        for lemma, pos, tag in _analyses(example, first, second)
        for synonym in synonyms.thesaurus(language, example.swap_rules).synonyms(lemma, pos)
    )
    edits = swaps(
        example, unit, (form for form in dict.fromkeys(forms) if form and form != unit.text.lower())
    )
    return {unit: edits} if edits else {}


def _analyses(example: Example, first: Word, second: Word) -> list[Analysis]:
    """A verb phrase inflects its first word, a noun phrase its last, and others neither."""
    language = example.language
    one, two = first.text.lower(), second.text.lower()
    verbs = (r for r in language.analyses(one, example.tags[first]) if r.pos == "VERB")
    nouns = (r for r in language.analyses(two, example.tags[second]) if r.pos == "NOUN")
    fixed = language.analyses(f"{one} {two}")[: len(PARTS_OF_SPEECH)]
    return [
        *(analysis._replace(lemma=f"{analysis.lemma} {two}") for analysis in verbs),
        *(analysis._replace(lemma=f"{one} {analysis.lemma}") for analysis in nouns),
        *(analysis for analysis in fixed if analysis.pos in ("ADJ", "ADV")),
    ]
