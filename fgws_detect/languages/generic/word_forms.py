"""Which strings are words of a language, though no frequency list has them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from simplemma.strategies import StreamDictionaryFactory

from .frequencies import frequencies_of

_SIMPLEMMA_CODES = {"fil": "tl", "sh": "hbs"}
# The languages that write a compound as one word, with what may link its parts.
COMPOUND_LINKS = {
    "da": ("", "s", "e"),
    "de": ("", "s", "es", "n", "en"),
    "fi": ("",),
    "hu": ("",),
    "is": ("", "s", "a"),
    "nb": ("", "s", "e"),
    "nl": ("", "s", "en"),
    "sv": ("", "s"),
}
# These chain many affixes, so that no list has all the forms of a word.
_AGGLUTINATIVE = ("fa", "hu", "id", "ms", "ta", "tr")
_SHORTEST_AFFIXED, _RUN = 9, 5  # letters
_ELIDED = 5.5  # the Zipf value that short parts around an apostrophe must exceed
_SHORTEST_PART = 4
_LONGEST_WORD = 40
# A word that no dictionary confirms needs this Zipf value to count as correctly spelt.
_EVERYDAY = 3.3
# A part of a compound is rarer than this. Commoner words are mostly function words, which a disguise joins.
_FUNCTIONAL = 5.8
_ACCENT = re.compile("[\u0300-\u036f\u093c]")
_PLAIN_LETTERS = str.maketrans("ıłøđ", "ilod")
_SPELT_OUT = (("ae", "ä"), ("oe", "ö"), ("ue", "ü"))


class WordForms:
    """`simplemma`'s list of inflected forms, where it has one, and the ways in which writers depart from it."""

    def __init__(self, code: str) -> None:
        self._code = code

    @cached_property
    def _lemmas(self) -> Mapping[str, str]:
        try:
            return StreamDictionaryFactory().get_dictionary(_SIMPLEMMA_CODES.get(self._code, self._code))
        except ValueError:  # no list for this language
            return {}

    def lemma(self, word: str) -> str | None:
        """The dictionary form of a lower-case word, if the word is listed."""
        lemma = self._lemmas.get(word) or self._lemmas.get(word.capitalize())
        return lemma.lower() if lemma else None

    @cached_property
    def common(self) -> frozenset[str]:
        """The common words that are correctly spelt, as far as can be told."""
        return frozenset(
            word
            for word, zipf in frequencies_of(self._code).common.items()
            if not any(map(str.isdigit, word)) and (zipf >= _EVERYDAY or not self._lemmas or self.lemma(word))
        )

    def is_well_formed(self, word: str) -> bool:
        if len(word) > _LONGEST_WORD or not word.isprintable():
            return False
        if "'" in word:  # an elision, or an ending after a name
            parts = word.split("'")
            return (
                self._is_listed(word)
                or any(len(part) > 2 and self.is_well_formed(part) for part in parts)
                or all(frequencies_of(self._code).get(part, 0.0) > _ELIDED for part in parts)
            )
        return (
            self._is_listed(word)
            or self._lacks_accents(word)
            or self._is_compound(word)
            or (self._code in _AGGLUTINATIVE and self._has_usual_affixes(word))
        )

    def _is_listed(self, word: str) -> bool:
        return word in self.common or self.lemma(word) is not None

    @cached_property
    def _accented(self) -> dict[str, list[str]]:
        table = defaultdict(list)
        for word in self.common:
            if not word.isascii() and (plain := _unaccented(word)) != word:
                table[plain].append(word)
        return dict(table)

    def _lacks_accents(self, word: str) -> bool:
        """Whether it is a common word with accents left out or spelt out. An added accent may be a disguise."""
        respelt = word.replace("ß", "ss")
        for letters, umlaut in _SPELT_OUT:
            respelt = respelt.replace(letters, umlaut)
        return respelt in self.common or any(
            all(typed in (due, _unaccented(due)) for typed, due in zip(word, full, strict=False))
            for full in self._accented.get(_unaccented(word), ())
        )

    @cached_property
    def _running_text(self) -> str:
        return f" {' '.join(frequencies_of(self._code).common)} "

    def _has_usual_affixes(self, word: str) -> bool:
        """Whether a long word has no run of letters that the common words lack. A typo nearly always makes one."""
        spaced = f" {word} "
        return len(word) >= _SHORTEST_AFFIXED and all(
            spaced[at : at + _RUN] in self._running_text for at in range(len(spaced) - _RUN + 1)
        )

    def _is_compound(self, word: str) -> bool:
        links = COMPOUND_LINKS.get(self._code, ())
        return any(
            word.startswith(link, cut) and self._ends_compound(word[cut + len(link) :])
            for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
            if links and self._is_part(word[:cut])
            for link in links
        )

    def _ends_compound(self, rest: str) -> bool:
        return self._is_part(rest) or (len(rest) > 6 and self._is_listed(rest)) or self._is_compound(rest)

    def _is_part(self, word: str) -> bool:
        word = word.replace("ß", "ss")
        return (
            len(word) >= _SHORTEST_PART
            and word in self.common
            and frequencies_of(self._code)[word] < _FUNCTIONAL
        )


def _unaccented(word: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", word)).translate(_PLAIN_LETTERS)
