"""What the capitals of a token say: names, acronyms and codes are right as they stand."""

import math

import regex

from fgws_detect.normalizer.lexicon.base import TRIPLE, is_spelt
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text.patterns import lazy_regex

_CAMEL_PART = lazy_regex(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})")
_SIGN_BETWEEN_CAPITALS = lazy_regex(r"\p{Lu}\P{Lu}+\p{Lu}")


def doubt(scan: Scan, index: int, step: str, words: str) -> float:
    """How much more evidence it takes to read a token as `words`, because of how it is written."""
    written, lexicon = scan.matches[index][0], scan.lexicon
    is_attested = lexicon.is_attested(scan.folded[index])
    if step == "signs":
        return _doubt_of_signs(written, words, is_attested=is_attested)
    if written == written.lower():
        if scan.gap_before(index) == "-" and scan.adjoins_name(index):
            return math.inf
        return 1.5 if step == "spelling" and scan.follows_title(index) else 0.0
    if step == "stretched":
        is_acronym = written.isupper() and len(written) < 5
        is_name = written.istitle() and not TRIPLE.search(written)
        return math.inf if is_acronym else 3.0 if is_name else 0.0
    if step == "run-together" and regex.match(r"I\p{Ll}", written):
        return 0.0 if words.startswith("i ") and lexicon.pmi("i", words.split()[1]) > 0 else math.inf
    if (
        step == "run-together"
        and lexicon.language.stop_words.intersection(words.split()[1:])
        and written.istitle()
    ):
        return 0.5 if len(written) > 7 and not is_attested else math.inf
    usual = _doubt_of_name(scan, index, step, is_attested=is_attested)
    if step != "run-together" and written.istitle() and not scan.follows_title(index):
        usual = min(usual, _doubt_of_noun(scan, index, words, is_attested=is_attested))
    if written.isupper() and not is_attested and len(written) > 3 and set(written.lower()) <= set(words):
        usual = min(usual, 2.4)
    # Few names lie one slip from an insult, and people who hide one often change its capitals too.
    if (
        len(written) > 3
        and step != "run-together"
        and lexicon.sensitivity(words) > 0.5
        and not scan.adjoins_name(index)
        and (
            not written.istitle()
            or set(written.lower()) <= set(words)
            or lexicon.language.is_offensive(words)
        )
    ):
        return (
            math.inf
            if scan.follows_title(index)
            else min(usual, 0.8 if is_attested and written[1:].islower() else 0.3)
        )
    return usual


def _doubt_of_noun(scan: Scan, index: int, words: str, *, is_attested: bool) -> float:
    """A capital says little where every noun has one, or on a string that is nobody's name."""
    token, lexicon = scan.folded[index], scan.lexicon
    if len(token) > 3 and set(token).isdisjoint(lexicon.vowels) and not scan.adjoins_name(index):
        return 0.5
    if is_attested or len(token) < 4:
        return math.inf
    if lexicon.language.code == "de":
        return 0.5
    return 1.5 if sorted(token) == sorted(words) and len(token) > 4 else math.inf


def _doubt_of_name(scan: Scan, index: int, step: str, *, is_attested: bool) -> float:
    written = scan.matches[index][0]
    if written.isupper():
        return math.inf if len(written) < 5 else 1.0
    if written[1:].islower():
        if scan.adjoins_name(index) or (step == "run-together" and len(written) < 12):
            return math.inf
        if scan.opens_sentence(index):
            return 1.8 if len(written) < 6 or is_attested else 1.2
        return math.inf if len(written) < 7 else 2.0
    parts = _CAMEL_PART.findall(written)
    is_compound = all(part.lower() in scan.lexicon.words for part in parts if len(part) > 1)
    return math.inf if is_compound or written[0].isupper() or is_attested else 0.5


def _doubt_of_signs(written: str, word: str, *, is_attested: bool) -> float:
    if not is_spelt(written):
        is_short = len(written) < 4 or (len(written) < 6 and not _SIGN_BETWEEN_CAPITALS.search(written))
        return math.inf if written.isupper() and is_short else 0.0 if written.islower() else 0.5
    if not written.isascii():
        return (
            0.0 if written.islower() else math.inf if written[0].isupper() and written[1:].isascii() else 2.0
        )
    # Letters for letters of the same shape. Only a capital I looks like an l.
    if written.isupper() or written.count("i") > word.count("i"):
        return math.inf
    return 1.0 if written[0].isupper() and is_attested else 0.0
