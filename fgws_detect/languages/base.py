"""What the rest of the package needs to know about a language."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Indices
from fgws_detect.lexicons.frequencies import common_letters, zipf_frequencies
from fgws_detect.lexicons.hashing import Hashes, hashes_of
from fgws_detect.lexicons.offensive import has_stem_in, offensive_words
from fgws_detect.lexicons.thesaurus import PARTS_OF_SPEECH, PartOfSpeech, Thesaurus
from fgws_detect.lexicons.word_list import PairCounts, WordList
from fgws_detect.text import Edit, Text, Word, fields, match_case
from fgws_detect.text.batch import Batch
from fgws_detect.text.cutting import cut
from fgws_detect.text.spans import find_lowercase_words, new_word

UNKNOWN = "und"
"""What `Language.identify` calls a language that it was not fitted to."""
_NO_PAIRS = PairCounts(hashes_of([]), np.zeros(0))


class Analysis(NamedTuple):
    """One morphological analysis of a word form: its lemma, its word class and its fine tag."""

    lemma: str
    pos: PartOfSpeech
    tag: str


class Language(ABC):
    """A language's segmenter, tagger and lexicons.

    A subclass gives `code`, `stop_words`, `negations`, `segment`, `tags` and `part_of_speech`. The defaults of the
    rest suit a language without inflection that `wordfreq` has.

    Attributes
    ----------
    code : str
        The name that `get_language` takes.
    stop_words, negations : frozenset of str
        Function words in lower case, and those of them that negate.
    has_spaces : bool
        Whether spaces separate the words.
    has_compounds : bool
        Whether any two nouns may be written as one word.
    alphabet : str
        The lower-case letters that typos are made of. Empty for a script without an alphabet.
    calibration_recipes : tuple of str
        The names of the attacks that calibration runs by default. They need no resource from the user.

    Examples
    --------
    >>> from fgws_detect.languages import get_language
    >>> get_language("en").lowercase_words("Don't panic!")
    ["don't", 'panic']
    """

    code: str
    stop_words: frozenset[str]
    negations: frozenset[str]
    has_spaces: bool = True
    has_compounds: bool = False
    calibration_recipes: tuple[str, ...] = ("deepwordbug",)

    @cached_property
    def alphabet(self) -> str:
        return common_letters(self.frequencies())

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

    @cached_property
    def word_lists(self) -> list[WordList]:
        """`frequencies` as arrays. Only "auto" has more than one list."""
        return [WordList.of(self.frequencies())]

    def zipfs_of(self, words: Sequence[str], hashes: Hashes) -> NDArray[np.float64]:
        """The Zipf values of many words, with 0 for one that is absent."""
        zipfs = np.maximum.reduce([listed.zipfs_of(hashes) for listed in self.word_lists])
        for at, word in enumerate(words):
            if not word.isascii():  # it may be counted under another spelling
                zipfs[at] = self.frequencies().get(word, 0.0)
        return np.asarray(zipfs)

    def alphabet_of(self, word: str) -> str:
        """The letters that a typo in `word` may have taken away. Only "auto" has more than one alphabet."""
        return self.alphabet

    def dictionary(self) -> Collection[str]:
        """Correctly spelt lower-case words, names aside."""
        return ()

    def pair_counts(self) -> PairCounts:
        """How often one word follows another in the language at large."""
        return _NO_PAIRS

    def fold(self, text: str) -> str:
        """The lower-case form in which words are looked up."""
        return text.lower().replace("’", "'")

    def is_well_formed(self, word: str) -> bool:
        """Whether a lower-case word is an honest spelling: a dictionary word, an inflection or a compound."""
        return word in self.dictionary()

    def is_offensive(self, word: str) -> bool:
        """Whether a word or phrase, in any letter case, is mostly a slur, an obscenity or an insult."""
        return word.lower() in offensive_words(self.code).narrow

    def may_offend(self, word: str) -> bool:
        """Whether a word or phrase could offend in any of its senses. No guess or attack may bring one in."""
        # Every language borrows English obscenities.
        borrowed = word.lower() in offensive_words("en").narrow
        return borrowed or self.is_offensive(word) or has_stem_in(word, offensive_words(self.code).wide)

    def keyboard_neighbors(self, letter: str) -> str:
        """The keys that touch a lower-case letter's key, where the layout is known."""
        return ""

    def fitted_to(self, texts: Sequence[Text]) -> "Language":
        """The language to use for traffic like `texts`. Only "auto" changes: save the result's `code`."""
        return self

    def identify(self, texts: Sequence[Text]) -> list[str]:
        """The code of each text's language. Only "auto" tells texts apart, and it may answer `UNKNOWN`."""
        return [self.code] * len(texts)

    def language_of(self, text: Text) -> "Language":
        """The single language in which a text is treated."""
        return self

    def words(self, text: Text) -> list[Word]:
        """The words of a text or of both sides of a pair."""
        if isinstance(text, str):
            return self.segment(text)
        return [word for field, side in enumerate(fields(text)) for word in self.segment(side, field)]

    def lowercase_words(self, text: str) -> list[str]:
        if self.cuts_as_usual(text):
            return find_lowercase_words(text)
        return self.lowered(text, self.segment(text))

    def lowered(self, text: str, words: Sequence[Word]) -> list[str]:
        """The lower-case forms of `words`, which are words of `text`."""
        return [word.text.lower() for word in words]

    def batch(self, texts: list[Text]) -> Batch:
        """The lower-case words of many texts, as arrays."""
        return cut(texts, self.segment, self.lowered, self.cuts_as_usual)

    def cuts_as_usual(self, text: str) -> bool:
        """Whether `find_words` and `str.lower` give this string's words, so that faster code may split it."""
        return False

    def is_negation(self, word: str) -> bool:
        return word.lower() in self.negations

    def analyses(self, word: str, tag: str | None = None) -> list[Analysis]:
        """The possible analyses of a lower-case word: with `tag`, or else in any part of speech."""
        if tag is None:
            return [Analysis(word, pos, "") for pos in PARTS_OF_SPEECH]
        pos = self.part_of_speech(tag)
        return [Analysis(word, pos, tag)] if pos else []

    def inflect(self, lemma: str, tag: str) -> str | None:
        """The form of `lemma` for `tag`, or None if it has no such form."""
        return lemma

    def synonyms(self, word: str, thesaurus: Thesaurus, tag: str | None = None) -> list[str]:
        """Lower-case synonyms of `word`, inflected as it is."""
        word = word.lower()
        forms = (
            self.inflect(synonym, analysis.tag)
            for analysis in self.analyses(word, tag)
            for synonym in thesaurus.synonyms(analysis.lemma, analysis.pos)
        )
        return list(dict.fromkeys(form for form in forms if form and form != word))

    def own_synonyms(self, word: str) -> list[str]:
        """The one-word synonyms of a lower-case word in the language's own `thesaurus`."""
        thesaurus = self.thesaurus()
        return [other for other in self.synonyms(word, thesaurus) if " " not in other] if thesaurus else []

    def all_own_synonyms(
        self, words: Sequence[str], hashes: Hashes
    ) -> tuple[Indices, Hashes, NDArray[np.bool_]]:
        """For each synonym of any of `words`: that word's position, its own hash, and whether it is offensive."""
        lists = list(map(self.own_synonyms, words))
        found = list(chain.from_iterable(lists))
        owners = np.arange(len(words)).repeat(list(map(len, lists)))
        return owners, hashes_of(found), np.array(list(map(self.is_offensive, found)), bool)

    def substitute(self, text: str, word: Word, replacement: str) -> Edit:
        """The edit that swaps a word of `text` and keeps the grammar around it."""
        return Edit(word.start, word.end, match_case(replacement, word.text), word.field)

    def substitute_all(self, texts: list[Text], tokens: Batch, replacements: Iterable[str]) -> Iterator[Edit]:
        """`substitute` for each token of a batch, whose offsets are those of `texts`."""
        places = zip(tokens.owners.tolist(), tokens.spans.tolist(), replacements, strict=True)
        for row, (start, end, at), replacement in places:
            side = fields(texts[row])[at]
            yield self.substitute(side, new_word((start, end, side[start:end], at)), replacement)

    def __reduce__(self) -> tuple[Any, ...]:
        from . import get_language

        return get_language, (self.code,)
