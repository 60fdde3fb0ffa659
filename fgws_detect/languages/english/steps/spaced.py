"""Words that were taken apart letter by letter."""

import re
import string
from itertools import accumulate, pairwise

from fgws_detect.languages.steps.spans import Spans
from fgws_detect.lexicons.lookalikes import SIGNS
from fgws_detect.text import protected_spans
from fgws_detect.text.corrections import Correction, fix

from .lexicon import ONE_BILLION, SHORT_WORDS, Lexicon, fold
from .segmentation import segment

_ALONE = r"[A-Za-z0-9@$](?![^\W_]|['’][A-Za-z])"
_SPACED = re.compile(
    rf"""(?<![^\W_])(?<![A-Za-z]['’]) {_ALONE}
    (?P<gap>[^\w\r\n,;@$&'’"()<>=]{{1,3}}|_) {_ALONE} (?:(?P=gap){_ALONE})++""",
    re.VERBOSE,
)
_MAY_BE_SPACED = re.compile(r"[^A-Za-z][A-Za-z0-9@$][^A-Za-z0-9]{1,3}[A-Za-z0-9@$](?![A-Za-z])")
_AS_LETTERS = str.maketrans({sign: letters[0] for sign, letters in SIGNS.items()})
_NOT_WORDS = (string.ascii_lowercase, "qwertyuiop", "asdfghjkl", "wasd", "aeiou")
# Dotted by honest writers, and common enough undotted to pass for words.
_ABBREVIATIONS = frozenset("usa aka rip fbi cia asap diy ceo nasa nato nba fyi sos eta iou mia via".split())  # noqa: SIM905


def find_spaced(text: str, *, lexicon: Lexicon) -> list[Correction]:
    """Close up "b a d" and "b.a.d". Initialisms, initials and lists of letters stay."""
    if not _MAY_BE_SPACED.search(text):
        return []
    protected = Spans(protected_spans(text))
    found = []
    position = 0
    while match := _SPACED.search(text, position):
        start, position = match.span()
        gap = match["gap"]
        letters = match[0][:: len(gap) + 1]
        if protected.touch(start, position) or {fold(match[0]), fold(match[0]) + "."} & lexicon.allowed:
            continue
        if (
            "." in gap
            and letters.isupper()
            and text.startswith(".", position)
            and _is_initialism(letters, lexicon)
        ):
            continue
        if words := _read_letters(letters, gap, lexicon):
            found.append(fix(match.span(), words, "spaced"))
        elif gap == " " and len(letters) > 3:
            position -= 1  # in "i s a b.a.d" the last letter opens another run
    return _with_short_words(text, found)


def _is_initialism(letters: str, lexicon: Lexicon) -> bool:
    return len(letters) < 7 or lexicon.zipf(letters.lower()) < 3


def _read_letters(letters: str, gap: str, lexicon: Lexicon) -> str | None:
    signs = sum(not char.isalpha() for char in letters)
    plain = letters.translate(_AS_LETTERS)
    plain = plain.upper() if letters.isupper() else plain
    lower = plain.lower()
    if 3 * signs > len(letters) or (signs and len(letters) < 4) or any(lower in run for run in _NOT_WORDS):
        return None
    if len(letters) < 5 and (letters.isupper() or gap.strip() in ("+", "/", "|", "^") or gap == " * "):
        return plain if lexicon.is_plain_word(lower, least=4.0) and _is_not_abbreviation(lower) else None
    reading = segment(lower, lexicon, least=1.5 if len(letters) > 4 else 2.8, cut=1.0)
    # English spends about one power of ten a letter; chance strings that happen to parse spend far more.
    if (
        reading
        and len(reading.words) <= len(letters) / 2
        and ONE_BILLION - reading.zipf < 1.5 * len(letters) + 1.2
    ):
        if not _is_not_abbreviation(lower):
            return None
        ends = accumulate(map(len, reading.words), initial=0)
        return " ".join(plain[start:end] for start, end in pairwise(ends))
    # A misspelt or unlisted word, which the later steps may know what to do with.
    is_speakable = len(letters) > 5 and letters.islower() and not re.search("[^aeiouy]{4}|[aeiou]{3}", lower)
    return plain if is_speakable and not signs else None


def _is_not_abbreviation(word: str) -> bool:
    return word not in _ABBREVIATIONS and bool(re.search("[aeiouy]", word))


def _with_short_words(text: str, found: list[Correction]) -> list[Correction]:
    """In a sentence that is spaced out throughout, "i s" is a word too."""
    if len(found) < 2:
        return found
    taken = Spans([(correction.start, correction.end) for correction in found])
    pairs = [
        fix(match.span(), match[0][::2], "spaced")
        for match in re.finditer(r"(?<!\S)[A-Za-z][ .*_-][A-Za-z](?![^\W_])", text)
        if match[0][::2].lower() in SHORT_WORDS and not taken.touch(*match.span())
    ]
    return sorted(found + pairs)
