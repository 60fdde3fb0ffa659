"""Telling a word of another language from a misspelt English one, by the words around it."""

from collections.abc import Sequence
from functools import cache, lru_cache

from .lexicon import Lexicon

# The languages in Latin script that `wordfreq` has counted.
_LANGUAGES = "ca cs da de es fi fil fr hu id is it lt lv nb nl pl pt ro sh sk sl sv tr vi"
_COMMON = 3.5
_UNLISTED = 2.5
_DECISIVE = 2.0


@cache
def _common_words() -> list[dict[str, float]]:
    import wordfreq

    paths = wordfreq.available_languages("small")
    tables = []
    for code in _LANGUAGES.split():
        buckets = wordfreq.read_cBpack(paths[code])[: round((9 - _COMMON) * 100)]
        tables.append(
            {word: zipf for i, words in enumerate(buckets) for zipf in [9 - i / 100] for word in words}
        )
    return tables


@lru_cache(maxsize=10_000)
def foreign_zipf(word: str) -> float:
    """The word's frequency in the other language that uses it most, or 0 if it is common in none."""
    return max(table.get(word, 0.0) for table in _common_words())


def is_foreign(words: Sequence[str], lexicon: Lexicon) -> bool:
    """Whether some other language explains these words far better than English does. One word cannot tell."""
    evidence = [_evidence(word, max(lexicon.zipf(word), _UNLISTED)) for word in words if word.isalpha()]
    return max(map(sum, zip(*evidence, strict=True)), default=0) > _DECISIVE


@lru_cache(maxsize=10_000)
def _evidence(word: str, english_zipf: float) -> list[float]:
    return [min(table.get(word, _UNLISTED) - english_zipf, _DECISIVE - 0.1) for table in _common_words()]
