"""Synonym candidates that keep a word's part of speech, inflection and meaning."""

from fgws_detect.languages import get_language
from fgws_detect.lexicons.hownet import HowNet
from fgws_detect.lexicons.thesaurus import PartOfSpeech, Thesaurus
from fgws_detect.lexicons.wordnet import WordNet, as_thesaurus
from fgws_detect.text import Edit, Word

from ..engine import Example
from ..settings import Settings
from .meaning import are_opposites, polarity, word_class
from .sememes import CommonSememes

_LEAST_SHARE = 0.2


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
    """WordNet has "awful" as a synonym of "amazing". A word of another class, or a phrase, seldom fits the sentence."""
    if polarity(synonym) not in (0, polarity(lemma)) or are_opposites(lemma, synonym):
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
        if settings.substitutes == "close" and isinstance(thesaurus, WordNet):
            return cls(CommonSenses(thesaurus))
        return cls(thesaurus)

    def __call__(self, example: Example, word: Word) -> list[Edit]:
        language = example.language
        edits = (
            language.substitute(example.side(word), word, synonym)
            for synonym in language.synonyms(word.text, self.thesaurus, example.tags[word])
            if not any(map(language.is_negation, synonym.split()))
        )
        return list(filter(example.allows, edits))
