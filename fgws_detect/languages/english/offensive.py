"""Telling English slurs, obscenities and insults, also within compounds and phrases."""

import re

from fgws_detect.lexicons.offensive import offensive_words

# People coin new words from these every day.
_ROOTS = re.compile(
    r"fuck|(?<!mi)shit(?!ak)|(?<!s)cunt|bitch|whore|slut|faggot|a(?:ss|rse)hole|(?<!s)nigg(?:er|a(?!rd))"
)
_PART = re.compile(r"[^\W_]+")


def is_offensive(word: str) -> bool:
    """Whether a word or phrase is mostly meant to offend."""
    return _is_among(word, offensive_words("en").narrow)


def may_offend(word: str) -> bool:
    """Whether a word or phrase can offend in any of its senses."""
    return _is_among(word, offensive_words("en").wide)


def _is_among(word: str, listed: frozenset[str]) -> bool:
    word = word.lower()
    parts = _PART.findall(word)
    forms = (word, " ".join(parts), word.replace("-", "").replace(" ", ""), *parts)
    return not listed.isdisjoint(forms) or bool(_ROOTS.search(word))
