"""Mixed traffic: one `Language` that treats each text by the language that it is in."""

import heapq
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from fgws_detect.caching import bounded_cache
from fgws_detect.errors import InputError
from fgws_detect.lexicons.frequencies import counted_languages
from fgws_detect.lexicons.thesaurus import PartOfSpeech, Thesaurus
from fgws_detect.lexicons.word_list import WordList
from fgws_detect.text import Edit, Text, Word, fields

from . import get_language
from .base import UNKNOWN, Analysis, Language
from .identification import MOST_CHARACTERS, evident_language, identify, languages_in


class AutoLanguage(Language):
    """The code "auto:de,en" expects German and English, and calls any other text's language `UNKNOWN`.

    Plain "auto" has seen no sample yet. It takes a text for the language that it evidently is in, and otherwise for
    English. Questions about a lone word are put to every expected language.

    A tag is the code of a language, a colon, and that language's tag.

    Attributes
    ----------
    members : list of Language
        The expected languages, from the commonest down.

    Examples
    --------
    >>> get_language("auto:de,en").identify(["Vielen Dank", "Thank you", "Спасибо вам большое"])
    ['de', 'en', 'und']
    """

    def __init__(self, code: str) -> None:
        self.code = code
        self._expected = code.partition(":")[2].split(",") if ":" in code else []
        if strange := set(self._expected) - counted_languages():
            raise InputError(f"auto tells apart the languages of wordfreq, and not {min(strange)!r}")
        self.members = [get_language(member) for member in self._expected or ["en"]]
        self.has_spaces = any(member.has_spaces for member in self.members)
        recipes = (name for member in self.members for name in member.calibration_recipes)
        self.calibration_recipes = tuple(dict.fromkeys(recipes))
        self._cut_alike = bool(self._expected) and all(m.has_spaces and m.code != "tr" for m in self.members)
        self._identify = bounded_cache(self._identify_start)

    def fitted_to(self, texts: Sequence[Text]) -> Language:
        if self._expected:
            return self
        codes = languages_in([" ".join(fields(text)) for text in texts]) or ["en"]
        return get_language("auto:" + ",".join(codes))

    def identify(self, texts: Sequence[Text]) -> list[str]:
        return [self._identify(" ".join(fields(text))[:MOST_CHARACTERS]) for text in texts]

    def _identify_start(self, text: str) -> str:
        if self._expected:
            return identify(text, self._expected)
        return evident_language(text) or identify(text, ["en"])

    def language_of(self, text: Text) -> Language:
        """A text in an unknown language is cut into words as the commonest language with spaces would cut it."""
        (code,) = self.identify([text])
        if code == UNKNOWN:
            return max(self.members, key=lambda member: member.has_spaces)
        return get_language(code)

    def segment(self, text: str, field: int = 0) -> list[Word]:
        return self._segmenter(text).segment(text, field)

    def _segmenter(self, text: str) -> Language:
        """A language to split `text` with. Identification is slow, and is skipped where all would split alike."""
        is_alike = self._cut_alike and "'" not in text and "’" not in text
        return self.members[0] if is_alike else self.language_of(text)

    def lowercase_words(self, text: str) -> list[str]:
        return self._segmenter(text).lowercase_words(text)

    def lowered(self, text: str, words: Sequence[Word]) -> list[str]:
        return self._segmenter(text).lowered(text, words)

    def cuts_as_usual(self, text: str) -> bool:
        return self._segmenter(text).cuts_as_usual(text)

    def tags(self, text: str, words: Sequence[Word]) -> list[str]:
        language = self.language_of(text)
        return [f"{language.code}:{tag}" for tag in language.tags(text, words)]

    def part_of_speech(self, tag: str) -> PartOfSpeech | None:
        language, own = self._untagged(tag)
        return language.part_of_speech(own)

    def analyses(self, word: str, tag: str | None = None) -> list[Analysis]:
        language, own = self._untagged(tag) if tag else (self._likeliest(word), None)
        return [found._replace(tag=f"{language.code}:{found.tag}") for found in language.analyses(word, own)]

    def inflect(self, lemma: str, tag: str) -> str | None:
        language, own = self._untagged(tag)
        return language.inflect(lemma, own)

    def _untagged(self, tag: str) -> tuple[Language, str]:
        code, _, own = tag.partition(":")
        return get_language(code), own

    def _likeliest(self, word: str) -> Language:
        return max(self.members, key=lambda member: member.frequencies().get(word, 0.0))

    def substitute(self, text: str, word: Word, replacement: str) -> Edit:
        return self.language_of(text).substitute(text, word, replacement)

    def thesaurus(self) -> Thesaurus | None:
        """None if there are several languages, as an English synonym has no place in a German text."""
        return self.members[0].thesaurus() if len(self.members) == 1 else None

    @cached_property
    def stop_words(self) -> frozenset[str]:  # type: ignore[override]
        return frozenset().union(*(member.stop_words for member in self.members))

    @cached_property
    def negations(self) -> frozenset[str]:  # type: ignore[override]
        return frozenset().union(*(member.negations for member in self.members))

    @cached_property
    def alphabet(self) -> str:
        return "".join(sorted({letter for member in self.members for letter in member.alphabet}))

    def _writing(self, word: str) -> list[Language]:
        """The languages whose alphabets lack the fewest of a word's letters."""
        letters = set(word)
        shared = [len(letters.intersection(member.alphabet)) for member in self.members]
        return [member for member, count in zip(self.members, shared, strict=True) if count == max(shared)]

    def alphabet_of(self, word: str) -> str:
        return "".join(dict.fromkeys("".join(member.alphabet for member in self._writing(word))))

    def frequencies(self) -> Mapping[str, float]:
        return self._frequencies

    @cached_property
    def _frequencies(self) -> Mapping[str, float]:
        return _Highest([member.frequencies() for member in self.members])

    @cached_property
    def word_lists(self) -> list[WordList]:
        return [one for member in self.members for one in member.word_lists]

    def dictionary(self) -> Collection[str]:
        return self._dictionary

    @cached_property
    def _dictionary(self) -> frozenset[str]:
        return frozenset().union(*(member.dictionary() for member in self.members))

    def is_well_formed(self, word: str) -> bool:
        return any(member.is_well_formed(word) for member in self._writing(word))

    def is_offensive(self, word: str) -> bool:
        return self._likeliest(word.lower()).is_offensive(word)

    def may_offend(self, word: str) -> bool:
        return any(member.may_offend(word) for member in self.members)


class _Highest(Mapping[str, float]):
    """A word's frequency in the language that uses it most."""

    def __init__(self, tables: Sequence[Mapping[str, float]]) -> None:
        self._tables = tables

    def get(self, word: str, default: Any = None) -> Any:
        return max([table.get(word, 0.0) for table in self._tables]) or default

    def __getitem__(self, word: str) -> float:
        if zipf := self.get(word):
            return zipf
        raise KeyError(word)

    def __iter__(self) -> Iterator[str]:
        """From the commonest word down, which is the order of each table too."""
        seen: set[str] = set()
        for word, _ in heapq.merge(*(table.items() for table in self._tables), key=lambda item: -item[1]):
            if word not in seen:
                seen.add(word)
                yield word

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True
