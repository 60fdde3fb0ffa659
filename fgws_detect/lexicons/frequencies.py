"""How common a word is, in the model's training text or in the language at large."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING

from fgws_detect.text import Text, fields

if TYPE_CHECKING:
    from fgws_detect.languages import Language


def count_words(texts: Iterable[Text], language: "Language") -> dict[str, int]:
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
