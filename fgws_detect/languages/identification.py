"""Which language a text is in.

`py3langid`, whose model comes with its package, judges by character n-grams. On short texts it confuses related
languages, so a language's score is the sum of the words' Zipf values in it, plus the weighted log10 of its probability.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import repeat
from typing import Any

import regex

from fgws_detect.lexicons.frequencies import common_words, counted_languages
from fgws_detect.text import apply_edits
from fgws_detect.text.spans import open_spans
from fgws_detect.text.stray import find_invisible
from fgws_detect.text.styled import find_styled

from .base import UNKNOWN

# The identifier tells apart some varieties that `wordfreq` counts as one.
_COUNTED_AS = {
    **dict.fromkeys(("bs", "hr", "sr"), "sh"),
    **dict.fromkeys(("no", "nn"), "nb"),
    **dict.fromkeys(("ary", "arz"), "ar"),
    **dict.fromkeys(("wuu", "yue"), "zh"),
    "tl": "fil",
    "pcm": "en",
}
MOST_CHARACTERS = 1000
_IN_WORD = r"[\p{L}\p{M}\p{N}@$*']"
# Two letters or more of one kind of script. A disguised word would only mislead the identifier.
_PLAIN_WORD = regex.compile(
    rf"(?V1)(?<!{_IN_WORD})(?:[\p{{Latin}}\p{{M}}']{{2,}}+|[[\p{{L}}\p{{M}}']--\p{{Latin}}]{{2,}}+)(?!{_IN_WORD})"
)
_ELISION = regex.compile(r"\b(\p{L}{1,2})'(?=[aeiouhàâéèêîô])")
_CANDIDATES = 3  # how many of the identifier's likeliest languages are scored
_UNLISTED = 2.5  # the Zipf value given to a word that is not common
_WEIGHT_OF_LETTERS = 2.0
# The identifier is skipped for a text with this many words, this share of them common, and this mean Zipf value.
_ENOUGH_WORDS, _NEARLY_ALL, _USUAL_ZIPF = 5, 0.75, 5.0
# Another language must explain a text this much better than those that were expected.
_DECISIVE = 4.0
# One that `wordfreq` lacks must be this probable, with this many words that are not common in an expected one.
_SURE, _STRANGE_WORDS = 0.6, 3
# A language belongs to a sample if it is decisive in this many of its texts, and this share of them.
_LEAST_TEXTS, _LEAST_SHARE = 3, 0.005
_MOST_TEXTS = 5000


def identify(text: str, expected: Sequence[str]) -> str:
    """The one of the `expected` languages that a text is in, the first if nothing tells, or else `UNKNOWN`."""
    words = _plain_words(text)
    if not words:
        return expected[0]
    if plain := _plain_language(words, expected):
        return plain
    probabilities = _probabilities(words)
    scores = _scores(words, probabilities, expected)
    best = max(expected, key=scores.__getitem__)
    is_other = max(scores.values()) - scores[best] > _DECISIVE or _is_uncounted(words, probabilities, best)
    return UNKNOWN if is_other else best


def evident_language(text: str) -> str | None:
    """The language of a text, among all that `wordfreq` has, if there is no doubt of it."""
    words = _plain_words(text)
    probabilities = _probabilities(words)
    scores = _scores(words, probabilities, ("en",))
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    is_clear = all(scores[best] - scores[other] > _DECISIVE for other in others)
    return best if words and is_clear and best == next(iter(probabilities)) else None


def languages_in(texts: Sequence[str]) -> list[str]:
    """The languages of a sample, from the commonest down."""
    spread = texts[:: len(texts) // _MOST_TEXTS + 1]
    counts = Counter(filter(None, map(evident_language, spread))).most_common()
    least = max(_LEAST_SHARE * len(spread), min(_LEAST_TEXTS, len(spread) / 10))
    return [code for rank, (code, count) in enumerate(counts) if count >= least or rank == 0]


def _plain_language(words: list[str], expected: Sequence[str]) -> str | None:
    """The expected language in which nearly all the words are common, if there is one. Most texts need no more."""
    if len(words) < _ENOUGH_WORDS:
        return None
    scores = {code: _by_words(words, code) for code in expected}
    best, *others = sorted(expected, key=scores.__getitem__, reverse=True)
    is_common = sum(map(common_words(best).__contains__, words)) >= _NEARLY_ALL * len(words)
    is_clear = not others or scores[best] - scores[others[0]] > _DECISIVE
    return best if is_common and is_clear and scores[best] > _USUAL_ZIPF * len(words) else None


def _by_words(words: list[str], code: str) -> float:
    return sum(map(common_words(code).get, words, repeat(_UNLISTED)))


def _scores(words: list[str], probabilities: dict[str, float], expected: Sequence[str]) -> dict[str, float]:
    candidates = [code for code in list(probabilities)[:_CANDIDATES] if code in counted_languages()]
    return {
        code: _by_words(words, code) + _WEIGHT_OF_LETTERS * math.log10(probabilities.get(code, 0.0) + 1e-4)
        for code in dict.fromkeys((*expected, *candidates))
    }


def _is_uncounted(words: list[str], probabilities: dict[str, float], rival: str) -> bool:
    """Whether the words are in a language that `wordfreq` lacks, rather than in the expected `rival`."""
    likeliest = next(iter(probabilities))
    # "zxx" is the code for no language at all.
    if likeliest in counted_languages() or likeliest == "zxx" or probabilities[likeliest] < _SURE:
        return False
    strange = [word for word in words if word not in common_words(rival)]
    # A script without spaces has few "words", and long ones.
    is_much = len(strange) >= _STRANGE_WORDS or sum(map(len, strange)) > 20
    return is_much and 3 * len(strange) > len(words)


def _plain_words(text: str) -> list[str]:
    """The undisguised words at the start of a text, in lower case and without addresses or mentions."""
    text = text[:MOST_CHARACTERS]
    for step in (find_invisible, find_styled):
        if corrections := step(text):
            text = apply_edits(text, [correction.edit for correction in corrections])
    text = " ".join(text[start:end] for start, end in open_spans(text)).lower().replace("’", "'")
    return _PLAIN_WORD.findall(_ELISION.sub(r"\1 ", text) if "'" in text else text)


def _probabilities(words: list[str]) -> dict[str, float]:
    """The likeliest languages first, each by `wordfreq`'s code where it has one."""
    probabilities: dict[str, float] = {}
    for label, probability in _identifier().rank(" ".join(words))[:20]:
        code = _COUNTED_AS.get(label, label)
        probabilities[code] = probabilities.get(code, 0.0) + probability
    return probabilities


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
