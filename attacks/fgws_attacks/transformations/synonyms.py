"""Synonym candidates that keep a word's part of speech, inflection and meaning."""

from fgws_detect.languages import get_language
from fgws_detect.lexicons.hownet import HowNet
from fgws_detect.lexicons.thesaurus import PartOfSpeech, Thesaurus, as_thesaurus
from fgws_detect.lexicons.wordnet_table import WordNet
from fgws_detect.text import Edit, Word, match_case

from ..constraints.meaning import adds_no_polarity, word_class
from ..engine import Example
from ..settings import Settings
from .sememes import CommonSememes

_LEAST_SHARE = 0.2


class EverySense:
    """WordNet less what would turn the verdict: it has "awful" for "amazing", and "bad" for "big"."""

    def __init__(self, wordnet: Thesaurus) -> None:
        self.wordnet = wordnet

    def synonyms(self, lemma: str, pos: PartOfSpeech) -> list[str]:
        return [word for word in self.wordnet.synonyms(lemma, pos) if adds_no_polarity(lemma, word)]


class CommonSenses:
    """WordNet without the meanings that a reader would not think of, such as "bang" for "love"."""

    def __init__(self, wordnet: WordNet) -> None:
        self.wordnet = wordnet

    def synonyms(self, lemma: str, pos: PartOfSpeech) -> list[str]:
        """Those whose first meaning is a common one of `lemma`. An adjective's second meaning will do too."""
        senses = self.wordnet.senses(lemma, pos)
        uses = sum(sense.uses for sense in senses)
        depth = 2 if pos in ("ADJ", "ADV") else 1
        common = [s for s in senses if s.uses >= _LEAST_SHARE * uses] if uses >= 3 else senses[:depth]
        words = (word for sense in common for word, rank in sense.synonyms if rank < depth)
        return [word for word in dict.fromkeys(words) if _is_safe(lemma, word, pos)]


def _is_safe(lemma: str, synonym: str, pos: PartOfSpeech) -> bool:
    """A word of another class, or a phrase, seldom fits the sentence."""
    if not adds_no_polarity(lemma, synonym):
        return False
    if " " in synonym:
        return pos == "ADV"
    return pos != "NOUN" or word_class(synonym).startswith("NN")


class Synonyms:
    def __init__(self, thesaurus: Thesaurus) -> None:
        self.thesaurus = thesaurus

    @classmethod
    def from_settings(cls, settings: Settings) -> "Synonyms":
        """The user's thesaurus, or the language's own, or else HowNet."""
        thesaurus = as_thesaurus(settings.synonyms) or get_language(settings.language).thesaurus()
        if thesaurus is None or isinstance(thesaurus, HowNet):
            return cls(CommonSememes.from_settings(settings))
        if settings.substitutes == "unfiltered":
            return _Unfiltered(thesaurus)
        if isinstance(thesaurus, WordNet):
            return cls(CommonSenses(thesaurus) if settings.substitutes == "close" else EverySense(thesaurus))
        return cls(thesaurus)

    def __call__(self, example: Example, word: Word) -> list[Edit]:
        language = example.language
        edits = (
            language.substitute(example.side(word), word, synonym)
            for synonym in language.synonyms(word.text, self.thesaurus, example.tags[word])
            if not any(map(language.is_negation, synonym.split()))
        )
        return list(filter(example.allows, edits))


class _Unfiltered(Synonyms):
    """TextAttack's candidates: single-word lemmas of any part of speech, neither inflected nor guarded."""

    def __call__(self, example: Example, word: Word) -> list[Edit]:
        analyses = example.language.analyses(word.text.lower())
        lemmas = dict.fromkeys(s for r in analyses for s in self.thesaurus.synonyms(r.lemma, r.pos))
        return [
            Edit(word.start, word.end, match_case(lemma, word.text), word.field)
            for lemma in lemmas
            if " " not in lemma and lemma != word.text.lower()
        ]
