"""Letters of other alphabets, and ornamental ones, posing as those of the language's own.

What resembles what is from Unicode's data. The foldings that need no words are in `fgws_detect.text`.
"""

from fgws_detect.lexicons.lookalikes import TWINS
from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.patterns import lazy_re, lazy_regex

from .lexicon.base import LEAST_PLAIN, Lexicon, unaccented
from .lexicon.foreign import foreign_zipf
from .scan import Scan

_TWINS = frozenset("".join(TWINS.values()))
_WORD = lazy_regex(r"(?V1)[[\p{L}\p{Nl}\p{Mn}₠-₿฿∂℘]--[€\ufe0f]]++")
_SMALL_CAPITAL = lazy_re("[ᴀᴄᴅᴇᴊᴋᴍᴏᴘᴛᴜᴠᴡᴢꜰꜱ]")
_ASCII_LETTER = lazy_re("[A-Za-z]")
_LONGEST_WORD = 40
_PARTED = lazy_regex(r"(?<![\p{L}\p{Cf}])(\p{L}++)(\u200b++)(\p{L}++)(?!\p{Cf})")

_INDICATOR = "[\U0001f1e6-\U0001f1ff]"
_INDICATORS = lazy_re(f"{_INDICATOR}(?:[ \u200b-\u200d\u2060.,!?']{{0,4}}+{_INDICATOR})++")
_FLAG = lazy_re(f"{_INDICATOR}{{1,2}}")
_AS_LETTERS = {0x1F1E6 + place: ord("a") + place for place in range(26)}
# For each first letter, the second letters that make a flag with it.
_FLAGS = {
    "a": "cdefgilmoqrstuwxz", "b": "abdefghijlmnoqrstvwyz", "c": "acdfghiklmnopqruvwxyz", "d": "egjkmoz",
    "e": "aceghrstu", "f": "ijkmor", "g": "abdefghilmnpqrstuwy", "h": "kmnrtu", "i": "cdelmnoqrst", "j": "emop",
    "k": "eghimnprwyz", "l": "abcikrstuvy", "m": "acdefghklmnopqrstuvwxyz", "n": "acefgilopruz", "o": "m",
    "p": "aefghklmnrstwy", "q": "a", "r": "eosuw", "s": "abcdeghijklmnorstvxyz", "t": "acdfghjklmnortvwz",
    "u": "agkmnsyz", "v": "aceginu", "w": "fs", "x": "k", "y": "et", "z": "amw",
}  # fmt: skip


def find_regional(text: str) -> list[Correction]:
    """Read a passage of regional indicators as letters, unless it is mostly flags."""
    found = []
    for passage in _INDICATORS.finditer(text):
        pairs = [pair.translate(_AS_LETTERS) for pair in _FLAG.findall(passage[0])]
        strays = sum(len(pair) == 1 or pair[1] not in _FLAGS[pair[0]] for pair in pairs)
        # A text that was cut short can end in half a flag.
        is_cut_short = strays == 1 and len(pairs[-1]) == 1 and passage.end() >= len(text) - 3
        if sum(map(len, pairs)) > 2 and 4 * strays >= len(pairs) and not is_cut_short:
            found.append(fix(passage.span(), passage[0].translate(_AS_LETTERS), "styled"))
    return found


def find_thin_spaces(scan: Scan) -> list[Correction]:
    """A zero-width space between two words is a space, unless they make one word."""
    lexicon = scan.lexicon
    return [
        fix(match.span(2), " ", "invisible")
        for match in (_PARTED.finditer(scan.text) if "\u200b" in scan.text else ())
        if lexicon.everyday.issuperset(pieces := [lexicon.fold(match[1]), lexicon.fold(match[3])])
        and lexicon.zipf("".join(pieces)) < LEAST_PLAIN
        and "".join(pieces) not in lexicon.words
    ]


def find_lookalikes(scan: Scan) -> list[Correction]:
    """Fold words that have foreign letters. Words of other languages, phonetics and the Greek of science stay."""
    text, lexicon = scan.text, scan.lexicon
    if scan.is_ordinary and ("a" in lexicon.alphabet or text.isascii() or not _ASCII_LETTER.search(text)):
        return []
    words = list(_WORD.finditer(text))
    odd = [match for match in words if not lexicon.alphabet.issuperset(lexicon.fold(match[0]))]
    readings = {
        word: lexicon.reading(word) if len(word) < _LONGEST_WORD else "" for word in {m[0] for m in odd}
    }
    proven = {word for word, plain in readings.items() if _proves_itself(word, plain, lexicon)}
    unproven = [word for word in readings if word not in proven and len(word) > 2]
    has_own_letters = not lexicon.alphabet.isdisjoint(lexicon.fold(text))
    # Beside real words of another script, one that reads as ours does so by chance.
    is_among_ours = has_own_letters and not any(
        lexicon.alphabet.isdisjoint(lexicon.fold(word)) and not _TWINS.issuperset(word) for word in unproven
    )
    is_throughout = len(proven) > max(2 * len(unproven), 1) and 3 * len(odd) > 2 * len(words)
    found = []
    for match in odd:
        word, (start, end) = match[0], match.span()
        if (
            not (plain := readings[word])
            or lexicon.fold(word) in lexicon.allowed
            or scan.is_protected(start, end)
        ):
            continue
        strangers = {char for char in word if lexicon.fold(char) not in lexicon.alphabet}
        is_mixed = strangers != set(word)
        is_phonetic = text[start - 1 : start] + text[end : end + 1] in ("[]", "//")
        if (
            is_throughout
            or _SMALL_CAPITAL.search(word)
            # Nobody has an honest use for an exact twin among our letters, so the word need not be known.
            or (
                is_among_ours
                and strangers <= _TWINS
                and (is_mixed or len(word) == 1 or plain in lexicon.words)
            )
            or (
                word in proven
                and (is_mixed or is_among_ours)
                and not (is_phonetic or _has_only_accents(word, plain))
            )
        ):
            cased = (new.upper() if old.isupper() else new for old, new in zip(word, plain, strict=False))
            found.append(fix((start, end), "".join(cased), "lookalikes"))
    return found


def _proves_itself(word: str, plain: str, lexicon: Lexicon) -> bool:
    """ERα and µs are not "era" and "us": the first has the wrong capitals, and the second is too short."""
    folded = lexicon.fold(word)
    if len(word) < 3 or (word[:2].isupper() and word[-1].islower() and word[:-1].isascii()):
        return False
    if lexicon.alphabet.isdisjoint(folded):
        is_word = lexicon.is_plain_word(plain, least=3.0) and not (word.isascii() and word.isupper())
    else:
        is_word = lexicon.is_plain_word(plain, least=1.5) or lexicon.is_rare_word(plain)
    is_name = word.istitle() and plain not in lexicon.language.dictionary()
    return (
        is_word
        and not is_name
        and word[-1] != "ı"
        and lexicon.zipf(folded) < 2
        and not foreign_zipf(folded, lexicon)
    )


def _has_only_accents(word: str, plain: str) -> bool:
    return unaccented(word).lower() == unaccented(plain)
