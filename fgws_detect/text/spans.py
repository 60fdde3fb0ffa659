"""Where the words of a text are, and which stretches must never count as words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import regex


class Word(NamedTuple):
    """`text` is `original[start:end]`. `field` is 1 for the second side of a pair."""

    start: int
    end: int
    text: str
    field: int = 0


# Every repeat is bounded or starts only at a boundary, so hostile text cannot make the search quadratic.
_PROTECTED = re.compile(
    r"""
      (?:https?://|ftp://|(?<![A-Za-z0-9])www\.)[!#-;=?-~]+                          # URL
    | (?<![A-Za-z0-9._%+-])[A-Za-z0-9._%+-]{1,64}@(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}  # e-mail
    | (?<![A-Za-z0-9.-])(?:[A-Za-z0-9-]{1,63}\.){1,4}(?:com|org|net|edu|gov|io)\b(?:/[!#-;=?-~]*)?  # host
    | </?[A-Za-z][A-Za-z0-9:_|-]{0,30}(?:\s[^<>=]{1,100}=[^<>]{0,2000})?\s?/?>       # tag
    | &(?:[A-Za-z]{2,10}|\#[0-9]{1,7}|\#[xX][0-9A-Fa-f]{1,6});                       # entity
    | (?<![A-Za-z0-9@\#*$!])[@\#][A-Za-z0-9_]+                                       # mention, hashtag
    | \[(?:MASK|SEP|CLS|UNK|PAD)\]                                                   # special token
    """,
    re.VERBOSE,
)
_MAY_BE_PROTECTED = re.compile(r"[@<&#\[]|://|\.[A-Za-z]")

# Marks and invisible characters stay inside the word, so that an edit never cuts through a grapheme.
_WORD = regex.compile(r"[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}]++|[\p{Cf}'’]++(?=[\p{L}\p{N}]))*+")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]++(?:'++[A-Za-z0-9]++)*+")


def protected_spans(text: str) -> list[tuple[int, int]]:
    """URLs, e-mail addresses, markup, mentions and hashtags, in order."""
    if not _MAY_BE_PROTECTED.search(text):
        return []
    return [match.span() for match in _PROTECTED.finditer(text)]


def open_spans(text: str) -> Iterator[tuple[int, int]]:
    """The stretches between the protected spans."""
    position = 0
    for start, end in protected_spans(text):
        yield position, start
        position = end
    yield position, len(text)


def find_words(text: str, field: int = 0) -> list[Word]:
    """The words of a text in a script that has spaces. A contraction is one word; a hyphen separates two."""
    pattern = _ASCII_WORD if text.isascii() else _WORD
    return [
        Word(*match.span(), match[0], field)
        for start, end in open_spans(text)
        for match in pattern.finditer(text, start, end)
    ]


def find_lowercase_words(text: str) -> list[str]:
    """The words of `find_words` in lower case. Several times faster, for when positions are not needed."""
    if text.isascii() and not _MAY_BE_PROTECTED.search(text):
        return _ASCII_WORD.findall(text.lower())
    return [word.text.lower() for word in find_words(text)]
