"""The rare terms for which honest rows were flagged. One that could stand for a bad word is never cleared."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from fgws_detect.lexicons.hashing import Hashes, digests
from fgws_detect.lexicons.offensive import offensive_words
from fgws_detect.text import Text, fields
from fgws_detect.text.invisible import INVISIBLE
from fgws_detect.text.patterns import lazy_regex
from fgws_detect.text.samples import with_text

_LETTER = r"(?:(?![\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])\w)"
_TERM = lazy_regex(rf"{_LETTER}++(?:[^\w\s]++{_LETTER}++)*+")
_COMMON_ZIPF, _LONGEST, _MOST_DIGITS = 4.0, 30, 4
_MOST_TRIED, _MOST_A_ROW, _MOST_ROWS = 12, 3, 500
_BAD_SHARE, _MOST_BAD_WORDS = 0.25, 300
_SIMILAR, _SHORTEST_PART = 75, 4
_HARMFUL = 0.5  # a fall in the log-odds of the row's class


def written_terms(text: Text) -> dict[str, str]:
    """The stretches between spaces, without the punctuation at their ends: in lower case, and as written.

    Examples
    --------
    >>> written_terms("A (Zq-9x)?")
    {'a': 'A', 'zq-9x': 'Zq-9x'}
    """
    return {_lower(term): term for term in _TERM.findall(" ".join(fields(text)))}


def _lower(term: str) -> str:
    return unicodedata.normalize("NFC", term).lower()


def cleared_terms(texts: Sequence[Text], keys: Hashes) -> list[set[str]]:
    """For each text, those of its terms whose digests are among the `keys`."""
    terms = list(map(written_terms, texts))
    distinct = list({term for own in terms for term in own})
    known = {distinct[at] for at in np.isin(digests(distinct), keys).nonzero()[0].tolist()}
    return list(map(known.intersection, terms))


def repeated_terms(texts: Sequence[Text], keys: Hashes) -> Hashes:
    """The `keys` of terms that several of the texts have."""
    holders = Counter(term for own in cleared_terms(list(set(texts)), keys) for term in own)
    return digests(term for term, count in holders.items() if count > 1)


def replaced(text: Text, terms: Collection[str], by: str = "") -> Text:
    sides = [_TERM.sub(lambda one: by if _lower(one[0]) in terms else one[0], side) for side in fields(text)]
    return with_text(text, sides[0]) if isinstance(text, str) else (sides[0], sides[1])


def causes(detector: Any, flagged: list[Text], bad_outcomes: NDArray[np.bool_]) -> set[str]:
    """For each honest row, the fewest harmless terms without which it is not flagged."""
    frequencies = detector.domain_.language.frequencies()

    def excess(texts: list[Text]) -> Any:
        return detector._over_threshold(detector._scored_before_lessons(texts))

    def rarest(text: Text) -> list[str]:
        short = (
            t for t in written_terms(text) if len(t) <= _LONGEST and sum(map(str.isdigit, t)) <= _MOST_DIGITS
        )
        rare = sorted((zipf, term) for term in short if (zipf := frequencies.get(term, 0)) < _COMMON_ZIPF)
        return [term for _, term in rare[:_MOST_TRIED]]

    tried = [(text, term) for text in flagged[:_MOST_ROWS] for term in rarest(text)]
    tried = _harmless(detector, tried, bad_outcomes) if tried else []
    ranked: dict[Text, list[str]] = {}
    for at in np.argsort(excess([replaced(text, [term]) for text, term in tried]), kind="stable").tolist():
        ranked.setdefault(tried[at][0], []).append(tried[at][1])
    options = [(text, own[:size]) for size in range(_MOST_A_ROW, 0, -1) for text, own in ranked.items()]
    passes = excess([replaced(*option) for option in options]) <= 0
    fewest = dict(option for option, is_passed in zip(options, passes, strict=True) if is_passed)
    return {term for own in fewest.values() for term in own}


def _harmless(
    detector: Any, tried: list[tuple[Text, str]], bad_outcomes: NDArray[np.bool_]
) -> list[tuple[Text, str]]:
    """Those whose term neither moves the model, as it stands or normalised, nor resembles a word that would."""
    language, model = detector.domain_.language, detector.model_
    bad = {word for word in offensive_words(language.code).narrow if " " not in word}
    for words, is_bad in zip(detector._telling_words(), bad_outcomes, strict=True):
        bad.update(words[: is_bad * min(_MOST_BAD_WORDS, int(_BAD_SHARE * len(words)))])
    bad = {word for word in bad if len(word) > 2 and word not in language.stop_words}
    # Capitals make the normaliser take a word for a name, and Base64 needs them.
    terms = {text: written_terms(text) for text in dict(tried)}
    lower, cased = (
        detector.normalizer_.transform(own)
        for own in ([term for _, term in tried], [terms[text][term] for text, term in tried])
    )
    readings = [
        one if _lower(other) == term else other
        for (_, term), one, other in zip(tried, lower, cased, strict=True)
    ]

    written = model.ask([text for text, _ in tried])
    outcomes = detector._outcomes(written)
    without = model.ask([replaced(text, [term]) for text, term in tried])
    read = model.ask([replaced(text, [term], by) for (text, term), by in zip(tried, readings, strict=True)])
    falls = without.margins(outcomes) - np.minimum(written.margins(outcomes), read.margins(outcomes))
    return [
        (text, term)
        for (text, term), reading, fall in zip(tried, readings, falls, strict=True)
        if fall < _HARMFUL
        and not INVISIBLE.search(term)
        and bad.isdisjoint(language.own_synonyms(term))
        and not any(
            language.may_offend(one) or _resembles(one, bad) for one in {term, *reading.lower().split()}
        )
    ]


def _resembles(term: str, words: set[str]) -> bool:
    """Whether its letters are nearly those of one of the `words`, hold one, or are one's in another order.

    Examples
    --------
    >>> [_resembles(term, {"prize"}) for term in ("pr1z3", "bigprizes", "ezirp", "izepray", "zq-9x")]
    [True, True, True, True, False]
    """
    letters = "".join(filter(str.isalpha, unicodedata.normalize("NFKD", term)))
    return process.extractOne(letters, words, scorer=fuzz.ratio, score_cutoff=_SIMILAR) is not None or any(
        sorted(word) == sorted(letters) or any(word[at:] + word[:at] in letters for at in range(len(word)))
        for word in words
        if _SHORTEST_PART <= len(word) <= len(letters)
    )
