"""Characters that show nothing, or that reorder or erase their neighbours."""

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


def find_invisible(text: str) -> list[Correction]:
    """Remove those that no emoji or script needs, and those that carry a message."""
    if (text.isascii() and text.isprintable()) or not _ANY.search(text):
        return []
    if text[0] == "\ufeff" and not _ANY.search(text, 1):  # the mark that an editor puts at a file's start
        return []
    found = [
        fix(own.span(), (own["reversed"] or "")[::-1], "invisible") for own in _CONTROLLED.finditer(text)
    ]
    unwanted = {*stray_characters(text), *hidden_characters(text)}
    unwanted -= {at for correction in found for at in range(correction.start, correction.end)}
    return sorted(found + [fix((run[0], run[-1] + 1), "", "invisible") for run in runs(sorted(unwanted))])
