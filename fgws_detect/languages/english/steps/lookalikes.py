"""Letters of other alphabets posing as Latin ones."""

import regex

from fgws_detect.languages.steps.spans import Spans
from fgws_detect.lexicons.lookalikes import TWINS, resemblances
from fgws_detect.text import protected_spans
from fgws_detect.text.corrections import Correction, fix

from .foreign import foreign_zipf
from .lexicon import Lexicon, fold

_TWINS = frozenset("".join(TWINS.values()))
_WORD = regex.compile(r"(?V1)[[\p{L}\p{Nl}\p{Nd}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]++")
_ASCII_LETTER = regex.compile("[A-Za-z]")
_LATIN_ONLY = regex.compile(r"\p{Latin}+")
_CYRILLIC = regex.compile(r"\p{Cyrillic}")
_SMALL_CAPITALS = regex.compile(r"[ᴀ-ᴢꜰꜱ]")
# A script's own words decide how to read a doubtful one only if they are this many words away or nearer.
_NEAR = 6


def find_lookalikes(text: str, *, lexicon: Lexicon) -> list[Correction]:
    """Repair words that mix alphabets. Russian, Greek, and the Greek letters of science stay."""
    if text.isascii() or resemblances().keys().isdisjoint(text):
        return []
    words = list(_WORD.finditer(text))
    native = [_is_native(match[0]) for match in words]
    has_latin = bool(_ASCII_LETTER.search(text))
    protected = Spans([(start, end) for start, end in protected_spans(text) if text[start] not in "@#"])
    found = []
    for index, match in enumerate(words):
        word = match[0]
        if word.isascii() or fold(word) in lexicon.allowed or protected.touch(*match.span()):
            continue
        among_latin = has_latin and not any(native[max(index - _NEAR, 0) : index + _NEAR + 1])
        if among_latin and word in _TWINS and _is_spaced_out(words, index):
            found.append(fix(match.span(), resemblances()[word], "lookalikes"))
        elif latin := _read(word, lexicon, among_latin=among_latin):
            found.append(fix(match.span(), latin, "lookalikes"))
    return found


def _is_spaced_out(words: list[regex.Match[str]], index: int) -> bool:
    return sum(len(match[0]) == 1 for match in words[max(index - 2, 0) : index + 3]) > 2


def _is_native(word: str) -> bool:
    """Whether a word is wholly in another alphabet, and shows it."""
    return (
        len(word) > 1
        and word.isalpha()
        and not _TWINS.issuperset(word)
        and not regex.search(r"\p{Latin}", word)
    )


def _read(word: str, lexicon: Lexicon, *, among_latin: bool) -> str | None:
    table = resemblances()
    latin = "".join(table.get(char, char) for char in word)
    if not latin.isascii():
        return None
    latin = _settle_upright_strokes(word, latin, lexicon)
    strangers = [char for char in word if not char.isascii()]
    is_mixed = bool(_ASCII_LETTER.search(word))
    if among_latin and _TWINS.issuperset(strangers):
        # Nobody has an honest use for an exact twin inside a Latin word, so the word need not be known.
        is_disguise = is_mixed or lexicon.is_plain_word(latin.lower()) or latin in ("s", "t", "d")
    elif _LATIN_ONLY.fullmatch(word):
        is_disguise = _SMALL_CAPITALS.search(word) is not None or (
            lexicon.is_plain_word(latin.lower())
            and len(word) > 2
            and "ı" not in word[-1]
            and not _is_listed(word)
        )
    else:
        is_disguise = is_mixed and _is_english(word, latin, lexicon, among_latin=among_latin)
    return latin if is_disguise else None


def _is_listed(word: str) -> bool:
    return foreign_zipf(word.lower()) > 0


def _is_english(word: str, latin: str, lexicon: Lexicon, *, among_latin: bool) -> bool:
    """ERα and µs are not "era" and "us": the first has the wrong capitals, and the second is too short."""
    if not among_latin and 2 * len(_ASCII_LETTER.findall(word)) < len(word):
        return False
    if not (latin.islower() or latin.isupper() or latin.istitle()):
        return False
    long_enough = len(word) > 2 or _CYRILLIC.search(word) is not None
    return long_enough and lexicon.is_plain_word(latin.lower(), least=1.5)


def _settle_upright_strokes(word: str, latin: str, lexicon: Lexicon) -> str:
    """Unicode files every upright stroke under l, though it may as well stand for an I."""
    capital = "I" if latin.replace("l", "").isupper() else "i"
    other = "".join(
        capital if new == "l" and old != "l" else new for old, new in zip(word, latin, strict=True)
    )
    return other if latin.lower() not in lexicon.words and other.lower() in lexicon.words else latin
