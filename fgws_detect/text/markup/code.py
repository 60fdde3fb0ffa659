"""Where a text has code, logs, data or hashes. That is told from the characters, and never from a fence or a tag."""

import re
from collections.abc import Iterator

from fgws_detect.text.patterns import lazy_re

from .encodings import from_base64
from .excerpt import Span

_MAY_HAVE_CODE = re.compile(
    r"""[=;{}(:|0-9J<](?:(?<=[={}]) | (?<=eyJ) | (?<=<)/ | (?<=\n\|) | (?<=;)(?![^\r\n])
        | (?<=\w\() | (?<=[":]:) | (?<=\d:)\d\d:
        | (?<=\d)(?:[0-9a-fA-F]{6}|[a-f][0-9a-f]{4}|\.\d{1,3}\.\d|[A-Za-z\d+/]{10}) )""",
    re.VERBOSE,
)
_LINE = lazy_re(r"[^\n\f]++")
_SYNTAX = lazy_re(
    r"""[{}](?![^\r]) | \); | [\w\]'"]\ ?;\ *+(?![^\r])          # the end of a statement
      | \w\([\w"'\[)] | \w::\w | \w\.[A-Z][a-z]++[A-Z][a-z]      # a call, a qualified name
      | \ [-+*/!=<>:|]?==?[ >] | \w=[\w"'\[/] | "\ ?:            # an assignment, a key
      | \d\d:\d\d:\d\d | [ "']/[\w.-]++/[\w.-]++/                # a time stamp, a path
      | ^[A-Z][a-z]++[A-Z][a-z]\w*+: | ^\|.*\|(?![^\r])            # an exception, a table's row
      | </[\w:.-]++>                                             # the end of an XML element
    """,
    re.VERBOSE | re.MULTILINE,
)
_HASH = r"(?=[0-9a-f]{0,127}?\d)(?=[0-9a-f]{0,127}?[a-f])(?:[0-9a-f]{7,64}+|[0-9a-f]{128}|[0-9a-f]{96})"
_KEY = r"(?<![+/])(?=[a-z+/]{0,99}+\d)(?=[a-z\d+/]{0,99}?(?-i:[a-z][A-Z]))[a-z\d+/]{20,99}+={0,2}"
_NAME_OF_DATA = lazy_re(
    rf"(?i)(?<![^\W_])(?:[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}|{_HASH}|0x[0-9a-f]{{1,64}}+"
    r"|(?:\d{1,3}\.){3}\d{1,3}|(?<![._-])eyJ[\w-]++\.[\w-]++\.[\w-]++"
    rf"|(?P<key>{_KEY}))(?![^\W_])"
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
    named = _NAME_OF_DATA.sub(lambda name: " " if _is_data(name) else name[0], code)
    return [word.lower() for word in _NAME_PART.findall(_RANDOM.sub(" ", named))]


def _is_data(name: re.Match[str]) -> bool:
    """A generated key has about as many capitals as small letters, and encodes no text."""
    if not (key := name["key"]):
        return True
    capitals, small = sum(map(str.isupper, key)), sum(map(str.islower, key))
    return 3 * min(capitals, small) > max(capitals, small) and not from_base64(key)


def _code_spans(text: str) -> Iterator[Span]:
    for line in _LINE.finditer(text):
        position, end = line.span()
        has_syntax = _SYNTAX.search(text, position, end)
        for start, stop in _sentences(text, position, end) if has_syntax else [line.span()]:
            yield from (chunk.span() for chunk in _CHUNK.finditer(text, position, start))
            yield from (name.span() for name in _NAME_OF_DATA.finditer(text, start, stop) if _is_data(name))
            position = stop
        yield from (chunk.span() for chunk in _CHUNK.finditer(text, position, end))


def _sentences(text: str, start: int, end: int) -> list[Span]:
    return [one.span() for one in _PROSE.finditer(text, start, end) if _WORDY.search(one[0])]
