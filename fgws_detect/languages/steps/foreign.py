"""Telling a word of another language from a misspelt one, by the words around it."""

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from .lexicon import Lexicon, is_spelt

# The languages that `wordfreq` has counted, where several share a script or one lends look-alikes to another.
_LANGUAGES = {
    "LATIN": "ca cs da de en es fi fil fr hu id is it lt lv nb nl pl pt ro sh sk sl sv tr vi",
    "CYRILLIC": "bg mk ru uk",
    "ARABIC": "ar fa ur",
    "GREEK": "el",
}
_COMMON = 3.5
_UNLISTED = 2.5
_DECISIVE = 2.0


@cache
def _common_words(code: str) -> dict[str, float]:
    import wordfreq

    buckets = wordfreq.read_cBpack(wordfreq.available_languages("small")[code])[: round((9 - _COMMON) * 100)]
    return {word: zipf for i, words in enumerate(buckets) for zipf in [9 - i / 100] for word in words}


@lru_cache(maxsize=10_000)
def _zipfs_abroad(word: str, own: str) -> dict[str, float]:
    script = unicodedata.name(word[0], "").partition(" ")[0]
    codes = _LANGUAGES.get(script, "").split()
    key = word.casefold()
    return {code: zipf for code in codes if code != own and (zipf := _common_words(code).get(key))}


def foreign_zipf(word: str, lexicon: Lexicon) -> float:
    """The word's frequency in the other language that uses it most, or 0 if it is common in none."""
    return max(_zipfs_abroad(word, lexicon.language.code).values(), default=0.0)


def is_foreign(words: Sequence[str], lexicon: Lexicon) -> bool:
    """Whether some other language explains these words far better than ours does. One word cannot tell."""
    known = [
        (max(lexicon.zipf(word), _UNLISTED), _zipfs_abroad(word, lexicon.language.code))
        for word in words
        if is_spelt(word)
    ]
    return any(
        sum(min(abroad.get(code, _UNLISTED) - own, _DECISIVE - 0.1) for own, abroad in known) > _DECISIVE
        for code in {code for _, abroad in known for code in abroad}
    )
