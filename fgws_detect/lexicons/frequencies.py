"""How common a word is, in the model's training text or in the language at large."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from itertools import islice
from string import ascii_lowercase


def log_counts(counts: Mapping[str, int]) -> dict[str, float]:
    """FGWS's φ(w) = ln(1 + count). A word that is absent has φ = 0."""
    return {word: math.log1p(count) for word, count in counts.items()}


@cache
def counted_languages() -> frozenset[str]:
    """The codes of the languages that `wordfreq` has."""
    import wordfreq

    return frozenset(wordfreq.available_languages("best"))


def has_long_list(code: str) -> bool:
    """Whether `wordfreq` lists a language's words down to one use in a hundred million, and not one in a million."""
    import wordfreq

    return code in wordfreq.available_languages("large")


def zipf_buckets(code: str, size: str = "best") -> list[tuple[float, list[str]]]:
    """`wordfreq`'s words under each hundredth of a Zipf value, from the commonest down."""
    import wordfreq

    # Its other readers would keep every string in their caches.
    buckets = wordfreq.read_cBpack(wordfreq.available_languages(size)[code])
    return [((900 - place) / 100, words) for place, words in enumerate(buckets)]


@cache
def zipf_frequencies(code: str) -> dict[str, float]:
    """`wordfreq`'s Zipf values: log10 of a word's uses in a billion. A word that is absent counts as 0."""
    return {word: zipf for zipf, words in zipf_buckets(code) for word in words}


@cache
def common_words(code: str) -> dict[str, float]:
    """The Zipf values of the words that occur three times in a million or more: some 20,000 of them."""
    return {word: zipf for zipf, words in zipf_buckets(code, "small")[:550] for word in words}


def common_letters(zipfs: Mapping[str, float]) -> str:
    """The letters and marks of a language's main script that make up one in 10,000 of its text, in code order."""
    shares: dict[str, float] = defaultdict(float)
    for word, zipf in islice(zipfs.items(), 20_000):
        for letter in word:
            shares[letter] += 10**zipf
    letters = [char for char in shares if unicodedata.category(char)[0] in "LM"]
    script = _script(max(letters, key=shares.__getitem__, default="a"))
    least = sum(shares.values()) / 10_000
    common = {char for char in letters if shares[char] >= least and _script(char) == script}
    return "".join(sorted(common.union(ascii_lowercase if script == "LATIN" else "")))


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
