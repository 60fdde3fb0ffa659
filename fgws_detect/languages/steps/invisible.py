"""Characters that show nothing, or that reorder or erase their neighbours."""

import regex

from fgws_detect.text.corrections import Correction, fix

_CONTROL = r"\x00-\x08\x0e-\x1b\x7f"
_ANY = regex.compile(rf"[\p{{DI}}\ufff9-\ufffb{_CONTROL}]")
_CANDIDATE = regex.compile(
    rf"""
      \U0001F3F4[\U000E0061-\U000E007A]{{4,6}}\U000E007F (*SKIP)(*FAIL)      # the flag of Wales, and the like
    | \u202e(?P<reversed>[\x20-\x7e]++)(?:\u202c|$|(?=[\r\n]))               # shown backwards
    | (?<=[A-Za-z])[A-Za-z]\x08                                              # typed, then erased
    | (?<=\p{{L}})[{_CONTROL}]++(?=\p{{L}})
    | (?P<hidden>[\p{{DI}}\ufff9-\ufffb]++)
    """,
    regex.VERBOSE,
)
_RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}](?<!\p{DI})")

# Letters of the scripts whose spelling uses joiners, and of those that mark the ends of words with zero-width spaces.
_SHAPED = r"[[\p{L}\p{M}]--[\p{Latin}\p{Greek}\p{Cyrillic}\p{Han}\p{Hangul}\p{Common}\p{Inherited}]]"
_UNSPACED = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_BELONGS = regex.compile(
    rf"""(?V1)
      (?<=[\p{{ExtPict}}\p{{EMod}}]) (?: \ufe0f?\u200d(?=\p{{ExtPict}}) | [\ufe0e\ufe0f]{{1,2}} )
    | (?<=[0-9\#*]) \ufe0f(?=\u20e3)
    | (?<=[\p{{S}}\p{{Han}}\u3000-\u303f]) (?<![\x00-\x7f]) [\ufe00-\ufe0f\U000E0100-\U000E01EF]
    | (?<={_SHAPED}\p{{M}}?) [\u200c\u200d\u034f\u180b-\u180f]{{1,2}}
    | [\u200c\u200d](?={_SHAPED})
    | (?<={_UNSPACED}) [\u200b-\u200d]{{1,2}} | \u200b(?={_UNSPACED})
    """,
    regex.VERBOSE,
)
_DIRECTION = regex.compile(r"[\u061c\u200e\u200f\u202a-\u202c\u2066-\u2069]+")
_LATIN_PAIR = regex.compile(r"\p{Latin}{2}")


def find_invisible(text: str) -> list[Correction]:
    """Remove them, except where emoji or a script such as Persian, Hindi or Hebrew needs them."""
    if (text.isascii() and text.isprintable()) or not _ANY.search(text):
        return []
    if text[0] == "\ufeff" and not _ANY.search(text, 1):  # the mark that an editor puts at a file's start
        return []
    has_right_to_left = bool(_RIGHT_TO_LEFT.search(text))
    found = []
    for match in _CANDIDATE.finditer(text):
        start, end = match.span()
        if match["hidden"]:
            if has_right_to_left and _sets_direction(text, start, end):
                continue
            if needed := _BELONGS.match(text, start):
                start = needed.end()
        if start < end:
            found.append(fix((start, end), (match["reversed"] or "")[::-1], "invisible"))
    return found


def _sets_direction(text: str, start: int, end: int) -> bool:
    inside_latin_word = _LATIN_PAIR.fullmatch(text[start - 1 : start] + text[end : end + 1])
    return bool(_DIRECTION.fullmatch(text, start, end)) and not inside_latin_word
