"""Where a text has code, logs, data or hashes. That is told from the characters, and never from a fence or a tag."""

import base64
import re
from collections.abc import Iterator

from fgws_detect.text.patterns import lazy_re

from .encodings import MOST_VOWELS, PRINTABLE, as_text, from_base64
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
# Hashes, keys, addresses and dumps. `_is_data` rules out the matches that may hold text.
_DATA = lazy_re(
    r"""(?<![^\W_])(?:
        [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12} | 0x[0-9a-f]{1,64}+              # a UUID, an address in memory
      | (?:[0-9a-f]{4,16}+:?\ ++(?=(?:[0-9a-f]{2,4}+\ ++){6}))?                      # a dump's offset
        (?P<bytes>(?:[0-9a-f]{2}){1,2}+(?:[ :-]{1,2}+(?:[0-9a-f]{2}){1,2}+(?![^\W_])){5,63}+)  # or a network address
        (?:\ \ ++\|?(?P<shown>.{6,32}?)\|?(?![^\r\n]))?                              # the same bytes as characters
      | (?=[0-9a-f]{0,127}?\d)(?=[0-9a-f]{0,127}?[a-f])(?:[0-9a-f]{7,64}+|[0-9a-f]{128}|[0-9a-f]{96})  # a hash
      | (?:\d{1,3}\.){3}\d{1,3} | (?<![._-])eyJ[\w-]++\.[\w-]++\.[\w-]++             # IPv4, a web token
      | (?P<key>(?a:                              # 64, 32 or 16 bytes in the Base64 of URLs, or plain Base64
            (?=[\w-]{0,42}?\d)(?=(?:[\w-]{0,20}?(?-i:[a-z][A-Z])){2})(?:[\w-]{86}|[\w-]{43}|[\w-]{22})(?![\w-])
          | (?<![+/])(?=[a-z+/]{0,99}+\d)(?=[a-z\d+/]{0,99}?(?-i:[a-z][A-Z]))[a-z\d+/]{20,99}+={0,2} ))
      | (?P<id>(?a:(?=(?:[a-z]{0,99}+\d){3})(?=(?:\d{0,99}+[a-z]){8})[a-z\d]{24,99}+))  # in one letter case
    )(?![^\W_])""",
    re.IGNORECASE | re.VERBOSE,
)
_FOR_URLS = str.maketrans("-_", "+/")


def code_spans(text: str) -> list[Span]:
    """The spans of hashes, keys and the space-separated pieces of lines of code, in order. Sentences are left out.

    Examples
    --------
    >>> line = 'log.warn("Disk is nearly full", id=3);'
    >>> "".join(line[start:end] for start, end in code_spans(line))
    'log.warn("",id=3);'
    """
    return list(_code_spans(text)) if _MAY_HAVE_CODE.search(text) else []


def words_in_code(code: str) -> list[str]:
    """The lower-case words that its identifiers are made of. Hashes and generated ids have none."""
    code = _DATA.sub(lambda found: " " if _is_data(found) else found[0], code)
    return [word.lower() for word in _NAME_PART.findall(_RANDOM.sub(" ", code))]


def _code_spans(text: str) -> Iterator[Span]:
    for line in _LINE.finditer(text):
        position, end = line.span()
        for start, stop in _sentences(text, position, end):
            yield from (chunk.span() for chunk in _CHUNK.finditer(text, position, start))
            yield from (data.span() for data in _data_in(text, start, stop))
            position = stop
        yield from (chunk.span() for chunk in _CHUNK.finditer(text, position, end))


def _sentences(text: str, start: int, end: int) -> list[Span]:
    """The prose of a line."""
    if _PYTHON_TRACE.fullmatch(text, start, end):
        return []
    dumps = _data_in(text, start, end) if text.find("  ", start, end) >= 0 else ()
    if not _SYNTAX.search(text, start, end) or any(data["shown"] for data in dumps):
        return [(start, end)]
    return [one.span() for one in _PROSE.finditer(text, start, end) if _WORDY.search(one[0])]


def _data_in(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """A match has the group `shown` if it is a line of a dump with its bytes again as characters."""
    return filter(_is_data, _DATA.finditer(text, start, end))


def _is_data(found: re.Match[str]) -> bool:
    if found["bytes"]:
        return _is_binary(re.sub("[ :-]", "", found["bytes"]), found["shown"] or "")
    if found["id"]:
        return _is_random_id(found["id"].upper())
    return not found["key"] or _is_random_key(found["key"])


def _is_binary(digits: str, shown: str) -> bool:
    """Numbers alone may be a code for letters. A dump shows a dot for each byte that is no character."""
    data, letters = bytes.fromhex(digits), sum(map(str.isalpha, digits))
    characters = len(data) - len(data.translate(None, PRINTABLE))
    has_letters = 8 * letters >= len(digits.replace("0", ""))
    return has_letters and len(shown.replace(".", "")) <= characters and not as_text(data)


def _is_random_id(capitals: str) -> bool:
    """A random id has fewer vowels than words that are run together, even with digits for their vowels."""
    is_base32 = set(capitals).isdisjoint("0189")
    is_text = is_base32 and as_text(base64.b32decode(capitals[: len(capitals) // 8 * 8]))
    return sum(map(capitals.count, "AEIOU0134")) < MOST_VOWELS * len(capitals) and not is_text


def _is_random_key(key: str) -> bool:
    capitals, small = sum(map(str.isupper, key)), sum(map(str.islower, key))
    return 3 * min(capitals, small) > max(capitals, small) and not from_base64(key.translate(_FOR_URLS))
