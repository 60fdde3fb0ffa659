"""Telling a word of another language from a misspelt one, by the words around it."""

import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fgws_detect.caching import bounded_cache
from fgws_detect.lexicons.hashing import hash_of

from .base import Lexicon, is_spelt

# The languages that `wordfreq` has counted, where several share a script or one has look-alikes of another's letters.
_LANGUAGES = {
    "LATIN": "ca cs da de en es fi fil fr hu id is it lt lv nb nl pl pt ro sh sk sl sv tr vi",
    "CYRILLIC": "bg mk ru uk",
    "ARABIC": "ar fa ur",
    "GREEK": "el",
}
CODES = " ".join(_LANGUAGES.values()).split()
TABLE = Path(__file__).with_name("data") / "foreign.npy"
"""Sorted numbers, one for each common word of each language. `scripts/derive_normalizer_tables.py` writes them."""
VALUE_BITS, ZIPF_BITS = 16, 10
"""A number is a word's hash but for its last bits: those have its language, and 100 times its frequency."""
_UNLISTED = 2.5
_DECISIVE = 2.0


@cache
def _table() -> Sequence[int]:
    return memoryview(np.load(TABLE))


@bounded_cache
def _zipfs_abroad(word: str, own: str) -> NDArray[np.float32]:
    """The word's frequency in each language but our own, or `_UNLISTED`."""
    codes = _LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0], "").split()
    table, key = _table(), hash_of(word.casefold()) >> VALUE_BITS << VALUE_BITS
    zipfs = np.full(len(CODES), _UNLISTED, np.float32)
    for entry in table[bisect_left(table, key) : bisect_left(table, key + 2**VALUE_BITS)]:
        column, centizipf = divmod(entry - key, 2**ZIPF_BITS)
        if CODES[column] != own and CODES[column] in codes:
            zipfs[column] = centizipf / 100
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
