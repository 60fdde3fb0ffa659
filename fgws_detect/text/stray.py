"""Characters that show nothing, or that reorder or erase their neighbours."""

import unicodedata

import regex

from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.hidden import hidden_characters, runs
from fgws_detect.text.invisible import INVISIBLE, stray_characters
from fgws_detect.text.patterns import lazy_regex

_CONTROL = r"\x00-\x08\x0e-\x1b\x7f"
_ANY = lazy_regex(rf"{INVISIBLE.pattern}|[{_CONTROL}]")
_CONTROLLED = lazy_regex(
    rf"""
      \u202e(?P<reversed>[\x20-\x7e]++)(?:\u202c|$|(?=[\r\n]))               # shown backwards
    | (?<=[A-Za-z])[A-Za-z]\x08                                              # typed, then erased
    | (?<=\p{{L}})[{_CONTROL}]++(?=\p{{L}})
    """,
    regex.VERBOSE,
)
_SYLLABLE = r"(?=\p{L}*?[aeiouyà-æè-ïò-öø-ýąęőűıаеёиоуыэюяіαεηιουωά-ίό-ώ])\p{L}{2,}+"
_TYPESET = lazy_regex(rf"(?i)(?<![\p{{L}}\xad]){_SYLLABLE}(?:\xad{_SYLLABLE})++(?!\xad)")


def as_typed(word: str) -> str:
    """The word with its accents composed, and without the soft hyphens that software puts between syllables."""
    if word.isascii():
        return word
    word = unicodedata.normalize("NFC", word)
    return word.replace("\xad", "") if "\xad" in word and _TYPESET.fullmatch(word) else word


def find_invisible(text: str) -> list[Correction]:
    """Remove the invisible characters that no emoji or script needs, and those that carry a message.

    A few that stand apart from all words hide nothing, and stay. A typesetter's soft hyphens are no evidence.
    """
    if (text.isascii() and text.isprintable()) or not _ANY.search(text):
        return []
    if text[0] == "\ufeff" and not _ANY.search(text, 1):  # only a byte order mark
        return []
    controlled = _CONTROLLED.finditer(text)
    found = [fix(own.span(), (own["reversed"] or "")[::-1], "invisible") for own in controlled]
    strays, hidden = stray_characters(text), hidden_characters(text)
    around = (text[run[0] - 1 : run[0]] + text[run[-1] + 1 : run[-1] + 2] for run in runs(strays))
    if not (found or hidden or any(map(str.strip, around))):
        return []
    typeset = _TYPESET.findall(text) if "\xad" in text else []
    is_typeset = len(typeset) > 1 and "".join(typeset).count("\xad") == len(strays) and not hidden
    taken = {at for correction in found for at in range(correction.start, correction.end)}
    for run in runs(sorted({*strays, *hidden} - taken)):
        found.append(fix((run[0], run[-1] + 1), "", "invisible", is_evidence=not is_typeset))
    return sorted(found)
