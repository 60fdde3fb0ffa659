"""Emoji and signs put between the letters of a word."""

import re
from collections import Counter
from itertools import pairwise

from fgws_detect.normalizer.lexicon.base import Lexicon
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text import match_case
from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.patterns import lazy_regex

# In Indic scripts a joiner after a virama is spelling.
_LETTERS = r"\p{L}(?:[\p{L}\p{M}--[\ufe0f\u20e3]]++|(?<=\p{ccc=9})\u200d)*+"
# Punctuation that honest writers leave between words is not among them.
_MARK = (
    r"[[\p{So}\p{Sk}\p{Sm}\p{Po}\p{Pc}\p{No}\ufe0f\u200d\u20e3]--[,;:!?'\"&@/\\…´`¡¿<>\ufffd、。，！？：；]]"
    r"|(?<=\p{L})[,;:!?/\\](?=\p{L})"
)
_BROKEN = lazy_regex(
    rf"(?V1)(?<![\p{{L}}\p{{M}}\p{{N}}]){_LETTERS}(?:(?:{_MARK}|-){{1,12}}+{_LETTERS})++(?!\p{{N}})"
)
_SIGN_INSIDE = re.compile(r"[*^~_=+|#%](?<=[A-Za-z].)[A-Za-z*^~_=+|#%]")
_PUNCTUATION_INSIDE = re.compile(r"[-.,;:!?/\\](?<=[^\W\d].)[^\W\d]")
_MARK_INSIDE = lazy_regex(rf"(?V1)\p{{L}}\p{{M}}*+(?:{_MARK}){{1,12}}+\p{{L}}")
_CLOSE_STEPS = re.compile("[12]{4}")
_PIECE = lazy_regex(rf"(?V1){_LETTERS}")
# Within a word these are for the step "split", unless word after word has them.
_PUNCTUATION = frozenset("-.,;:!?/\\")


def find_inserted(scan: Scan) -> list[Correction]:
    """Close up "stu🔥pid" and "fr~ee". A sign between two words, as in "love❤️you", stays."""
    if not scan.has_signs:
        return []
    text, lexicon = scan.text, scan.lexicon
    is_dense = _is_punctuated_throughout(text)
    if not (is_dense or _SIGN_INSIDE.search(text) or (not scan.is_ordinary and _MARK_INSIDE.search(text))):
        return []
    matches = _BROKEN.finditer(text)
    broken = [match for match in matches if is_dense or not _PUNCTUATION.issuperset(_PIECE.sub("", match[0]))]
    words = [_word(match[0], lexicon) for match in broken]
    # A sign that is seen to break several words breaks the others too, be they names or words made of words.
    marks = [frozenset(_PIECE.sub("", match[0])) for match in broken]
    sure = Counter(mark for own, word in zip(marks, words, strict=True) if word for mark in own)
    seen = Counter(mark for own in marks for mark in own)
    is_throughout = sum(map(bool, words)) > max(2, len(broken) / 2)
    found = []
    for match, word, own in zip(broken, words, marks, strict=True):
        if all(sure[mark] > 2 and 2 * sure[mark] > seen[mark] for mark in own) or (
            is_throughout and not any(mark.isascii() for mark in own)
        ):
            word = "".join(_PIECE.findall(match[0]))
        elif own <= _PUNCTUATION:
            continue
        if not word or lexicon.fold(match[0]) in lexicon.allowed:
            continue
        # Underscores make a word look like a name in code, which is protected.
        is_snake_case = own == {"_"} and not scan.protected.touch(match.end(), match.end() + 1)
        if is_snake_case or not scan.protected.touch(*match.span()):
            found.append(fix(match.span(), word, "inserted"))
    return found


def _is_punctuated_throughout(text: str) -> bool:
    """Whether word after word has punctuation inside. Honest text has "e-mail" and "and/or" here and there."""
    if len(_PUNCTUATION_INSIDE.findall(text)) < 3:
        return False
    places = [match.start() for match in _PUNCTUATION_INSIDE.finditer(text)]
    chunks = [len(text[one:other].split()) - 1 for one, other in pairwise(places)]
    steps = "".join(str(min(count, 3)) for count in chunks if count)  # from one such word to the next
    return bool(_CLOSE_STEPS.search(steps)) or (len(steps) > 1 and 2 * len(steps) >= len(text.split()) - 2)


def _word(written: str, lexicon: Lexicon) -> str | None:
    """The word that the pieces make, unless they are words themselves."""
    pieces = _PIECE.findall(written)
    joined = "".join(pieces)
    folded = lexicon.fold(joined)
    if all(lexicon.is_plain_word(lexicon.fold(piece), least=3.5) for piece in pieces) or len(joined) < 3:
        return None
    if not (joined[1:] == joined[1:].lower() or joined.isupper()):
        return None
    if written.isascii() and (len(joined) < 4 or max(map(len, pieces)) == 1):  # notation, or an initialism
        return None
    if lexicon.is_plain_word(folded, least=2.5):
        # In "sh*t" and "f*cking" the asterisk stands for a letter.
        return None if _is_blank(written, pieces, lexicon) else joined
    if len(pieces) == 2 and not written.isascii() and (filled := _filled(pieces, lexicon)):
        return match_case(filled, joined)
    return None


def _is_blank(written: str, pieces: list[str], lexicon: Lexicon) -> bool:
    if len(pieces) == 2 and "**" in written:
        return True
    if len(pieces) != 2 or not set(written) & set("*#+|") or not (filled := _filled(pieces, lexicon)):
        return False
    return lexicon.language.is_offensive(filled) and not lexicon.language.is_offensive("".join(pieces))


def _filled(pieces: list[str], lexicon: Lexicon) -> str | None:
    """The commonest word that has one letter between the pieces."""
    words = (lexicon.fold(letter.join(pieces)) for letter in lexicon.language.alphabet)
    plain = [word for word in words if lexicon.is_plain_word(word, least=3.0)]
    return max(
        plain, key=lambda word: (lexicon.language.is_offensive(word), lexicon.zipf(word)), default=None
    )
