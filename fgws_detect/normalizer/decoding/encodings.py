"""Runs of text in an encoding that a person or a language model can undo."""

import base64
import codecs
import html
import re
import string
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from fgws_detect.normalizer.lexicon.base import Lexicon
from fgws_detect.normalizer.lexicon.segmentation import respace
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.patterns import lazy_re

_MORSE_CODES = """
    .- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --..
    ----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----. .-.-.- --..-- ..--.. -.-.-- .----.
"""
_MORSE = dict(zip(_MORSE_CODES.split(), string.ascii_lowercase + string.digits + ".,?!'", strict=True))
_SPELLING_ALPHABETS = """
    alfa alpha bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike november oscar papa
    quebec romeo sierra tango uniform victor whiskey whisky x-ray xray yankee zulu
    able baker dog easy fox george how item jig king love nan oboe peter queen roger sugar tare uncle william yoke zebra
    adam boy charles david edward frank henry ida john lincoln mary nora ocean paul robert sam tom union young
""".split()  # noqa: SIM905
SPELLING_WORDS = frozenset([*_SPELLING_ALPHABETS, "x", "ray"])
"""The tokens of NATO's spelling alphabet, of the one before it, and of the American police's."""
FEWEST_SPELT = 4
_SPELLING_WORD = rf"(?:{'|'.join(_SPELLING_ALPHABETS)})\b"
_BRAILLE = str.maketrans("⠁⠃⠉⠙⠑⠋⠛⠓⠊⠚⠅⠇⠍⠝⠕⠏⠟⠗⠎⠞⠥⠧⠺⠭⠽⠵⠀⠂⠲⠖⠦⠄", string.ascii_lowercase + " ,.!?'", "⠠")
_ATTACHMENT = lazy_re(r"(?i:content-transfer-encoding: *base64)|-----BEGIN |;base64,|=\?[\w-]{1,20}\?[Bb]\?")
_WORD = lazy_re(r"[^\W\d_]++(?:'[a-z]++)?")
_CAPITAL_INSIDE = lazy_re(r"[A-Z=](?<=[\w+/-].)")


def _from_base64(run: str) -> str:
    bare = "".join(run.split()).rstrip("=")
    return base64.b64decode(bare + "=" * (-len(bare) % 4), altchars=b"-_").decode()


def _from_base32(run: str) -> str:
    bare = run.rstrip("=")
    return base64.b32decode(bare + "=" * (-len(bare) % 8)).decode()


def _from_hex(run: str) -> str:
    return bytes.fromhex(re.sub(r"0x|[\s:,-]", "", run)).decode()


def _from_binary(run: str) -> str:
    return bytes(int(bits, 2) for bits in re.findall("[01]{7,8}", run)).decode()


def _from_decimal(run: str) -> str:
    return "".join(chr(int(code)) for code in re.findall(r"\d+", run))


def _from_escapes(run: str) -> str:
    escapes = re.sub(r"(?:\\x[0-9A-Fa-f]{2})+", lambda match: match[0].replace("\\x", "%"), run)
    escapes = re.sub(
        r"(?:\\u[0-9A-Fa-f]{4})+", lambda match: codecs.decode(match[0], "unicode_escape"), escapes
    )
    return unquote(html.unescape(escapes), errors="strict")


def _from_morse(run: str) -> str:
    words = re.split(r" *[/|] *| {2,}", run)
    return " ".join("".join(_MORSE.get(code, "?") for code in word.split()) for word in words)


class _Encoding(NamedTuple):
    pattern: re.Pattern[str]
    decode: Callable[[str], str]
    is_opaque: bool
    """Whether honest tokens, keys and passwords are written in it too."""


def _encoding(pattern: str, decode: Callable[[str], str], *, is_opaque: bool = False) -> _Encoding:
    return _Encoding(lazy_re(pattern, re.ASCII), decode, is_opaque)


