"""How likely it is that a string outside the dictionary is just what its writer meant."""

import math
import re

from .lexicon import TRIPLE, Lexicon
from .tokens import Tokens

# Each ending with what the stem may have lost to it.
_SUFFIXES = {
    "s": "", "es": "", "ed": "e", "ing": "e", "er": "e", "ers": "e", "est": "e", "ly": "", "ally": "", "y": "e",
    "ey": "", "bly": "ble", "ily": "y", "ier": "y", "iest": "y", "ies": "y", "iness": "y", "ness": "",
    "ish": "e", "less": "", "ful": "", "able": "e", "ism": "e", "ist": "e", "ize": "e", "ized": "e",
    "ise": "e", "ised": "e", "esque": "e", "like": "", "wise": "", "ian": "e", "ity": "e", "dom": "",
}  # fmt: skip
_PREFIXES = ("un", "re", "de", "non", "anti", "over", "under", "out", "pre", "post", "sub", "semi", "super",
             "mis", "multi", "hyper", "ultra", "co", "inter", "micro", "mega", "pseudo", "cyber")  # fmt: skip
_QUANTITY = re.compile(
    r"""[$€£]?\d+(?:
        st|nd|rd|th|s|[ap]m|[kmgt]?(?:b|bps|hz|wh?|v)|[kcmn]?m|[km]?g|m?l|oz|lbs?|ft|in|yds?|mi|mph|kph|rpm|fps
      | m?s|secs?|mins?|hr?s?|days?|yr?s?|yo|[dkpxc]|bn|mil|ish|ct|pcs?|pts?|pk|ea|am?|ad|bc|px|em|pin|bit|ton
    )|[$€£]\d.*|[a-z]{1,3}[$€£]\d*|[a-z]\d+|[a-z]1\d[a-z]|0x\w+""",
    re.VERBOSE,
)
# Roman numerals and noises such as "hmmm" have no right length.
_NO_SPELLING = re.compile(
    r"[ivx]+|[aeou]+[hw]+|[hm]+|sh+|u+[gmr]+h*|[bg]r+|p[sf]+t+|z+|a?(?:h+[ae]+){2,}h*|w+h*oo+"
)
_NUMBERED = re.compile(r"([a-z]+)\d+|\d+([a-z]+)")
_CAMEL_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def honest_zipf(token: str, lexicon: Lexicon) -> float:
    """The frequency of a lower-case token as a thing in its own right: a name, a code, a word newly derived."""
    if _QUANTITY.fullmatch(token) or _NO_SPELLING.fullmatch(token) or not re.search(r"[^\W\d]|@\$", token):
        return math.inf
    if token.isalpha():
        if TRIPLE.search(token):
            return min(lexicon.zipf(token), 1.5)
        counted = lexicon.zipf(token)
        if lexicon.is_attested(token):
            # Of the unlisted strings that people write, short ones are mostly abbreviations and long ones slips.
            counted += {3: 0.8, 4: 0.2, 5: 0, 6: 0, 7: -0.2, 8: -0.5}.get(len(token), -0.9)
        return max(counted, _as_derived(token, lexicon))
    if numbered := _NUMBERED.fullmatch(token):
        stem = numbered[1] or numbered[2]
        if lexicon.is_plain_word(stem, least=3.0):  # "plan3" is the third plan, and no plane
            return lexicon.zipf(stem) + 0.5
    if token[0] == "@" and lexicon.is_plain_word(token[1:], least=3.0):
        return math.inf
    letters = sum(map(str.isalpha, token))
    return max(lexicon.zipf(token), 3.0 if 2 * letters < len(token) else 1.5 if len(token) < 5 else -1.0)


def _as_derived(token: str, lexicon: Lexicon) -> float:
    if token.endswith("in") and token + "g" in lexicon.words and lexicon.is_attested(token):
        return math.inf  # "lovin"
    if token + "'t" in lexicon.words:
        return math.inf  # "couldn", where a tokeniser has cut
    stems = [token.removeprefix(prefix) for prefix in _PREFIXES if token.startswith(prefix)]
    for suffix, lost in _SUFFIXES.items():
        if token.endswith(suffix):
            stem = token.removesuffix(suffix)
            stems += [stem + lost] if suffix[0] == "i" and lost == "y" else [stem, stem + lost]
    known = [lexicon.zipf(stem) for stem in stems if len(stem) > 3 and stem in lexicon.words]
    return min(max(known) - 1.7, 1.8) if known else -math.inf


def doubt(tokens: Tokens, index: int, step: str, lexicon: Lexicon) -> float:
    """How much more evidence a repair needs because the token is written like a name, an acronym or a code."""
    written = tokens.matches[index][0]
    if written.islower() or not any(map(str.isalpha, written)):
        return math.inf if tokens.gap_before(index) == "-" and tokens.adjoins_name(index) else 0.0
    if step == "stretched":
        is_acronym = written.isupper() and len(written) < 5
        is_name = written.istitle() and not TRIPLE.search(written)
        return math.inf if is_acronym else 3.0 if is_name else 0.0
    if step == "signs":
        return _doubt_of_signs(written)
    if written.isupper():
        return math.inf if len(written) < 5 else 1.0
    if written[1:].islower():
        if tokens.adjoins_name(index) or (step == "run-together" and len(written) < 12):
            return math.inf
        if tokens.opens_sentence(index):
            return 1.8 if len(written) < 6 or lexicon.is_attested(written.lower()) else 1.2
        return math.inf if len(written) < 7 else 2.0
    parts = _CAMEL_PART.findall(written)
    is_compound = all(part.lower() in lexicon.words for part in parts if len(part) > 1)
    return math.inf if is_compound or written[0].isupper() or lexicon.is_attested(written.lower()) else 0.5


def _doubt_of_signs(written: str) -> float:
    if not written.isascii() and written.isalpha():
        return math.inf if written[0].isupper() and written[1:].isascii() else 2.0
    is_code = written.isupper() and (
        len(written) < 4 or (len(written) < 6 and not re.search(r"[A-Z]\W*\d*[^A-Z][A-Z]", written))
    )
    return math.inf if is_code else 0.5
