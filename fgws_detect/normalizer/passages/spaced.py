"""Words that were taken apart letter by letter, or in an Indic script syllable by syllable."""

import re
import string
from collections import Counter
from functools import lru_cache

import regex

from fgws_detect.normalizer.lexicon.base import ONE_BILLION, Lexicon
from fgws_detect.normalizer.lexicon.segmentation import Segmentation, respace, segment
from fgws_detect.normalizer.scan import Scan
from fgws_detect.normalizer.untouched import Spans
from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.patterns import lazy_regex

_IN_WORD = r"[\p{L}\p{N}]"
_ALONE = rf"(?:\p{{L}}(?:['’]\p{{L}}|\p{{Mn}})?(?<![\p{{Han}}\ufe0f])|[0-9@$])(?!{_IN_WORD}|['’]\p{{L}})"
_SPACED = lazy_regex(
    rf"""(?<!{_IN_WORD}\p{{M}}?|\p{{L}}['’]) {_ALONE}
    (?!\p{{M}}) (?P<gap>[^\p{{L}}\p{{N}}\r\n,;@$&'’"()<>=]{{1,3}}) {_ALONE} (?:(?P=gap){_ALONE})++""",
    regex.VERBOSE,
)
# The middle one of three single characters, with the same gap on either side.
_SINGLE_LETTERS = re.compile(
    r"([\W_])(?:[\W_]{0,2}+\w|[@$])(?:['’]\w)?[\W_]{0,3}?\1[\W_]{0,2}?[\w@$](?![^\W_])"
)
_NOT_WORDS = (string.ascii_lowercase, "qwertyuiop", "asdfghjkl", "wasd", "aeiou")
_LONGEST_WORD = 24
_MOST_COST = 1.5

_SYLLABLE = r"(?P<syllable>(?=[\u0900-\u0d7f])(?:\p{L}\p{M}{0,2}(?<=\p{ccc=9})){0,3}\p{L}\p{M}{0,3}+)"
_END = r"(?![\p{L}\p{M}])"
_SYLLABLES = lazy_regex(
    rf"(?<![\p{{L}}\p{{M}}]){_SYLLABLE}(?P<gap>[ .*_-]){_SYLLABLE}(?:(?P=gap){_SYLLABLE}{_END})++"
)
_FEWEST_SYLLABLES, _MOST_SYLLABLES = 3, 8
# Many honest words have one syllable, so the whole must be this many powers of ten likelier than its parts.
_MARGIN = 3.0


def find_spaced(scan: Scan) -> list[Correction]:
    """Close up "b a d", "b.a.d" and whole passages so written. Initialisms and lists of letters stay."""
    text = scan.text
    first = (scan.has_signs or scan.has_single_letters()) and _SINGLE_LETTERS.search(text)
    if not first or not _SPACED.search(text, max(first.start() - 6, 0)):
        return []
    lexicon, protected = scan.lexicon, scan.protected
    found = []
    gaps: Counter[str] = Counter()
    position = 0
    while match := _SPACED.search(text, position):
        start, position = match.span()
        gap, folded = match["gap"], lexicon.fold(match[0])
        letters = match[0].replace(gap, "")
        if len(letters) > _LONGEST_WORD and protected.touch(start, start + 1):
            position = start + 1  # a passage that opens with a mention
            continue
        if protected.touch(start, position) or {folded, folded + "."} & lexicon.allowed:
            continue
        if "." in gap and text.startswith(".", position) and _is_initialism(letters, lexicon):
            continue
        if words := _read_letters(letters, gap, lexicon):
            found.append(fix((start, position), words, "spaced"))
            gaps[gap] += len(words.split())
        elif gap == " " and len(letters) > 3:
            position -= 1  # in "i s a b.a.d" the last letter opens another run
    if gaps and (commonest := gaps.most_common(1)[0])[1] > 1:
        return _throughout(scan, found, commonest[0])
    return found


def _is_initialism(letters: str, lexicon: Lexicon) -> bool:
    if len(letters) == 3 and not lexicon.sensitivity(lexicon.fold(letters)):  # "u.s.w."
        return True
    return letters.isupper() and (len(letters) < 7 or lexicon.zipf(letters.lower()) < 3)


def _read_letters(letters: str, gap: str, lexicon: Lexicon) -> str | None:
    if len(letters) > _LONGEST_WORD:
        return _read_passage(letters, lexicon)
    signs = sum(char in "0123456789@$" for char in letters)
    plain = "".join(
        lexicon.letters_for(char)[:1] or char if char in "0123456789@$" else char for char in letters
    )
    plain = plain.upper() if letters.isupper() else plain
    lower = lexicon.fold(plain)
    if 3 * signs > len(letters) or (signs and len(letters) < 4) or any(lower in run for run in _NOT_WORDS):
        return None
    if lower in lexicon.abbreviations or len(set(lower)) == 1:
        return None
    if len(letters) < 5 and (letters.isupper() or gap.strip() in ("+", "/", "|", "^") or gap == " * "):
        is_list = len(letters) == 3 and (sorted(lower) == list(lower) or not lexicon.sensitivity(lower))
        is_word = lexicon.is_plain_word(lower, least=4.0) or lexicon.language.is_offensive(lower)
        return plain if is_word and not is_list else None
    reading = _one_word(lower, gap, lexicon) or segment(
        lower, lexicon, least=1.5 if len(lower) > 4 else 2.8, cut=1.0
    )
    # Prose spends about one power of ten a letter; chance strings that happen to parse spend far more.
    if (
        reading
        and len(reading.words) <= len(lower) / 2
        and ONE_BILLION - reading.zipf < 1.5 * len(lower) + 1.2
    ):
        return reading.applied_to(plain)
    if len(letters) > 11 and (passage := _read_passage(letters, lexicon)):
        return passage
    # A misspelt or unlisted word, which the later steps may know what to do with.
    sounds = "".join("v" if char in lexicon.vowels else "c" for char in lower)
    is_speakable = len(letters) > 5 and letters.islower() and "cccc" not in sounds and "vvv" not in sounds
    return plain if (is_speakable and not signs) or lexicon.language.is_offensive(lower) else None


