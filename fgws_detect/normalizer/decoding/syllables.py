"""Words of an Indic script with a gap after each syllable. Many of those are common words by themselves."""

from fgws_detect.normalizer.lexicon.base import ONE_BILLION, Lexicon
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.patterns import lazy_regex

_SYLLABLE = r"(?P<syllable>(?=[\u0900-\u0d7f])(?:\p{L}\p{M}{0,2}(?<=\p{ccc=9})){0,3}\p{L}\p{M}{0,3}+)"
_END = r"(?![\p{L}\p{M}])"
_SYLLABLES = lazy_regex(
    rf"(?<![\p{{L}}\p{{M}}]){_SYLLABLE}(?P<gap>[ .*_-]){_SYLLABLE}(?:(?P=gap){_SYLLABLE}{_END})++"
)
_FEWEST_SYLLABLES, _MOST_SYLLABLES = 3, 8
# Many honest words have one syllable, so the whole must be this many powers of ten likelier than its parts.
_MARGIN = 3.0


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
