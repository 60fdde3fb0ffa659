"""Telling a word of another language from a misspelt one, by the words around it."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fgws_detect.caching import bounded_cache
from fgws_detect.lexicons.frequencies import common_words

from .base import Lexicon, is_spelt

# The languages that `wordfreq` has counted, where several share a script or one lends look-alikes to another.
_LANGUAGES = {
    "LATIN": "ca cs da de en es fi fil fr hu id is it lt lv nb nl pl pt ro sh sk sl sv tr vi",
    "CYRILLIC": "bg mk ru uk",
    "ARABIC": "ar fa ur",
    "GREEK": "el",
}
_COLUMNS = {code: column for column, code in enumerate(" ".join(_LANGUAGES.values()).split())}
_UNLISTED = 2.5
_DECISIVE = 2.0


@bounded_cache
def _zipfs_abroad(word: str, own: str) -> NDArray[np.float32]:
    """The word's frequency in each language but our own, or `_UNLISTED`."""
    codes = _LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0], "").split()
    key = word.casefold()
    zipfs = np.full(len(_COLUMNS), _UNLISTED, np.float32)
    for code in codes:
        if code != own and (zipf := common_words(code).get(key)):
            zipfs[_COLUMNS[code]] = zipf
    return zipfs


def foreign_zipf(word: str, lexicon: Lexicon) -> float:
    """The word's frequency in the other language that uses it most, or 0 if it is common in none."""
    zipf = float(_zipfs_abroad(word, lexicon.language.code).max())
    return zipf if zipf > _UNLISTED else 0.0


def is_foreign(words: Sequence[str], lexicon: Lexicon, parts: Sequence[slice] = (slice(None),)) -> bool:
    """Whether another language explains some part of `words` far better than ours does. One word cannot tell."""
    if not words:
        return False
    code = lexicon.language.code
    own = np.array([max(lexicon.zipf(word), _UNLISTED) if is_spelt(word) else _UNLISTED for word in words])
    abroad = np.array([_zipfs_abroad(word, code) for word in words])
    leads = np.minimum(abroad - own[:, None], _DECISIVE - 0.1)
    return any(leads[part].sum(axis=0).max() > _DECISIVE for part in parts)