def _one_word(letters: str, gap: str, lexicon: Lexicon) -> Segmentation | None:
    """People space out one word. A word of one letter before it, as in "a t w i t", only looks like a part."""
    is_word = lexicon.is_plain_word(letters, least=1.5) or lexicon.is_rare_word(letters)
    readings: list[tuple[float, tuple[str, ...]]]
    readings = [(max(lexicon.zipf(letters), 1.5), (letters,))] if is_word else []
    if (
        gap == " "
        and len(letters) > 3
        and letters[0] in lexicon.short_words
        and lexicon.is_plain_word(letters[1:])
    ):
        readings.append((lexicon.zipf(letters[1:]) - 2.0, (letters[0], letters[1:])))
    return Segmentation(*max(readings)) if readings else None


def _read_passage(letters: str, lexicon: Lexicon) -> str | None:
    if (
        sum(map(str.isalpha, letters)) < len(letters) / 2
        or respace(letters[:80], lexicon).cost > _MOST_COST + 0.1
    ):
        return None
    passage = respace(letters, lexicon)
    return passage.text if passage.cost < _MOST_COST else None


@lru_cache(maxsize=64)
def _groups(gap: str) -> regex.Pattern[str]:
    """Single characters of any kind with `gap` between them."""
    character = rf"(?:\p{{L}}\p{{Mn}}?(?!{_IN_WORD})|\p{{N}}(?!{_IN_WORD})|[^\s\p{{L}}\p{{N}}])"
    return regex.compile(rf"(?<!{_IN_WORD}|\p{{L}}['’]){character}(?:{regex.escape(gap)}{character})++")


def _throughout(scan: Scan, found: list[Correction], gap: str) -> list[Correction]:
    """In a passage that is spaced out throughout, short words, names, numbers and punctuation close up too."""
    sure = Spans((correction.start, correction.end) for correction in found)
    text, lexicon, protected = scan.text, scan.lexicon, scan.protected
    passages: list[list[regex.Match[str]]] = []
    for group in _groups(gap).finditer(text):
        between = text[passages[-1][-1].end() : group.start()] if passages else "no passage yet"
        if any(len(word) > 1 and word.isalpha() for word in between[:200].split()):
            passages.append([])
        passages[-1].append(group)
    closed = []
    for groups in passages:
        if not sure.touch(groups[0].start(), groups[-1].end()):
            continue
        for group in groups:
            letters = group[0][:: len(gap) + 1] if group[0].isascii() else group[0].replace(gap, "")
            if protected.touch(*group.span()):
                continue
            # Wider gaps keep the words apart. Without them, one group is many words.
            if (
                len(groups) == 1
                or len(letters) > _LONGEST_WORD
                or _is_several_words(letters, gap, groups, text)
            ):
                is_plain = letters.isalpha() or len(letters) < 12
                letters = "" if is_plain else _read_passage(letters, lexicon) or ""
            if letters:
                closed.append(fix(group.span(), letters, "spaced"))
    taken = Spans((correction.start, correction.end) for correction in closed)
    return sorted(
        closed + [correction for correction in found if not taken.touch(correction.start, correction.end)]
    )


def _is_several_words(letters: str, gap: str, groups: list[regex.Match[str]], text: str) -> bool:
    return (
        gap == " "
        and len(letters) > 5
        and "  " not in text[groups[0].start() : groups[0].start() + 200].replace("\t", "  ")
    )


def is_indic(lexicon: Lexicon) -> bool:
    return any("\u0900" <= letter <= "\u0d7f" for letter in lexicon.language.alphabet)


def find_spaced_syllables(scan: Scan) -> list[Correction]:
    """Close up "ब द मा श"."""
    found = []
    for run in _SYLLABLES.finditer(scan.text):
        spans, parts = run.spans("syllable"), run.captures("syllable")
        first = 0
        while first + _FEWEST_SYLLABLES <= len(parts):
            ends = range(min(first + _MOST_SYLLABLES, len(parts)), first + _FEWEST_SYLLABLES - 1, -1)
            if end := next((end for end in ends if _is_one_word(parts[first:end], scan.lexicon)), 0):
                found.append(fix((spans[first][0], spans[end - 1][1]), "".join(parts[first:end]), "spaced"))
            first = end or first + 1
    return found


def _is_one_word(parts: list[str], lexicon: Lexicon) -> bool:
    word = lexicon.fold("".join(parts))
    if word not in lexicon.words:
        return False
    apart = sum(lexicon.zipf(lexicon.fold(part)) - ONE_BILLION for part in parts) + ONE_BILLION
    return lexicon.zipf(word) > apart + _MARGIN
