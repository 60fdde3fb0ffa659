"""What the rest of the package needs to know about a language."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from fgws_detect.lexicons.frequencies import zipf_frequencies
from fgws_detect.lexicons.thesaurus import PARTS_OF_SPEECH, PartOfSpeech, Thesaurus
from fgws_detect.text import Edit, Text, Word, fields, match_case


class Reading(NamedTuple):
    """One way to understand a word form."""

    lemma: str
    pos: PartOfSpeech
    tag: str


class Language(ABC):
    """Segmenter, tagger, frequencies and synonyms. The defaults suit a language without inflection."""

    code: str
    stop_words: frozenset[str]
    negations: frozenset[str]

    @abstractmethod
    def segment(self, text: str, field: int = 0) -> list[Word]:
        """The words of one string, outside its protected spans."""

    @abstractmethod
    def tags(self, text: str, words: Sequence[Word]) -> list[str]:
        """A fine part-of-speech tag for each of `words`, which are all the words of `text`."""

    @abstractmethod
    def part_of_speech(self, tag: str) -> PartOfSpeech | None:
        """The open word class of a tag; None for function words and names."""

    def thesaurus(self) -> Thesaurus | None:
        """The synonyms that work without any data from the user."""
        return None

    def frequencies(self) -> Mapping[str, float]:
        """Zipf values of lower-case words in the language at large."""
        return zipf_frequencies(self.code)

    def dictionary(self) -> Collection[str]:
        """Correctly spelt lower-case words, names aside."""
        return ()

    def pair_counts(self) -> Mapping[str, int]:
        """How often "first second" occurs in the language at large."""
        return {}

    def words(self, text: Text) -> list[Word]:
        """The words of a text or of both sides of a pair."""
        if isinstance(text, str):
            return self.segment(text)
        return [word for field, side in enumerate(fields(text)) for word in self.segment(side, field)]

    def lowercase_words(self, text: str) -> list[str]:
        return [word.text.lower() for word in self.segment(text)]

    def is_negation(self, word: str) -> bool:
        return word.lower() in self.negations

    def readings(self, word: str, tag: str | None = None) -> list[Reading]:
        """What a lower-case word may be: under `tag`, or else in any part of speech."""
        if tag is None:
            return [Reading(word, pos, "") for pos in PARTS_OF_SPEECH]
        pos = self.part_of_speech(tag)
        return [Reading(word, pos, tag)] if pos else []

    def inflect(self, lemma: str, tag: str) -> str | None:
        """The form of `lemma` for `tag`, or None if it has no such form."""
        return lemma

    def synonyms(self, word: str, thesaurus: Thesaurus, tag: str | None = None) -> list[str]:
        """Lower-case synonyms of `word`, inflected as it is."""
        word = word.lower()
        forms = (
            self.inflect(synonym, reading.tag)
            for reading in self.readings(word, tag)
            for synonym in thesaurus.synonyms(reading.lemma, reading.pos)
        )
        return list(dict.fromkeys(form for form in forms if form and form != word))

    def substitute(self, text: str, word: Word, replacement: str) -> Edit:
        """The edit that swaps a word of `text` and keeps the grammar around it."""
        return Edit(word.start, word.end, match_case(replacement, word.text), word.field)

    def __reduce__(self) -> tuple[Any, ...]:
        from . import get_language

        return get_language, (self.code,)
