"""Words of an Indic script that were taken apart syllable by syllable."""

import regex

from fgws_detect.text.corrections import Correction, fix

from .lexicon import ONE_BILLION, Lexicon

_INDIC = regex.compile(r"[\u0900-\u0d7f]")
_SYLLABLE = r"(?P<syllable>(?=[\u0900-\u0d7f])(?:\p{L}\p{M}{0,2}(?<=\p{ccc=9})){0,3}\p{L}\p{M}{0,3}+)"
_END = r"(?![\p{L}\p{M}])"
_RUN = regex.compile(
    rf"(?<![\p{{L}}\p{{M}}]){_SYLLABLE}(?P<gap>[ .*_-]){_SYLLABLE}(?:(?P=gap){_SYLLABLE}{_END})++"
)
_FEWEST, _MOST = 3, 8
# Many honest words have one syllable, so the whole must be this many powers of ten likelier than its parts.
_MARGIN = 3.0


def is_indic(lexicon: Lexicon) -> bool:
    return bool(_INDIC.search(lexicon.language.alphabet))


def find_spaced_syllables(text: str, *, lexicon: Lexicon) -> list[Correction]:
    """Close up "ब द मा श"."""
    found = []
    for run in _RUN.finditer(text):
        spans, parts = run.spans("syllable"), run.captures("syllable")
        first = 0
        while first + _FEWEST <= len(parts):
            ends = range(min(first + _MOST, len(parts)), first + _FEWEST - 1, -1)
            if end := next((end for end in ends if _is_one_word(parts[first:end], lexicon)), 0):
                found.append(fix((spans[first][0], spans[end - 1][1]), "".join(parts[first:end]), "spaced"))
            first = end or first + 1
    return found


def _is_one_word(parts: list[str], lexicon: Lexicon) -> bool:
    word = lexicon.fold("".join(parts))
    if word not in lexicon.words:
        return False
    apart = sum(lexicon.zipf(lexicon.fold(part)) - ONE_BILLION for part in parts) + ONE_BILLION
    return lexicon.zipf(word) > apart + _MARGIN
