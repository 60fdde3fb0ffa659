"""Synonym candidates that keep a word's part of speech, inflection and meaning."""

from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.lexicons.thesaurus import PartOfSpeech, Thesaurus
from fgws_detect.lexicons.wordnet import WordNet, as_thesaurus
from fgws_detect.text import Edit, Word

from ..engine import Example
from ..settings import Settings


class CommonSenses:
    """WordNet without the meanings that a reader would not think of, such as "bang" for "love"."""

    def __init__(self, wordnet: WordNet, *, senses: int = 4, rank: int = 3) -> None:
        self.wordnet, self.senses, self.rank = wordnet, senses, rank

    def synonyms(self, lemma: str, pos: PartOfSpeech) -> list[str]:
        senses = self.wordnet.senses(lemma, pos)
        attested = senses[0].uses >= 10 if senses else False
        likely = [sense for sense in senses[: self.senses] if sense.uses or not attested]
        antonyms = self.wordnet.antonyms(lemma, pos)
        words = (word for sense in likely for word, rank in sense.synonyms if rank < self.rank)
        return [word for word in dict.fromkeys(words) if word not in antonyms]


class Synonyms:
    def __init__(self, thesaurus: Thesaurus) -> None:
        self.thesaurus = thesaurus

    @classmethod
    def from_settings(cls, settings: Settings) -> "Synonyms":
        thesaurus = as_thesaurus(settings.synonyms) or get_language(settings.language).thesaurus()
        if thesaurus is None:
            raise InputError(f"no synonyms ship for the language {settings.language}; give a thesaurus")
        return cls(CommonSenses(thesaurus) if isinstance(thesaurus, WordNet) else thesaurus)

    def __call__(self, example: Example, word: Word) -> list[Edit]:
        language = example.language
        edits = (
            language.substitute(example.side(word), word, synonym)
            for synonym in language.synonyms(word.text, self.thesaurus, example.tags[word])
            if not any(map(language.is_negation, synonym.split()))
        )
        return list(filter(example.allows, edits))
