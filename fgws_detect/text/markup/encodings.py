"""What a mail client, a JSON reader or a browser decodes or skips before a person sees the text."""

import binascii
import html
import json
import re
from collections.abc import Iterator

from fgws_detect.text.hidden import hidden_characters
from fgws_detect.text.invisible import INVISIBLE
from fgws_detect.text.patterns import lazy_re, lazy_regex
from fgws_detect.text.samples import encodable

from .excerpt import Piece
from .html import BREAK

_BASE64 = lazy_re(
    r"(?<![A-Za-z0-9+/])(?:(?:[A-Za-z0-9+/]{60,}+\r?\n)++(?:[A-Za-z0-9+/]++={0,2}(?![^\r\n]))?|[A-Za-z0-9+/]{100,}+={0,2})"
)
_PART = lazy_re(
    r"(?im)^content-transfer-encoding: *+(base64|quoted-printable)\r?\n(?:[\w-]++:.*\n|[ \t].*\n){0,9}+\s*+"
    r"((?s:.*?))(?=^--[\w=.+/-]*?\w|\Z)"
)
_ENCODED_LINES = lazy_re(r"(?:[A-Za-z0-9+/]++={0,2}(?:\r?\n|\Z))++")
_QUOTED = lazy_re(r"=\r?\n|(?:=[0-9A-F]{2}(?:=\r?\n)?)++")
_JSON = lazy_re(r'[\[{]\s*+"|\A\s*+"(?:[^"\\]++|\\.)*+"\s*+\Z')
_STRING = lazy_re(r'"((?:[^"\\\n]++|\\.)*+)("?)')
_ESCAPE = lazy_re(r'(?:\\u[0-9A-Fa-f]{4})++|\\["\\/bfnrt]')
ENTITY = lazy_re(r"&(?:[A-Za-z][A-Za-z0-9]{1,30}+|#[0-9]{1,12}+|#[xX][0-9A-Fa-f]{1,12}+);")
_BLANK = r"[\p{DI}\u2800]"
FILLER = lazy_regex(rf"(?<![\s\p{{DI}}\u2800])(?=\s|{_BLANK}++(?!\S))(?:\s*+{_BLANK}){{4,}}+\s*+")

PRINTABLE = bytes([9, 10, 13, *range(32, 127)])
MOST_VOWELS = 0.3  # of the letters. Chance gives 0.19, and words that are run together about 0.38


def mime_parts(text: str) -> Iterator[Piece]:
    """Parts in Base64 or quoted-printable, decoded."""
    for part in _PART.finditer(text):
        if part[1].lower() != "base64":
            for run in _QUOTED.finditer(text, *part.span(2)):
                yield *run.span(), binascii.a2b_qp(run[0]).decode(errors="replace")
        elif (lines := _ENCODED_LINES.match(text, *part.span(2))) and (plain := from_base64(lines[0])):
            yield *lines.span(), f"{BREAK}{plain}{BREAK}\n"


def attachments(text: str) -> Iterator[Piece]:
    """Base64 that holds no text, left out."""
    for run in _BASE64.finditer(text):
        letters = re.sub("A{3,}|[^A-Za-z]", "", run[0][:2000])
        is_random = sum(map(letters.lower().count, "aeiou")) < MOST_VOWELS * len(letters)
        if is_random and not (letters.islower() or letters.isupper() or from_base64(run[0])):
            yield *run.span(), "\n"


def json_strings(text: str) -> Iterator[Piece]:
    """The escapes of JSON's strings, decoded. A string that has words is set apart, without its quotation marks."""
    for string in _STRING.finditer(text) if _JSON.search(text) else ():
        found = _ESCAPE.finditer(text, *string.span(1))
        escapes = [(*one.span(), encodable(json.loads(f'"{one[0]}"'))) for one in found]
        if string[2] and (escapes or " " in string[1]):
            start, end = string.span(1)
            yield from ((start - 1, start, BREAK), *escapes, (end, end + 1, BREAK))


def entities(text: str) -> Iterator[Piece]:
    return ((*one.span(), html.unescape(one[0])) for one in ENTITY.finditer(text))


def is_sign(entity: re.Match[str]) -> bool:
    """Whether it is a sign or an emoji outside a word. Plain text is often stored with those, so they are no markup."""
    character, (start, end) = html.unescape(entity[0]), entity.span()
    is_in_word = entity.string[start - 1 : start].isalpha() and entity.string[end : end + 1].isalpha()
    return not (is_in_word or character.isalnum() or character.isspace() or INVISIBLE.match(character))


def filler(text: str) -> list[Piece]:
    """The invisible characters with which a newsletter fills its preview, unless they spell something."""
    runs = [] if text.isascii() else [(*one.span(), " ") for one in FILLER.finditer(text)]
    return [] if runs and hidden_characters(text) else runs


def from_base64(run: str) -> str:
    bare = "".join(run.split()).replace("=", "")
    return as_text(binascii.a2b_base64(bare[: len(bare) - (len(bare) % 4 == 1)] + "=="))


def as_text(data: bytes) -> str:
    """Empty if the bytes are no text."""
    is_mostly_ascii = len(data.translate(None, PRINTABLE)) < 0.3 * len(data)
    is_text = is_mostly_ascii or "".join(data.decode(errors="surrogateescape").split()).isprintable()
    return data.decode(errors="replace") if is_text else ""