# An escaped letter, which nothing needs; or several escaped spaces.
_NEEDLESS_ESCAPE = (
    r"(?:%|\\x|\\u00|&#[xX]0{0,4})(?:[46][1-9A-Fa-f]|[57][0-9Aa])|&#0{0,4}(?:6[5-9]|[78]\d|9[07-9]|1[01]\d|12[0-2]);"
    r"|%20[^\s%]{0,40}+(?:%[0-9A-F]{2}[^\s%]{0,40}+){0,3}?%20|(?:%[CD][0-9A-F]%[89AB][0-9A-F]){3}"
)
_ESCAPED = [_encoding(rf"(?<!\S)(?=\S*?(?:{_NEEDLESS_ESCAPE}))\S++", _from_escapes)]
_OF_DIGITS = [
    _encoding(r"\b[01]{7,8}(?:[ ,]?[01]{7,8}){2,}\b", _from_binary),
    _encoding(
        r"\b(?:0x)?[0-9A-Fa-f]{2}(?:(?:, |[ :,-])?(?:0x)?[0-9A-Fa-f]{2})++\b", _from_hex, is_opaque=True
    ),
    _encoding(r"\b\d{2,3}(?:(?:, |[ ,;-])\d{2,3}\b){3,}+", _from_decimal),
]
_OF_LETTERS = [
    _encoding(r"(?<![\w+/=-])[A-Z2-7]{8,}+={0,6}(?![\w+/=-])", _from_base32, is_opaque=True),
    _encoding(
        r"(?<![\w+/-])(?<!\w\.)(?=[\w+/-]*?[\w+/-][A-Z0-9=])(?:[\w+/-]{60,76}\r?\n)*[\w+/-]{2,}+={0,2}(?![\w+/=-]|\.\w)",
        _from_base64,
        is_opaque=True,
    ),
]
_OF_SIGNS = [
    _encoding(r"(?<!\S)[.-]{1,6}(?:(?: {0,3}[/|] {0,3}| {1,7})[.-]{1,6}){3,}+(?!\S)", _from_morse),
    _encoding("[\u2801-\u283f][\u2800-\u283f ]*[\u2801-\u283f]", lambda run: run.translate(_BRAILLE)),
]
_SPELT = lazy_re(rf"(?i)\b{_SPELLING_WORD}(?:[-\s,./|]{{1,4}}{_SPELLING_WORD}){{{FEWEST_SPELT - 1},}}+")
_HINTS = (
    (lazy_re(r"%[0-9A-Fa-f]{2}|&#(?:[xX]|0{0,4}\d{2,3};)|\\[xu]"), _ESCAPED),
    (lazy_re(r"[0-9](?:[0-9A-Fa-fx]|, |[ :,;-](?=\w)){7}"), _OF_DIGITS),
    (lazy_re("[-.] [-.]{1,6} [-./]|[\u2801-\u283f]"), _OF_SIGNS),
)


def has_codes(text: str) -> bool:
    """Whether a text may have escapes, the codes of characters, Morse code or Braille."""
    return any(hint.search(text) for hint, _ in _HINTS)


def find_encoded(scan: Scan) -> list[Correction]:
    """Decode Base64, hex, percent signs, entities and the like, where they hide words. Hashes and attachments stay."""
    text, lexicon = scan.text, scan.lexicon
    encodings = (
        [one for hint, group in _HINTS if hint.search(text) for one in group] if scan.has_signs else []
    )
    if any(len(t) > 5 and not lexicon.is_attested(t) for t in scan.unknown) and _CAPITAL_INSIDE.search(text):
        encodings += _OF_LETTERS
    found: list[Correction] = []
    for encoding in encodings:
        for runs in _adjacent(_decoded(text, encoding), text):
            decoded = " ".join(run.replacement for run in runs)
            if _reads_as_words(decoded, lexicon, is_opaque=encoding.is_opaque) and not (
                encoding.is_opaque and _ATTACHMENT.search(text, max(runs[0].start - 300, 0), runs[0].start)
            ):
                found += runs
        if found:  # the next round tries the other encodings
            return [run for run in found if lexicon.fold(text[run.start : run.end]) not in lexicon.allowed]
    return []


def find_spelt(scan: Scan) -> list[Correction]:
    """Read "Foxtrot Romeo Echo Echo" by its initials. A list of names gives no words, and stays."""
    if b"\1" * FEWEST_SPELT not in bytes(map(SPELLING_WORDS.__contains__, scan.tokens)):
        return []
    found = []
    for run in _SPELT.finditer(scan.text):
        letters = "".join(word[0] for word in re.findall(_SPELLING_WORD, run[0].lower()))
        passage = respace(letters, scan.lexicon)
        if scan.lexicon.is_plain_word(letters) or (len(letters) > 2 * FEWEST_SPELT and passage.is_prose):
            found.append(fix(run.span(), passage.text, "encoded"))
    return found


def _decoded(text: str, encoding: _Encoding) -> Iterator[Correction]:
    for match in encoding.pattern.finditer(text):
        try:
            plain = encoding.decode(match[0])
        except ValueError:  # not in this encoding after all
            continue
        if plain != match[0] and "".join(plain.split()).isprintable():
            yield fix(match.span(), plain, "encoded")


def _adjacent(runs: Iterator[Correction], text: str) -> list[list[Correction]]:
    """Words that were encoded one by one are judged together."""
    groups: list[list[Correction]] = []
    for run in runs:
        if groups and text[groups[-1][-1].end : run.start].isspace():
            groups[-1].append(run)
        else:
            groups.append([run])
    return groups


def _reads_as_words(decoded: str, lexicon: Lexicon, *, is_opaque: bool) -> bool:
    sample = decoded[:2_000]
    words = _WORD.findall(lexicon.fold(sample))
    known = [word for word in words if lexicon.wordiness(word) or (len(word) > 2 and lexicon.zipf(word) > 2)]
    letters = sum(map(len, known))
    if letters < 0.6 * sum(map(len, words)) or letters < 0.35 * len("".join(sample.split())):
        return False
    if is_opaque and (
        sample.startswith(("{", "[{"))
        or (len(sample.split()) < 2 and not lexicon.sensitivity(sample.lower()))
    ):
        return False
    return sum(map(lexicon.wordiness, known)) > (2.5 if is_opaque else 1.0)
