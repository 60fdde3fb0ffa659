"""Which invisible characters belong where, by Unicode's rules. The detector and the normaliser both ask here."""

import gzip
import json
from functools import cache
from importlib.resources import files

import regex

from fgws_detect.text.patterns import lazy_regex

INVISIBLE = lazy_regex(r"[\p{DI}\ufff9-\ufffb]")
TAGS = 0xE0000

_JOINER = r"[\u200c\u200d]"
_MARKS = r"\p{M}{0,4}"
_JOINS_NEXT, _JOINS_LAST = r"[\p{jt=D}\p{jt=L}\u0640]", r"[\p{jt=D}\p{jt=R}\u0640]"
_UNSPACED = r"[\p{lb=SA}\p{Tibetan}\p{Javanese}\p{Balinese}]"
_RIGHT_TO_LEFT, _LEFT_TO_RIGHT = r"[[\p{bc=R}\p{bc=AL}]&&\p{L}]", r"[\p{bc=L}&&\p{L}]"
_DIRECTION = r"[\p{Bidi_Control}--[\u202d\u202e]]"  # the two overrides show letters in a false order

# Each alternative matches from the first character of a run of invisible ones. People type what they cannot
# see twice, so most may be doubled.
_IN_PLACE = lazy_regex(
    rf"""(?V1)
    # Emoji (UTS #51): how one is drawn, what joins two, keycaps and flags.
      (?<=[[\p{{Emoji}}\p{{So}}]--\p{{ASCII}}])
      (?: \ufe0f?\u200d(?=\p{{ExtPict}}) | \ufe0f\ufe0f? | \ufe0e\ufe0e? )
    | (?<=[0-9\#*]) \ufe0f(?=\u20e3)
    | (?<=\U0001F3F4) (?P<flag>[\U000E0030-\U000E007A]{{3,7}}) \U000E007F

    # Variants of a glyph. No ideograph has more than 32 (UTS #37).
    | (?<=\p{{Unified_Ideograph}}) [\U000E0100-\U000E011F]
    | (?<=\p{{Mongolian}}) (?: [\u180b-\u180d\u180f][\u180e\u200d]? | \u180e )
    | (?P<variant>[\ufe00-\ufe0d])

    # Cursive scripts (RFC 5892, appendix A): a non-joiner keeps a letter from joining, and a joiner gives it its
    # joined form where it has no neighbour to join.
    | (?<={_JOINS_NEXT}{_MARKS}) (?: {_JOINER}?\u200c | \u200d(?!{_JOINS_LAST}) )
    | (?<![\p{{L}}\p{{M}}]) \u200d(?={_JOINS_LAST})

    # Indic conjuncts, after a virama; and before a script's own mark, as in Bengali, Sinhala, Khmer and Hebrew.
    | (?<=\p{{ccc=Virama}}) {_JOINER}{{1,2}}
    | (?<=[\p{{L}}\p{{M}}]) (?: {_JOINER}(?=[\p{{M}}--\p{{Inherited}}]) | \u034f(?=[\p{{M}}--\p{{DI}}]) )

    # Where a line may break, or may not, in scripts without spaces.
    | (?<={_UNSPACED}) [\u200b\u2060]{{1,2}} | \u200b{{1,2}}(?={_UNSPACED})

    # The missing part of a Hangul syllable.
    | (?<=[\p{{hst=L}}]) \u1160 | \u115f(?=[\p{{hst=V}}--\p{{DI}}])
    """,
    regex.VERBOSE,
)
# In text with right-to-left letters (UAX #9), and never between two letters of one direction.
_SETS_DIRECTION = lazy_regex(
    rf"""(?V1)
    (?! (?<={_RIGHT_TO_LEFT}{_MARKS}) {_DIRECTION}++ {_RIGHT_TO_LEFT} )
    (?! (?<={_LEFT_TO_RIGHT}{_MARKS}) {_DIRECTION}++ {_LEFT_TO_RIGHT} )
    {_DIRECTION}{{1,4}}+ (?!{_DIRECTION})
    """,
    regex.VERBOSE,
)
_HAS_RIGHT_TO_LEFT = lazy_regex(f"(?V1){_RIGHT_TO_LEFT}")
# A run of invisible characters, or a word with one after each letter, which no script needs. A word of up to
# three letters may be an abbreviation.
_RUN = lazy_regex(
    rf"(?<![\p{{L}}\p{{M}}])(?P<cut>(?:\p{{L}}[\u200b-\u200d\u2060]){{3,}}+)|{INVISIBLE.pattern}++"
)


def stray_characters(text: str) -> list[int]:
    """The positions of the invisible characters that no emoji and no script needs where they stand."""
    if text.isascii() or not INVISIBLE.search(text):
        return []
    strays: list[int] = []
    has_right_to_left = bool(_HAS_RIGHT_TO_LEFT.search(text))
    for run in _RUN.finditer(text):
        start, end = run.span()
        if run["cut"]:
            strays += range(start + 1, end, 2)
            continue
        if (needed := _IN_PLACE.match(text, start)) and _is_listed(needed):
            start = needed.end()
        if has_right_to_left and start < end and (marks := _SETS_DIRECTION.match(text, start)):
            start = marks.end()
        strays += range(start, end)
    return strays


def _is_listed(sequence: regex.Match[str]) -> bool:
    if sequence["flag"]:
        return "".join(chr(ord(tag) - TAGS) for tag in sequence["flag"]) in _listed()["flags"]
    if sequence["variant"]:
        return sequence.string[max(sequence.start() - 1, 0) : sequence.end()] in _listed()["variants"]
    return True


@cache
def _listed() -> dict[str, frozenset[str]]:
    """CLDR's regions and their subdivisions, and the standardized variation sequences."""
    table = files(__package__).joinpath("data/sequences.json.gz").read_bytes()
    return {name: frozenset(entries) for name, entries in json.loads(gzip.decompress(table)).items()}
