"""Strings outside the dictionary that English writers mean just as they write them."""

import re

# Each ending with what the stem may have lost to it.
_SUFFIXES = {
    "s": "", "es": "", "ed": "e", "ing": "e", "er": "e", "ers": "e", "est": "e", "ly": "", "ally": "", "y": "e",
    "ey": "", "bly": "ble", "ily": "y", "ier": "y", "iest": "y", "ies": "y", "iness": "y", "ness": "",
    "ish": "e", "less": "", "ful": "", "able": "e", "ism": "e", "ist": "e", "ize": "e", "ized": "e",
    "ise": "e", "ised": "e", "esque": "e", "like": "", "wise": "", "ian": "e", "ity": "e", "dom": "",
}  # fmt: skip
_PREFIXES = {"un", "re", "de", "non", "anti", "over", "under", "out", "pre", "post", "sub", "semi", "super",
             "mis", "multi", "hyper", "ultra", "co", "inter", "micro", "mega", "pseudo", "cyber"}  # fmt: skip
# Amounts with a unit, and words such as "l10n" and "gr8" in which a number is read as one.
_QUANTITY = re.compile(
    r"""[$€£]?\d+(?:
        st|nd|rd|th|s|[ap]m|[kmgt]?(?:b|bps|hz|wh?|v)|[kcmn]?m|[km]?g|m?l|oz|lbs?|ft|in|yds?|mi|mph|kph|rpm|fps
      | m?s|secs?|mins?|hr?s?|days?|yr?s?|yo|[dkpxc]|bn|mil|ish|ct|pcs?|pts?|pk|ea|am?|ad|bc|px|em|pin|bit|ton
    )|[a-z]1\d[a-z]|[a-z]{1,3}8r?""",
    re.VERBOSE,
)
# Roman numerals and noises such as "hmmm" have no right length.
_NO_SPELLING = re.compile(
    r"[ivx]+|[aeou]+[hw]+|[hm]+|sh+|u+[gmr]+h*|[bg]r+|p[sf]+t+|z+|a?(?:h+[ae]+){2,}h*|w+h*oo+"
)


def is_quantity(token: str) -> bool:
    return bool(_QUANTITY.fullmatch(token))


def has_no_spelling(token: str) -> bool:
    return bool(_NO_SPELLING.fullmatch(token))


def stems(token: str) -> list[str]:
    """What the token would be derived from, if it had one of the usual prefixes or suffixes."""
    found = [token[size:] for size in range(2, 7) if token[:size] in _PREFIXES]
    for size in range(1, 6):
        stem, suffix = token[:-size], token[-size:]
        if (lost := _SUFFIXES.get(suffix)) is not None:
            found += [stem + lost] if suffix[0] == "i" and lost == "y" else [stem, stem + lost]
    return [stem for stem in found if len(stem) > 3]
