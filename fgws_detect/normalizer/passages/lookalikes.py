"""Letters of other alphabets posing as those of the language's own."""

from functools import cache
from itertools import accumulate

from fgws_detect.lexicons.lookalikes import TWINS, resemblances
from fgws_detect.normalizer.lexicon.base import Lexicon
from fgws_detect.normalizer.lexicon.foreign import foreign_zipf
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.patterns import lazy_regex

_TWINS = frozenset("".join(TWINS.values()))
_WORD = lazy_regex(r"(?V1)[[\p{L}\p{Nl}\p{Nd}₠-₿]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}€]]++")
_ASCII_LETTER = lazy_regex("[A-Za-z]")
_LATIN = lazy_regex(r"\p{Latin}")
_LATIN_ONLY = lazy_regex(r"\p{Latin}+")
_CYRILLIC = lazy_regex(r"\p{Cyrillic}")
_SMALL_CAPITALS = lazy_regex(r"[ᴀ-ᴢꜰꜱ]")
# Latin letters that people write for Cyrillic and Greek ones, though they are no exact twins.
_LOOSE = {"b": "вь", "k": "кκ", "m": "мт", "t": "тτ", "h": "н", "n": "пη", "r": "г", "u": "иυ", "a": "α", "e": "ε",
          "i": "ι", "p": "ρ", "v": "ν", "x": "χ", "y": "γ", "w": "шω"}  # fmt: skip
# A script's own words decide how to read a doubtful one only if they are this many words away or nearer.
_NEAR = 6


def find_lookalikes(scan: Scan) -> list[Correction]:
    """Repair words that mix alphabets. Words of other languages, and the Greek letters of science, stay."""
    text, lexicon = scan.text, scan.lexicon
    if "a" not in lexicon.language.alphabet:
        return _find_latin_letters(scan)
    if scan.is_ordinary or resemblances().keys().isdisjoint(text):
        return []
    words = list(_WORD.finditer(text))
    plain = [None if match[0].isascii() else _in_latin(match[0], lexicon) for match in words]
    natives = [_is_native(match[0], latin, lexicon) for match, latin in zip(words, plain, strict=True)]
    natives_before = list(accumulate(natives, initial=0))
    # A text without one Latin letter is a disguise if it reads as several words.
    has_latin = (
        bool(_ASCII_LETTER.search(text)) or sum(lexicon.wordiness((w or "").lower()) for w in plain) > 5
    )
    found = []
    for index, (match, latin) in enumerate(zip(words, plain, strict=True)):
        word = match[0]
        if (
            not latin
            or latin == word
            or lexicon.fold(word) in lexicon.allowed
            or scan.protected.touch(*match.span())
        ):
            continue
        nearby = natives_before[min(index + _NEAR + 1, len(words))] - natives_before[max(index - _NEAR, 0)]
        among_latin = has_latin and not nearby
        is_spaced_out = (
            among_latin
            and word in _TWINS
            and sum(len(m[0]) == 1 for m in words[max(index - 2, 0) : index + 3]) > 2
        )
        if is_spaced_out or _is_disguise(word, latin, lexicon, among_latin=among_latin):
            found.append(fix(match.span(), latin, "lookalikes"))
    return found


def _in_latin(word: str, lexicon: Lexicon) -> str | None:
    """The word in the language's own letters, if all of its letters are or resemble those."""
    table, alphabet = resemblances(), lexicon.language.alphabet
    latin = "".join(char if char.lower() in alphabet else table.get(char, char) for char in word)
    if not all(char.isascii() or char.lower() in alphabet for char in latin):
        return None
    # Unicode files every upright stroke under l, though it may as well stand for an I.
    capital = "I" if latin.replace("l", "").isupper() else "i"
    other = "".join(
        capital if new == "l" and old != "l" else new for old, new in zip(word, latin, strict=True)
    )
    return other if latin.lower() not in lexicon.words and other.lower() in lexicon.words else latin


def _is_native(word: str, latin: str | None, lexicon: Lexicon) -> bool:
    """Whether a word is wholly in another alphabet, and shows it."""
    if len(word) < 2 or not word.isalpha() or _TWINS.issuperset(word) or _LATIN.search(word):
        return False
    return not (latin and _reads_as_ours(word, latin, lexicon))


def _reads_as_ours(word: str, latin: str, lexicon: Lexicon) -> bool:
    return lexicon.is_plain_word(latin.lower(), least=3.0) and not foreign_zipf(word.lower(), lexicon)


def _is_disguise(word: str, latin: str, lexicon: Lexicon, *, among_latin: bool) -> bool:
    strangers = [old for old, new in zip(word, latin, strict=True) if old != new]
    ours = len(_ASCII_LETTER.findall(word))
    lower = latin.lower()
    if among_latin and _TWINS.issuperset(strangers):
        # Nobody has an honest use for an exact twin inside a Latin word, so the word need not be known.
        return ours > 0 or lexicon.is_plain_word(lower) or latin in ("s", "t", "d")
    if _LATIN_ONLY.fullmatch(word):
        return bool(_SMALL_CAPITALS.search(word)) or (
            len(word) > 2
            and word[-1] != "ı"
            and lexicon.is_plain_word(lower)
            and not foreign_zipf(word.lower(), lexicon)
        )
    if not ours:
        return among_latin and len(word) > 2 and _reads_as_ours(word, latin, lexicon)
    # ERα and µs are not "era" and "us": the first has the wrong capitals, and the second is too short.
    has_usual_capitals = latin.islower() or latin.isupper() or latin.istitle()
    is_long_enough = len(word) > 2 or bool(_CYRILLIC.search(word))
    is_mostly_ours = among_latin or 2 * ours >= len(word)
    return (
        has_usual_capitals and is_long_enough and is_mostly_ours and lexicon.is_plain_word(lower, least=1.5)
    )


@cache
def _from_latin(alphabet: str) -> dict[int, str]:
    """For a Latin letter or a twin of one, the letter of `alphabet` that it most resembles."""
    table: dict[int, str] = {}
    for source in (_LOOSE, TWINS):
        for latin, others in source.items():
            if own := [char for char in others if char.lower() in alphabet]:
                twins = [char for char in TWINS.get(latin, "") if char.lower() not in alphabet]
                table |= dict.fromkeys(map(ord, [latin, *twins]), own[0])
    return table


def _find_latin_letters(scan: Scan) -> list[Correction]:
    """In a language of another script, the Latin letters are the disguise."""
    text, lexicon = scan.text, scan.lexicon
    table = _from_latin(lexicon.language.alphabet)
    if not table or text.isascii() or (scan.is_ordinary and not _ASCII_LETTER.search(text)):
        return []
    found = []
    for match in _WORD.finditer(text):
        word = match[0]
        own = word.translate(table)
        if own == word or _ASCII_LETTER.search(own) or lexicon.fold(word) in lexicon.allowed:
            continue
        folded = lexicon.fold(own)
        if not any(char.lower() in lexicon.language.alphabet for char in word):
            is_disguise = len(word) > 2 and not word.isupper() and _reads_as_ours(word, folded, lexicon)
        else:
            is_disguise = lexicon.language.is_known(folded) and (
                bool(_ASCII_LETTER.search(word)) or not foreign_zipf(word.lower(), lexicon)
            )
        if is_disguise and not scan.protected.touch(*match.span()):
            found.append(fix(match.span(), own, "lookalikes"))
    return found
