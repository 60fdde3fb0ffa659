"""Units of one word, or of two where the thesaurus knows them as a phrase."""

from fgws_detect.languages.base import Reading
from fgws_detect.lexicons.thesaurus import PARTS_OF_SPEECH
from fgws_detect.text import Edit, Word

from ..engine import Example
from .options import Options
from .synonyms import Synonyms


def units(example: Example, synonyms: Synonyms) -> Options:
    """From left to right, so that no two units overlap."""
    options: Options = {}
    content, words = set(example.content_words), example.words
    index = 0
    while index < len(words):
        pair = words[index : index + 2]
        if len(pair) == 2 and content.intersection(pair) and (phrase := _phrase(example, synonyms, *pair)):
            options |= phrase
            index += 2
            continue
        if pair[0] in content and (edits := synonyms(example, pair[0])):
            options[pair[0]] = edits
        index += 1
    return options


def _phrase(example: Example, synonyms: Synonyms, first: Word, second: Word) -> Options:
    language, side = example.language, example.side(first)
    if first.field != second.field or side[first.end : second.start] != " ":
        return {}
    if language.is_negation(first.text) or language.is_negation(second.text):
        return {}
    unit = Word(first.start, second.end, side[first.start : second.end], first.field)
    forms = (
        language.inflect(synonym, tag)
        for lemma, pos, tag in _readings(example, first, second)
        for synonym in synonyms.thesaurus.synonyms(lemma, pos)
    )
    edits: list[Edit] = [
        language.substitute(side, unit, form)
        for form in dict.fromkeys(filter(None, forms))
        if form != unit.text.lower() and not any(map(language.is_negation, form.split()))
    ]
    return {unit: allowed} if (allowed := list(filter(example.allows, edits))) else {}


def _readings(example: Example, first: Word, second: Word) -> list[Reading]:
    """A verb phrase inflects its first word, a noun phrase its last, and others neither."""
    language = example.language
    one, two = first.text.lower(), second.text.lower()
    verbs = (r for r in language.readings(one, example.tags[first]) if r.pos == "VERB")
    nouns = (r for r in language.readings(two, example.tags[second]) if r.pos == "NOUN")
    fixed = language.readings(f"{one} {two}")[: len(PARTS_OF_SPEECH)]
    return [
        *(reading._replace(lemma=f"{reading.lemma} {two}") for reading in verbs),
        *(reading._replace(lemma=f"{one} {reading.lemma}") for reading in nouns),
        *(reading for reading in fixed if reading.pos in ("ADJ", "ADV")),
    ]
