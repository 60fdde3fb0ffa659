"""Learning the user's own words from their text."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from .candidates import read_signs
from .lexicon import TRIPLE, Lexicon
from .near_spellings import SpellingIndex
from .tokens import folded_tokens

_LEAST_TEXTS = 3
# An unlisted word is a slip, however often it occurs, if the same texts have a near twin this much more often.
_SLIP_RATIO = 20
_MOST_PAIRS = 100_000


def learn(texts: Iterable[str]) -> dict[str, int]:
    """In how many texts each word and pair of words occurs. Rare ones and recurring disguises are left out."""
    words: Counter[str] = Counter()
    pairs: Counter[str] = Counter()
    for text in texts:
        tokens = folded_tokens(text)
        words.update(set(tokens))
        pairs.update(set(map(" ".join, pairwise(tokens))))
    lexicon = Lexicon()
    frequent = SpellingIndex(word for word, count in words.items() if count >= _LEAST_TEXTS * _SLIP_RATIO)

    def is_word(token: str) -> bool:
        if token in lexicon.words:
            return True
        if (
            not token[0].isalnum()
            or not token.replace("'", "").isalnum()
            or token.isdigit()
            or TRIPLE.search(token)
        ):
            return False
        if token.isascii() and any(read_signs(token, lexicon)):
            return False
        twins = frequent.near(token, deletions=1) if 4 < len(token) < 30 else ()
        return all(words[twin] < _SLIP_RATIO * words[token] for twin in twins)

    kept = {word: count for word, count in words.items() if count >= _LEAST_TEXTS and is_word(word)}
    common = [(-count, pair) for pair, count in pairs.items() if count >= _LEAST_TEXTS]
    kept |= {
        pair: -count
        for count, pair in sorted(common)[:_MOST_PAIRS]
        if all(word in kept for word in pair.split())
    }
    return dict(sorted(kept.items()))
