"""Passages whose spaces were put between the letters, or taken out."""

import re
import string
from collections import Counter
from itertools import pairwise

import regex

from fgws_detect.normalizer.lexicon.base import ONE_BILLION, Lexicon
from fgws_detect.normalizer.lexicon.foreign import is_foreign
from fgws_detect.normalizer.lexicon.segmentation import Passage, Segmentation, respace, segment
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text import protected_spans
from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.patterns import lazy_regex

_IN_WORD = r"[\p{L}\p{N}]"
_ALONE = rf"(?:\p{{L}}(?:['’]\p{{L}}|\p{{Mn}})?(?<![\p{{Han}}\ufe0f])|[0-9@$])(?!{_IN_WORD}|['’]\p{{L}})"
SPACED = lazy_regex(
    rf"""(?<!{_IN_WORD}\p{{M}}?|\p{{L}}['’]) {_ALONE}
    (?!\p{{M}}) (?P<gap>\ ?(?:\r?\n){{1,2}}|[^\p{{L}}\p{{N}}\r\n,;@$&'’"()<>=]{{1,3}})
    {_ALONE} (?:(?P=gap){_ALONE})*+""",
    regex.VERBOSE,
)
"""Single characters with the same gap between them."""
_NOT_WORDS = (string.ascii_lowercase, "qwertyuiop", "asdfghjkl", "wasd", "aeiou")
_LONGEST_WORD = 24
_MOST_COST, _MOST_COST_AMONG_WORDS = 1.5, 1.05
_SAMPLE = 80  # letters, by which a long passage is judged first

_LONG_CHUNK = re.compile(r"(?<!\S)\S{14,}+")
_NOT_IN_PROSE = re.compile(r"[-/=_<>\\{\[(]|\.\w+\.")
_LONG_RUN = re.compile("[a-z]{13}")
_LINK = re.compile(r"https?://.*")
_REPEATED = re.compile(r"(?<!\w)([^\W\d_]{3,12}?)\1{2,}+(?!\w)")
_PUNCTUATION = "\"'().,;:!?"


def find_spaced(scan: Scan) -> list[Correction]:
    """Close up "b a d", "b.a.d", a letter to a line, and whole passages so written. Initialisms and lists stay."""
    text, lexicon = scan.text, scan.lexicon
    are_single = bytes([not token[1:2].isalnum() for token in scan.tokens])  # or with a mark, as "t's" is
    if b"\1\1\1" not in are_single and not (scan.has_signs and re.search(r"\w[*|+#!]+\w[*|+#!]", text)):
        return []
    found, unread, position = [], [], 0
    gaps: Counter[str] = Counter()
    while match := SPACED.search(text, position):
        start, position = match.span()
        gap, folded = match["gap"], lexicon.fold(match[0])
        letters = match[0].replace(gap, "")
        if len(letters) > _LONGEST_WORD and scan.protected.touch(start, start + 1):
            position = start + 1  # a passage that opens with a mention
        elif scan.protected.touch(start, position) or {folded, folded + "."} & lexicon.allowed:
            pass
        elif match[0].count(gap) > 1 and (
            words := _read_letters(letters, gap, text[position : position + 1], lexicon)
        ):
            found.append(fix((start, position), words, "spaced"))
            gaps[gap] += len(words.split())
        elif (later := SPACED.match(text, position - 1)) and later[0].count(later["gap"]) > 1:
            position -= 1  # in "i s a b.a.d" the last letter opens another run
        elif len(letters) <= _LONGEST_WORD:
            unread.append((gap, fix((start, position), letters, "spaced")))
    # Where several words are spaced out, the short ones, the names and the numbers are too.
    return sorted(found + [correction for gap, correction in unread if gaps[gap] > 1])


def _read_letters(letters: str, gap: str, after: str, lexicon: Lexicon) -> str | None:
    if len(letters) > _LONGEST_WORD:
        return _read_passage(letters, lexicon)
    signs = sum(char in "0123456789@$" for char in letters)
    plain = re.sub("[0-9@$]", lambda sign: lexicon.letters_for(sign[0])[:1] or sign[0], letters)
    plain = plain.upper() if letters.isupper() else plain
    lower = lexicon.fold(plain)
    is_bland = len(letters) == 3 and not lexicon.sensitivity(lower)
    if 3 * signs > len(letters) or (signs and len(letters) < 4) or any(lower in run for run in _NOT_WORDS):
        return None
    is_initialism = is_bland or (letters.isupper() and (len(letters) < 7 or lexicon.zipf(lower) < 3))
    if (
        lower in lexicon.abbreviations
        or len(set(lower)) == 1
        or ("\n" in gap and max(lower) <= "e")  # the answers to a test
        or (is_initialism and "." in gap and after == ".")
    ):
        return None
    is_gap_of_a_list = gap.strip() in ("+", "/", "|", "^") or gap == " * " or "\n" in gap
    if len(letters) < 5 and (letters.isupper() or is_gap_of_a_list):
        is_list = is_bland or (len(letters) == 3 and sorted(lower) == list(lower))
        is_word = lexicon.is_plain_word(lower, least=4.0) or lexicon.language.is_offensive(lower)
        return plain if is_word and not is_list else None
    reading = _one_word(lower, gap, lexicon) or segment(
        lower, lexicon, least=1.5 if len(lower) > 4 else 2.8, cut=1.0
    )
    # Prose spends about one power of ten a letter; chance strings that happen to parse spend far more.
    if (
        reading
        and 2 * len(reading.words) <= len(lower)
        and ONE_BILLION - reading.zipf < 1.5 * len(lower) + 1.2
    ):
        return reading.applied_to(plain)
    if len(letters) > 11 and (passage := _read_passage(letters, lexicon)):
        return passage
    # A misspelt or unlisted word, which the alignment may know what to do with.
    is_speakable = len(letters) > 5 and letters.islower() and lexicon.rarest_trigram(lower) > 2
    return plain if (is_speakable and not signs) or lexicon.language.is_offensive(lower) else None


