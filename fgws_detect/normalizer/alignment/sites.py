"""The stretches of a text that may each be one word in disguise: tokens, runs of tokens, and chunks with signs."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from fgws_detect.normalizer.decoding.spacing import SPACED
from fgws_detect.normalizer.lexicon.base import Lexicon
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text.patterns import lazy_re, lazy_regex

from .edits import MARKUP

_PARTS_WORDS = r"(?:br|hr|p|div|t[dhr]|li|d[dt]|h[1-6]|su[bp]|img|option|title)\b"
_TAG = rf"<!--[^<>]{{0,200}}?-->|</?(?!{_PARTS_WORDS})[a-z:][^<>]{{0,200}}+>"
_MARKUP = lazy_re(
    rf"""{_TAG}
    | &(?:shy|zwn?j|lrm|rlm|nobreak|zerowidthspace|\#(?:173|82\d\d|xad|x20[06]\w));  # an invisible entity
    | \[/?[a-z]{{1,9}}(?:=[^\[\]]{{0,60}})?\] | \]\([^()\s]{{0,200}}\)               # BBCode, a link's target
    | \x03\d{{0,2}}(?:,\d\d?)? | \x1b\[[\d;]{{0,20}}m                                # colours: IRC, terminals
    | [&§](?:\#[\da-f]{{6}}|[\da-fk-or]) | \{{\#?[\da-f]{{6}}\}} | ~[a-z]~           # colours in games
    | :[a-z_]{{3,30}}:                                                               # an emoji's name
    """,
    re.IGNORECASE | re.VERBOSE,
)
_WITH_TAGS = lazy_re(rf"(?i)(?<!\w)[^\W\d_]{{1,40}}+(?:(?:{_TAG}){{1,8}}+[^\W\d_]{{1,40}}+){{1,40}}+(?!\w)")
_PROSE = "-\"'()[]{}.,;:!?/“”„‘’«»…–—¿#"
_BRACKETS = ("()", "[]", "{}")
_CODE = "\\`<>="
# What stands between two spaces, unless that is a plain word with its punctuation. Some tags part words as spaces do.
_CHUNK = lazy_re(
    rf"(?i)</?{_PARTS_WORDS}[^<>]{{0,200}}+>|(?:[\"(]?[a-z0-9']++(?:\(e?s\))?[-\").,;:!?]*+(?:\s++|$))++"
    rf"|(?P<odd>(?:{_TAG}|[^\s<]|<(?!/?{_PARTS_WORDS}))++)"
)
_CORE = lazy_regex(r"(?s)[\p{L}\p{Nd}](?:.*[\p{L}\p{Nd}])?\p{M}*")
_PIECE = lazy_regex(r"[\p{L}\p{M}\p{Nd}']+")
_SPACES = re.compile(r"\s+")  # a browser shows any run as one space
_GAP = re.compile(r" |[-.,;:?/)\"]{1,3}")
_LONGEST_CHUNK, _LONGEST_EDGE = 600, 3


class Site(NamedTuple):
    start: int
    end: int
    written: str
    """In lower case, and with one character for each run of markup."""
    tokens: range
    wrapping: tuple[int, int] = (0, 0)
    """How many characters before and after it belong to the signs inside, as the outer bars of "||a||||b||" do."""


def words_with_markup(text: str) -> list[re.Match[str]]:
    """Words with HTML tags or comments inside. A browser shows them whole, and a model reads their pieces."""
    return list(_WITH_TAGS.finditer(text)) if "<" in text else []


def of_token(scan: Scan, index: int) -> Site:
    match = scan.matches[index]
    start, end = scan.lexicon.core(match[0])
    written = scan.lexicon.fold(match[0][start:end])
    return Site(match.start() + start, match.start() + end, written, range(index, index + 1))


def of_cuts(scan: Scan) -> Iterator[Site]:
    lexicon = scan.lexicon
    for cut in scan.cuts:
        pieces = scan.folded[cut.start : cut.stop]
        gaps = [_SPACES.sub(" ", scan.gap_before(at)) for at in cut[1:]]
        start, end = scan.matches[cut.start].start(), scan.matches[cut[-1]].end()
        # A piece that is tied to something else, as the s of "film(s) have" or the t of "t-shirt", is not loose.
        is_tied = scan.gap_before(cut.start) in tuple("-.&/(") or scan.gap_before(cut.stop) in tuple("-&/")
        if (
            all(map(_GAP.fullmatch, gaps))
            and len(set(pieces)) > 1
            and all(piece.isalpha() or not piece.isascii() for piece in pieces)
            and lexicon.allowed.isdisjoint(pieces)
            and "".join(pieces) not in lexicon.informal  # a tokeniser made "gon na" and "we ll"
            and "'".join(pieces) not in lexicon.words
            and not (gaps == ["-"] and any(piece in lexicon.affixes for piece in pieces))
            and not (is_tied and " " in gaps)
            and not (max(map(len, pieces)) == 1 and SPACED.fullmatch(scan.text, start, end))
        ):
            is_bracketed = scan.text[start - 1 : start] == "(" and ")" in gaps
            written = _SPACES.sub(" ", lexicon.fold(scan.text[start:end]))
            yield Site(start, end, written, cut, (int(is_bracketed), 0))


def of_chunks(scan: Scan) -> Iterator[Site]:
    """What looks like markup is also read as it stands: "&c" is a colour, but not in "f&ck"."""
    for chunk in _CHUNK.finditer(scan.text) if scan.has_signs else ():
        if chunk["odd"] and len(chunk[0]) < _LONGEST_CHUNK:
            masked = _MARKUP.sub(lambda markup: MARKUP * len(markup[0]), chunk[0])
            for text in dict.fromkeys([masked, chunk[0]] if "</" not in chunk[0] else [masked]):
                yield from _of_chunk(scan, text, chunk.start())


def _of_chunk(scan: Scan, chunk: str, offset: int) -> Iterator[Site]:
    lexicon = scan.lexicon
    if not (core := _CORE.search(chunk)):
        return
    pieces = _PIECE.findall(lexicon.fold(core[0]))
    is_cut = all(map(str.isalpha, pieces)) and all(map(_GAP.fullmatch, _PIECE.split(core[0])[1:-1]))
    are_words = all(len(piece) > 2 and lexicon.is_plain_word(piece, least=3.5) for piece in pieces)
    if len(pieces) > 1 and (is_cut or are_words or SPACED.fullmatch(core[0])):
        return
    signs = "".join(set(_PIECE.sub("", core[0])).difference(_PROSE))
    before, after = chunk[: core.start()], chunk[core.end() :]
    # Markup reaches beyond the word if the word has only one half of a pair.
    wraps = signs if len(re.findall(f"{MARKUP}+", core[0])) % 2 else signs.replace(MARKUP, "")
    wraps += "".join(pair for pair in _BRACKETS if _is_open_ended(core[0], *pair))
    wrapping = len(before) - len(before.rstrip(wraps)), len(after) - len(after.lstrip(wraps))
    is_word = len(pieces) == 1 and pieces[0][slice(*lexicon.core(pieces[0]))] in lexicon.words
    lead, trail = (_edge(side, lexicon, is_word=is_word) for side in (before[::-1], after))
    for start in {core.start(), core.start() - lead}:
        for end in {core.end(), core.end() + trail}:
            is_core = (start, end) == core.span()
            if len(pieces) > 1 or not is_core:
                first = bisect_left(scan.matches, offset + start + 1, key=lambda match: match.end())
                last = bisect_left(scan.matches, offset + end, key=lambda match: match.start())
                written = re.sub(f"{MARKUP}+", MARKUP, lexicon.fold(chunk[start:end]))
                if first < last:
                    yield Site(
                        offset + start,
                        offset + end,
                        written,
                        range(first, last),
                        wrapping if is_core else (0, 0),
                    )


def _is_open_ended(core: str, opening: str, closing: str) -> bool:
    brackets = [char for char in core if char in (opening, closing)]
    return bool(brackets) and (brackets[0] == closing or brackets[-1] == opening)


def _edge(side: str, lexicon: Lexicon, *, is_word: bool) -> int:
    """How many of the signs next to a word may be part of it."""
    size = next((at for at, char in enumerate(side) if char in _PROSE + _CODE + MARKUP), len(side))
    may_belong = not is_word or any(char == "_" or lexicon.letters_for(char) for char in side[:size])
    return size if size <= _LONGEST_EDGE and may_belong else 0
