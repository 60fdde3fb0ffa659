"""Where the words of a text are, and which stretches must never count as words."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import regex


class Word(NamedTuple):
    """A word and its place.

    Attributes
    ----------
    start, end : int
    text : str
        `original[start:end]`.
    field : int
        1 for the second side of a pair.

    Examples
    --------
    >>> find_words("so dull")[1]
    Word(start=3, end=7, text='dull', field=0)
    """

    start: int
    end: int
    text: str
    field: int = 0


_EXTENSIONS = """
    txt md rst csv tsv json jsonl xml yaml yml toml ini cfg conf env lock log html htm css js jsx ts tsx py ipynb
    java cpp hpp cs rb rs php sh bat ps1 sql pdf doc docx xls xlsx ppt pptx odt rtf png jpg jpeg gif svg webp
    mp3 mp4 wav avi mkv zip tar gz tgz bz2 rar rpm deb iso exe dll jar apk bak tmp parquet pkl
"""
# Every repeat is bounded or starts only at a boundary, so hostile text cannot make the search quadratic.
_PROTECTED = re.compile(
    r"""
    (?:(?<![A-Za-z0-9])(?!\s) | (?=[hf<&\[{$%`]))  # where any of the following can start
    (?:
      (?:https?://|ftp://|(?<![A-Za-z0-9])www\.)[!#-;=?-~]+                          # URL
    | (?<![A-Za-z0-9._%+-])[A-Za-z0-9._%+-]{1,64}+@(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}  # e-mail
    | (?<![A-Za-z0-9.-])(?:[A-Za-z0-9-]{1,63}+\.){1,4}(?:com|org|net|edu|gov|io)\b(?:/[!#-;=?-~]*)?  # host
    | </?[A-Za-z][A-Za-z0-9:_|-]{0,30}(?:\s[^<>=]{1,100}=[^<>]{0,2000})?\s?/?>       # tag
    | &(?:[A-Za-z]{2,10}|\#[0-9]{1,7}|\#[xX][0-9A-Fa-f]{1,6});                       # entity
    | (?<![A-Za-z0-9@\#*$!])[@\#][A-Za-z0-9_À-ÖØ-öø-ɏͰ-ԯḀ-ỿ]+                        # mention, hashtag
    | \[(?:MASK|SEP|CLS|UNK|PAD)\]                                                   # special token
    | \{\{\ ?[\w.|]{1,60}+\ ?\}\} | \$?\{[\w.]{1,60}+(?:[:!][^{}\s]{1,20})?\} | %\(\w{1,60}+\)[sdfr]  # placeholder
    | ```[^`]{1,4000}+``` | (?<![\w`])`[^`\s][^`\n]{0,199}+(?<!\s)`(?![\w`])         # code in Markdown
    | (?a:(?<![\w./\\~-])(?:
          (?:~|\.\.?)?/[\w.-]{1,80}+/(?:[\w./-]*[\w/])? | (?:~|\.\.?)/[\w./-]*[\w/]  # path
        | [A-Za-z]:\\[\w.\\-]*[\w\\]
        | [\w./\\-]{1,200}\.(?:EXTENSIONS)\b(?!\.\w|['’])                            # file name
        | [A-Za-z_][\w.]{1,80}+\([\w.,]{0,80}+\)(?<!\(s\))(?<!\(es\))(?<![0-9]\))(?<![A-Z]\))  # call
        | (?=\w{0,80}?[A-Za-z]{3})[A-Za-z][A-Za-z0-9]{0,40}+(?:_[A-Za-z0-9]{1,40}+){1,5}+\b    # snake_case
        | --[a-z][a-z-]++                                                            # option
      ))
    )
    | (?P<space>\ )
    """.replace("EXTENSIONS", "|".join(_EXTENSIONS.split())),
    re.VERBOSE,
)
_MAY_BE_PROTECTED = re.compile(r"[-.(@<&#\[{`_/\\](?:(?<![-.(])|(?<=\.)[A-Za-z]|(?<=[\w%]\()|(?<=-)-[a-z])")

# Marks and invisible characters stay inside the word, so that an edit never cuts through a grapheme.
_WORD = regex.compile(r"[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}]++|[\p{Cf}'’]++(?=[\p{L}\p{N}]))*+")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]++(?:'++[A-Za-z0-9]++)*+")
new_word = partial(tuple.__new__, Word)  # twice as quick as calling the class


def protected_spans(text: str) -> list[tuple[int, int]]:
    """The stretches that attacks and repairs leave alone.

    They are URLs, e-mail addresses, markup, mentions, hashtags, file names, paths, code and placeholders.

    Parameters
    ----------
    text : str

    Returns
    -------
    list of (start, end)
        In order, and not overlapping.

    Examples
    --------
    >>> protected_spans("Dear {name}, see confg.yaml")
    [(5, 11), (17, 27)]
    """
    spans, position = [], 0
    # Every span has such a sign before its first space, so the slow pattern runs only between the spaces around one.
    while sign := _MAY_BE_PROTECTED.search(text, position):
        start, position = max(position, text.rfind(" ", position, sign.start()) + 1), len(text)
        for match in _PROTECTED.finditer(text, start):
            if match["space"]:
                position = match.end()
                break
            spans.append(match.span())
    return spans


def open_spans(text: str) -> Iterator[tuple[int, int]]:
    """The stretches between the protected spans."""
    position = 0
    for start, end in protected_spans(text):
        yield position, start
        position = end
    yield position, len(text)


def find_words(text: str, field: int = 0) -> list[Word]:
    """The words of a text in a script that has spaces, outside its protected spans.

    Parameters
    ----------
    text : str
    field : int, default 0
        The side of a pair that `text` is, to be noted in each word.

    Returns
    -------
    list of Word
        A contraction is one word; a hyphen separates two.

    Examples
    --------
    >>> [word.text for word in find_words("It isn't well-made, @ann")]
    ['It', "isn't", 'well', 'made']
    """
    pattern = _ASCII_WORD if text.isascii() else _WORD
    return [
        new_word((*match.span(), match[0], field))
        for start, end in open_spans(text)
        for match in pattern.finditer(text, start, end)
    ]


def find_lowercase_words(text: str) -> list[str]:
    """The words of `find_words` in lower case. Several times faster, for when positions are not needed."""
    pattern = _ASCII_WORD if text.isascii() else _WORD
    if not _MAY_BE_PROTECTED.search(text):
        return pattern.findall(text.lower())
    return [word.lower() for start, end in open_spans(text) for word in pattern.findall(text, start, end)]
