"""`wordfreq`'s list of a language, under every spelling that it counts as the same word."""

from functools import cache
from itertools import chain, product

import numpy as np
from wordfreq.preprocess import preprocess_text

from fgws_detect.lexicons.frequencies import zipf_buckets
from fgws_detect.lexicons.word_list import WordList

_CASE_FOLDED = {"de": ("ss", "ß"), "el": ("σ", "ς")}
"""The case-folded form that `wordfreq` lists, and the letter that it may stand for."""
_LEAST_ZIPF_OF_LETTERS = 5.01  # words this common have only the language's own letters


class Frequencies(WordList):
    """Finds a word with ß or ss, with or without Arabic and Hebrew vowel points, and in both Serbian scripts."""

    def __init__(self, code: str) -> None:
        buckets = zipf_buckets(code)
        words = list(chain.from_iterable(words for _, words in buckets))
        zipfs = np.repeat([zipf for zipf, _ in buckets], [len(words) for _, words in buckets])
        self._code, self._letters = code, frozenset("".join(words[: (zipfs >= _LEAST_ZIPF_OF_LETTERS).sum()]))
        others: dict[str, float] = {}
        if code in _CASE_FOLDED:
            for at in [at for at, word in enumerate(words) if _CASE_FOLDED[code][0] in word]:
                spellings, words[at] = _spellings(words[at], *_CASE_FOLDED[code]), _as_written(words[at])
                others |= dict.fromkeys(sorted(spellings - {words[at]}), zipfs[at])
        super().__init__("\n".join([*words, *others]), np.append(zipfs, list(others.values())), len(words))

    def _search(self, word: str) -> float:
        if not (word.isascii() or self._letters.issuperset(word)):
            word = preprocess_text(word.replace("’", "'"), self._code)  # type: ignore[arg-type]
        return super()._search(word)


frequencies_of = cache(Frequencies)


def _spellings(word: str, folded: str, letter: str) -> set[str]:
    first, *parts = word.split(folded)
    return {first + "".join(ends) for ends in product(*((folded + part, letter + part) for part in parts))}


def _as_written(word: str) -> str:
    """Case folding has taken away the final form of the Greek sigma."""
    return word[:-1] + "ς" if word.endswith("σ") and len(word) > 1 else word