def _one_word(letters: str, gap: str, lexicon: Lexicon) -> Segmentation | None:
    """People space out one word. A word of one letter before it, as in "a t w i t", only looks like a part."""
    first, rest, readings = letters[0], letters[1:], []
    if lexicon.is_plain_word(letters, least=1.5) or lexicon.is_rare_word(letters):
        readings.append(Segmentation(max(lexicon.zipf(letters), 1.5), (letters,)))
    if (
        readings
        and letters not in lexicon.words
        and (phrase := segment(letters, lexicon, least=4.0, cut=1.0))
    ):
        readings.append(phrase)  # some people leave its spaces out, which does not make it a word
    if gap == " " and len(rest) > 2 and first in lexicon.short_words and lexicon.is_plain_word(rest):
        readings.append(Segmentation(lexicon.zipf(rest) - 2.0, (first, rest)))
    return max(readings, default=None)


def _read_passage(letters: str, lexicon: Lexicon) -> str | None:
    if (
        2 * sum(map(str.isalpha, letters)) < len(letters)
        or respace(letters[:_SAMPLE], lexicon).cost > _MOST_COST
    ):
        return None
    passage = respace(letters, lexicon)
    return passage.text if passage.cost < _MOST_COST else None


def find_unspaced(scan: Scan) -> list[Correction]:
    """Read "thisisthebestofferever". Within a sentence, a name in camel case or a long compound stays."""
    text, lexicon = scan.text, scan.lexicon
    if not any(len(token) > 7 for token in scan.unknown):
        return []
    repeats = [
        m
        for m in _REPEATED.finditer(text)
        if len(set(m[1])) > 2 and lexicon.is_plain_word(m[1]) and not scan.is_protected(*m.span())
    ]
    if repeats:
        return [fix(m.span(), " ".join([m[1]] * m[0].count(m[1])), "run-together") for m in repeats]
    chunks, found = list(_LONG_CHUNK.finditer(text)), []
    is_throughout = 2 * sum(len(chunk[0]) for chunk in chunks) > len(text)
    for chunk in chunks:
        if (
            not (is_throughout or _may_be_sentence(chunk[0]))
            or '="' in chunk[0]
            or len(set(chunk[0].lower())) < 6
        ):
            continue
        # A mention is one word, so what follows it in a passage cannot be told from its name.
        edges = [0, *(edge for span in protected_spans(chunk[0]) for edge in span), len(chunk[0])]
        for start, end in list(pairwise(edges))[::2]:
            part = chunk[0][start:end]
            if len(part) < 13 or lexicon.language.is_well_formed(lexicon.fold(part.strip(_PUNCTUATION))):
                continue
            if len(part) > 2 * _SAMPLE and respace(part[:_SAMPLE], lexicon).cost > _MOST_COST:
                continue
            passage = respace(part, lexicon)
            if _is_sentence(passage, lexicon, is_alone=chunk[0] == text.strip()) and (
                is_throughout
                or (passage.cost < _MOST_COST_AMONG_WORDS and not is_foreign(scan.tokens[:30], lexicon))
            ):
                spaced = " " * (start > 0 and part[0].isalnum()) + passage.text + " " * (end < len(chunk[0]))
                found.append(fix((chunk.start() + start, chunk.start() + end), spaced, "run-together"))
    return found


def _may_be_sentence(chunk: str) -> bool:
    letters = chunk.strip(_PUNCTUATION).replace("'", "")
    if len(letters) <= 19:
        return False
    is_long_and_lower = len(letters) > 39 and 4 * sum(map(str.islower, letters)) > 3 * len(letters)
    if is_long_and_lower or _LONG_RUN.search(letters):
        return not _NOT_IN_PROSE.search(_LINK.sub("", letters))
    return letters.isalpha() and (letters[1:].islower() or letters.isupper())


def _is_sentence(passage: Passage, lexicon: Lexicon, *, is_alone: bool) -> bool:
    words, stop_words = passage.words, lexicon.language.stop_words
    if (
        is_alone
        and passage.cuts > 1
        and lexicon.everyday.issuperset(words)
        and any(map(lexicon.sensitivity, words))
    ):
        return True
    if len(words) < 4 or not passage.is_prose or len(set(words)) < 3 + sum(len(w) == 1 for w in words) / 2:
        return False
    if len(words) < 8 and not all(
        len(w) > 3 or lexicon.is_plain_word(w) or w in lexicon.informal for w in words
    ):
        return False  # a long word of another language, cut into syllables
    if lexicon.language.has_compounds and len(words) < 9:  # they fall into nouns, links and syllables
        return sum(len(word) > 2 and word in stop_words for word in words) > 1
    function_words = sum(word in stop_words for word in words)
    if passage.cuts < 3:  # only capitals or punctuation part the words, as in a name in code or a list
        is_titled = sum(word[0].isupper() for word in passage.text.split()) > 0.7 * len(words)
        return len(words) > 5 and function_words > 1 and (is_titled or passage.cuts == 2)
    return function_words > 0 or passage.cost < 1.0
