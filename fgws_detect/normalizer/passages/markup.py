"""HTML comments and tags inside a word. A browser shows the word whole, and a model reads its pieces."""

import re

from fgws_detect.normalizer.scan import Scan
from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.patterns import lazy_re

_PARTS_WORDS = r"(?:br|hr|p|div|t[dhr]|li|d[dt]|h[1-6]|su[bp]|img|option|title)\b"
_MARKUP = lazy_re(rf"<!--[^<>]{{0,200}}?-->|</?(?!{_PARTS_WORDS})[a-z][^<>]{{0,200}}+>", re.IGNORECASE)
_BROKEN = lazy_re(
    rf"(?<!\w)[^\W\d_]{{1,40}}+(?:(?:{_MARKUP.pattern}){{1,8}}+[^\W\d_]{{1,40}}+){{1,40}}+(?!\w)",
    re.IGNORECASE,
)


def words_with_markup(text: str) -> list[re.Match[str]]:
    return list(_BROKEN.finditer(text)) if "<" in text else []


def find_markup(scan: Scan) -> list[Correction]:
    """Close up "fr<!-- -->ee" and "id<b></b>iot". The tags of "<b>W</b>elcome" stay, as they reach beyond the word."""
    text, lexicon, found = scan.text, scan.lexicon, []
    for match in words_with_markup(text):
        pieces = [lexicon.fold(piece) for piece in _MARKUP.split(match[0]) if piece]
        tags = [tag for tag in _MARKUP.findall(match[0]) if tag[1] != "!" and tag[-2] != "/"]
        is_closed = 2 * sum(tag[1] == "/" for tag in tags) == len(tags) or "</" not in text
        word = "".join(pieces)
        if (
            is_closed
            and len(word) > 2
            and lexicon.allowed.isdisjoint(pieces)
            and lexicon.is_plain_word(word, least=2.0)
            and not all(len(piece) > 2 and lexicon.is_plain_word(piece, least=3.5) for piece in pieces)
        ):
            found.append(fix(match.span(), _MARKUP.sub("", match[0]), "inserted"))
    return found
