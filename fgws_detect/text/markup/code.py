"""Where a text has code, logs, data or hashes. That is told from the characters, and never from a fence or a tag."""

import re
from collections.abc import Iterator

from fgws_detect.text.patterns import lazy_re

from .data import data_in, without_data
from .excerpt import Span

_MAY_HAVE_CODE = re.compile(
    r"""[=;{}(:|0-9J<](?:(?<=[={}]) | (?<=eyJ) | (?<=<)/ | (?<=\n\|) | (?<=;)(?![^\r\n])
        | (?<=\w\() | (?<=[":)]:) | (?<=\d:)\d\d:
        | (?<=\d)(?:[0-9a-fA-F]{6}|[a-f][0-9a-f]{4}|\.\d{1,3}\.\d|[A-Za-z\d+/]{10}
            | [0-9a-fA-F]{0,3}+(?:[ :-][0-9a-fA-F]{2,4}+){2}) )""",
    re.VERBOSE,
)
_LINE = lazy_re(r"[^\n\f]++")
_SYNTAX = lazy_re(
    r"""[{}](?![^\r]) | \); | [\w\]'"]\ ?;\ *+(?![^\r])          # the end of a statement
      | \w\((?![^\W\d_]++\)(?!\S))[\w"'\[)] | [._][^\W_]++\(\w   # a call, but not "day(s)"
      | \w::\w | \w\.[A-Z][a-z]++[A-Z][a-z]                      # a qualified name
      | \ [-+*/!=<>:|]?==?[ >] | \w=[\w"'\[/] | "\ ?:            # an assignment, a key
      | \d\d:\d\d:\d\d | [ "']/[\w.-]++/[\w.-]++/                # a time stamp, a path
      | ^[A-Z][a-z]++[A-Z][a-z]\w*+: | ^\|.*\|(?![^\r])            # an exception, a table's row
      | \d\.\d++\.\d++[-+~_]\w                                   # a package's version
      | </[\w:.-]++>                                             # the end of an XML element
    """,
    re.VERBOSE | re.MULTILINE,
)
_PYTHON_TRACE = lazy_re(
    r'\s*+(?:Traceback \(most recent call last\):|File "\S+", line \d++(?:, in \S++)?)\s*+'
)
_NO_WORD = r"\S{0,40}?(?:\w\w\.\w\w|\d:\d\d)|\d{4}-\d\d-|[!-/:-@]{1,9}+(?!\S)"
_WORD = rf"""(?!{_NO_WORD})[^\s=(){{}}\[\]<>_/\\|"]{{1,60}}+(?![^\s")])"""
_QUOTED = r"""(?<=[=(\[ ]")[^"=(){} ]*+ [^"=(){}]*+(?=")"""
_PROSE = lazy_re(rf"""(?<![^\s"'(]){_WORD}(?: {_WORD}){{2,}}+|{_QUOTED}""")
_WORDY = lazy_re(r"[^\W\d]{2}|\d-\d")
_CHUNK = lazy_re(r'[^\s"]++|"')
_RANDOM = lazy_re(r"(?<![^\W_])(?=[A-Za-z]{0,63}+\d)[A-Za-z\d]{7,64}+(?![^\W_])")
_NAME_PART = lazy_re(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]++")


def code_spans(text: str) -> list[Span]:
    """In order: each hash or key, and each stretch without a space on a line of code, but for its sentences.

    Examples
    --------
    >>> line = 'log.warn("Disk is nearly full", id=3);'
    >>> "".join(line[start:end] for start, end in code_spans(line))
    'log.warn("",id=3);'
    """
    return list(_code_spans(text)) if _MAY_HAVE_CODE.search(text) else []


def words_in_code(code: str) -> list[str]:
    """Those that its names are made of, in lower case. Hashes and generated ids have none."""
    return [word.lower() for word in _NAME_PART.findall(_RANDOM.sub(" ", without_data(code)))]


def _code_spans(text: str) -> Iterator[Span]:
    for line in _LINE.finditer(text):
        position, end = line.span()
        for start, stop in _sentences(text, position, end):
            yield from (chunk.span() for chunk in _CHUNK.finditer(text, position, start))
            yield from (data.span() for data in data_in(text, start, stop))
            position = stop
        yield from (chunk.span() for chunk in _CHUNK.finditer(text, position, end))


def _sentences(text: str, start: int, end: int) -> list[Span]:
    """The prose of a line."""
    if _PYTHON_TRACE.fullmatch(text, start, end):
        return []
    if not _SYNTAX.search(text, start, end) or any(data["shown"] for data in data_in(text, start, end)):
        return [(start, end)]
    return [one.span() for one in _PROSE.finditer(text, start, end) if _WORDY.search(one[0])]
