"""Five ways to write a Chinese character so that people still read it and a model does not."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from fgws_detect.errors import require
from fgws_detect.languages.chinese.characters import SEPARATORS, characters, sounding_like
from fgws_detect.languages.chinese.ngrams import HAN
from fgws_detect.text import Edit, Word

_PER_KIND = 10
_CHINESE_WORD = re.compile(f"[{HAN}]+")
# No disguise brings one of these in. One that is there may only become a homophone, which still reads as it.
_NEGATING = frozenset("不没无非未别莫勿")


class Place(NamedTuple):
    """One character, in the word that decides how it is read and converted."""

    word: Word
    offset: int

    @property
    def character(self) -> Word:
        start = self.word.start + self.offset
        return Word(start, start + 1, self.word.text[self.offset], self.word.field)

    def replaced_by(self, chars: Sequence[str]) -> list[Edit]:
        start, end, own, field = self.character
        usable = [char for char in chars if char != own and char not in _NEGATING]
        return [Edit(start, end, char, field) for char in usable[:_PER_KIND]]


Kind = Callable[[Place], list[Edit]]


def places(words: Sequence[Word]) -> list[Place]:
    return [
        Place(word, i) for word in words if _CHINESE_WORD.fullmatch(word.text) for i in range(len(word.text))
    ]


def _syllables(word: str) -> list[str]:
    """Read as part of the word: 行 is háng in 银行 and xíng in 不行."""
    pypinyin = require("pypinyin", "zh")
    return pypinyin.lazy_pinyin(word, style=pypinyin.Style.TONE3, neutral_tone_with_five=True, errors=list)


def homophones(place: Place) -> list[Edit]:
    return place.replaced_by(sounding_like(_syllables(place.word.text)[place.offset]))


def glyphs(place: Place) -> list[Edit]:
    entry = characters().get(place.character.text)
    return place.replaced_by(entry.glyphs) if entry and place.character.text not in _NEGATING else []


@cache
def _to_traditional() -> Any:
    return require("opencc", "zh").OpenCC("s2t")


def traditional(place: Place) -> list[Edit]:
    """Converted as part of the word: 发 is 髮 in 头发 and 發 in 发现."""
    start, end, own, field = place.character
    converted = _to_traditional().convert(place.word.text)[place.offset]
    return [Edit(start, end, converted, field)] if converted != own else []


def inserted(place: Place) -> list[Edit]:
    """A sign on either side of the character, inside its word."""
    word = place.word
    gaps = [word.start + at for at in (place.offset, place.offset + 1) if 0 < at < len(word.text)]
    return [
        Edit(at, at, sign, word.field)
        for turn, at in enumerate(gaps)
        for sign in SEPARATORS[turn :: len(gaps)]
    ]


def initials(place: Place) -> list[Edit]:
    """The whole word as the first letters of its syllables. One letter alone could not be read."""
    word = place.word
    if not 2 <= len(word.text) <= 4 or not _NEGATING.isdisjoint(word.text):
        return []
    letters = "".join(syllable[0] for syllable in _syllables(word.text))
    return [Edit(word.start, word.end, letters, word.field)] if letters.isascii() else []


KINDS: dict[str, Kind] = {
    kind.__name__: kind for kind in (homophones, glyphs, traditional, inserted, initials)
}
