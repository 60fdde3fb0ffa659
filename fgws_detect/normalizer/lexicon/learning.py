"""Learning the user's own words from their text."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from fgws_detect.lexicons.spelling import SpellingIndex
from fgws_detect.text.samples import FEWEST_TEXTS

from .base import TRIPLE, Lexicon, is_spelt

# An unlisted word is a slip, however often it occurs, if the same texts have a near twin this much more often.
_SLIP_RATIO = 20
_MOST_PAIRS = 100_000


def learn(texts: Iterable[str], lexicon: Lexicon) -> dict[str, int]:
    """In how many texts each word and pair of words occurs. Rare ones and recurring disguises are left out."""
    words: Counter[str] = Counter()
    pairs: Counter[str] = Counter()
    for text in texts:
        tokens = lexicon.tokens(text)
        words.update(set(tokens))
        pairs.update(set(map(" ".join, pairwise(tokens))))
    frequent = SpellingIndex.of(word for word, count in words.items() if count >= FEWEST_TEXTS * _SLIP_RATIO)

    def is_word(token: str) -> bool:
        if token in lexicon.words:
            return True
        is_one_word = is_spelt(token) or (token[0].isalnum() and token.replace("'", "").isalnum())
        if not is_one_word or token.isdigit() or TRIPLE.search(token):
            return False
        if (
            not is_spelt(token)
            and len(token) > 2
            and lexicon.is_plain_word(lexicon.reading(token), least=1.5)
        ):
            return False
        twins = frequent.near([token])[0] if len(token) > 4 else ()
        return all(words[twin] < _SLIP_RATIO * words[token] for twin in twins)

    kept = {word: count for word, count in words.items() if count >= FEWEST_TEXTS and is_word(word)}
    common = [(-count, pair) for pair, count in pairs.items() if count >= FEWEST_TEXTS]
    kept |= {
        pair: -count
        for count, pair in sorted(common)[:_MOST_PAIRS]
        if all(word in kept for word in pair.split())
    }
    return dict(sorted(kept.items()))
