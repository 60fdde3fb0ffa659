"""How common a word is, in the model's training text or in the language at large."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import islice
from typing import Protocol
from unicodedata import category

from fgws_detect.text import Text, fields


class Segmenter(Protocol):
    def lowercase_words(self, text: str) -> list[str]: ...


def count_words(texts: Iterable[Text], language: Segmenter) -> dict[str, int]:
    """How often each lower-cased word occurs."""
    counts: Counter[str] = Counter()
    for text in texts:
        for side in fields(text):
            counts.update(language.lowercase_words(side))
    return dict(counts)


def log_counts(counts: Mapping[str, int]) -> dict[str, float]:
    """FGWS's φ(w) = ln(1 + count). A word that is absent has φ = 0."""
    return {word: math.log1p(count) for word, count in counts.items()}


@cache
def zipf_frequencies(code: str) -> dict[str, float]:
    """`wordfreq`'s Zipf values: log10 of a word's uses in a billion. A word that is absent counts as 0."""
    import wordfreq

    # The list holds one bucket of words for each hundredth of a power of ten, from the commonest down.
    buckets = wordfreq.get_frequency_list(code)
    return {word: zipf for i, bucket in enumerate(buckets) for zipf in [(900 - i) / 100] for word in bucket}


def common_letters(zipfs: Mapping[str, float]) -> str:
    """The letters and marks that make up at least one in 5,000 of a language's text, in code order."""
    shares: dict[str, float] = defaultdict(float)
    for word, zipf in islice(zipfs.items(), 20_000):
        for letter in word:
            shares[letter] += 10**zipf
    least = sum(shares.values()) / 5_000
    return "".join(sorted(c for c, share in shares.items() if share >= least and category(c)[0] in "LM"))
