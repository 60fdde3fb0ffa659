"""Which terms of the user's text may be kept. The others are dropped in fitting, so that saving moves no score."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from fgws_detect.languages import Language
from fgws_detect.text import Text, fields
from fgws_detect.text.samples import FEWEST_TEXTS


class WordCounts(dict[str, int]):
    """How often each word occurs, in alphabetical order and with the rare ones already left out."""


def common_terms(
    sides: Iterable[Sequence[str]], terms_of: Callable[[Sequence[str]], Iterable[str]] = iter
) -> set[str]:
    """The terms that enough distinct texts have. Each side of a pair is a text, given as its words."""
    holders = Counter(term for words in set(map(tuple, sides)) for term in set(terms_of(words)))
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


def familiarity(
    counts: Mapping[str, int], texts: Iterable[Text], language: Language
) -> tuple[Counter[int], Counter[int]]:
    """How many distinct public words have each count: of all that were counted, and of those in `texts`."""
    words = {word for side in sides_of(texts, language) for word in side}
    return (
        Counter(count for word, count in counts.items() if is_public(word, language)),
        Counter(counts.get(word, 0) for word in words if is_public(word, language)),
    )
