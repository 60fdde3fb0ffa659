"""Emoji and signs put between the letters of a word."""

from collections import Counter

import regex

from fgws_detect.text import match_case, protected_spans
from fgws_detect.text.corrections import Correction, fix

from .lexicon import Lexicon
from .spans import Spans

_LETTERS = r"\p{L}[\p{L}\p{M}--[\ufe0f\u20e3]]*+"
# Punctuation that honest writers leave between words is not among them.
_MARK = (
    r"[[\p{So}\p{Sk}\p{Sm}\p{Po}\p{Pc}\p{No}\ufe0f\u200d\u20e3]--[,;:!?'\"&@/\\…´`¡¿<>\ufffd、。，！？：；]]"
    r"|(?<=\p{L})[,;:!?/\\](?=\p{L})"
)
_BROKEN = regex.compile(
    rf"(?V1)(?<![\p{{L}}\p{{M}}\p{{N}}]){_LETTERS}(?:(?:{_MARK}|-){{1,12}}+{_LETTERS})++(?!\p{{N}})"
)
_ASCII_SIGN = regex.compile(
    r"[A-Za-z][*^~_=+|#%][A-Za-z*^~_=+|#%]|[a-z][-.,/][a-z]{1,9}+\W{0,2} \w{1,9}+[-.,/][a-z]"
)
_ANY_MARK = regex.compile(rf"(?V1)\p{{L}}(?:{_MARK})")
_PIECE = regex.compile(rf"(?V1){_LETTERS}")
# Within a word these are for the step "split", unless word after word has them.
_PUNCTUATION = frozenset("-.,;:!?/\\")
_MOST_WORDS = 20_000


def find_inserted(text: str, *, lexicon: Lexicon) -> list[Correction]:
    """Close up "stu🔥pid" and "fr~ee". A sign between two words, as in "love❤️you", stays."""
    if not (_ASCII_SIGN if text.isascii() else _ANY_MARK).search(text):
        return []
    broken = [match for match, _ in zip(_BROKEN.finditer(text), range(_MOST_WORDS), strict=False)]
    words = [_word(match[0], lexicon) for match in broken]
    # A sign that is seen to break several words breaks the others too, be they names or words made of words.
    marks = [frozenset(_PIECE.sub("", match[0])) for match in broken]
    sure = Counter(mark for own, word in zip(marks, words, strict=True) if word for mark in own)
    seen = Counter(mark for own in marks for mark in own)
    is_throughout = sum(map(bool, words)) > max(2, len(broken) / 2)
    protected = Spans(protected_spans(text))
    found = []
    for match, word, own in zip(broken, words, marks, strict=True):
        if all(sure[mark] > 2 and 2 * sure[mark] > seen[mark] for mark in own) or (
            is_throughout and not any(mark.isascii() for mark in own)
        ):
            word = "".join(_PIECE.findall(match[0]))
        elif own <= _PUNCTUATION:
            continue
        is_free = (own == {"_"} and not protected.touch(match.end(), match.end() + 1)) or not protected.touch(
            *match.span()
        )
        if word and is_free and lexicon.fold(match[0]) not in lexicon.allowed:
            found.append(fix(match.span(), word, "inserted"))
    return found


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
