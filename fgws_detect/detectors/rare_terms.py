"""Which terms of the user's text may be kept. The others are dropped in fitting, so that saving moves no score."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from fgws_detect.languages import Language
from fgws_detect.text import Text, fields
from fgws_detect.text.samples import FEWEST_TEXTS

from .copies import plain

_FEWEST_RARE_WORDS = 100


class WordCounts(dict[str, int]):
    """How often each word occurs, in alphabetical order and with the rare ones already left out."""


def common_terms(
    sides: Iterable[Sequence[str]], terms_of: Callable[[Sequence[str]], Iterable[str]] = iter
) -> set[str]:
    """The terms that enough texts have, where copies count once. Each side of a pair is a text, given as its words."""
    distinct = {plain(" ".join(words)): words for words in dict.fromkeys(map(tuple, sides))}
    holders = Counter(term for words in distinct.values() for term in set(terms_of(words)))
    return {term for term, count in holders.items() if count >= FEWEST_TEXTS}


def is_public(word: str, language: Language) -> bool:
    """Whether a word list of the language has it. Nothing with a digit counts, whatever the list."""
    is_listed = word in language.frequencies() or word in language.dictionary()
    return is_listed and not any(map(str.isdigit, word))


def kept_counts(counts: Mapping[str, int], common: set[str], language: Language) -> WordCounts:
    return WordCounts(
        (word, counts[word]) for word in sorted(counts) if word in common or is_public(word, language)
    )


def sides_of(texts: Iterable[Text], language: Language) -> list[list[str]]:
    return [language.lowercase_words(side) for text in texts for side in fields(text)]


def familiar_rows(counts: Mapping[str, int], texts: Iterable[Text], language: Language) -> list[int]:
    """The rows to leave out of a sample that holds some of the text which was counted; none if it holds none.

    A counted text has words of count 1 and no unseen word. In new text, by the Good-Turing estimate, unseen words
    and words of count 1 occur in the ratio n1 : 2 n2, where nk words have count k. So far more rows without an
    unseen word than that ratio predicts are counted text. Only public words are used, as only their counts are whole.
    """
    spectrum = Counter(count for word, count in counts.items() if is_public(word, language))
    if min(spectrum[1], spectrum[2]) < _FEWEST_RARE_WORDS:
        return []
    rows = [{word for side in sides_of([text], language) for word in side} for text in texts]
    holders = Counter(word for row in rows for word in row if is_public(word, language))
    unseen, once = (
        np.array([sum(map(is_wanted, row & holders.keys())) for row in rows], dtype=int)
        for is_wanted in (
            lambda word: word not in counts,
            lambda word: counts.get(word) == holders[word] == 1,
        )
    )
    telling, familiar = unseen + once > 0, (unseen == 0) & (once > 0)
    expected = ((2 * spectrum[2] / (spectrum[1] + 2 * spectrum[2])) ** (unseen + once)[telling]).sum()
    if familiar.sum() - expected <= 3 * np.sqrt(expected + 1):
        return []
    # A row with no rare word could be either, so those are dropped at random, at the same rate as the others.
    is_drawn = np.random.default_rng(0).random(len(rows)) < familiar.sum() / telling.sum()
    return list(np.flatnonzero(familiar | (~telling & is_drawn)).tolist())
