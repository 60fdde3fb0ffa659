"""English words: a spelling dictionary, counts of word pairs, and the ways in which people form new ones."""

import gzip
import json
import math
import re
from functools import cached_property, lru_cache
from pathlib import Path

from fgws_detect.languages.english.arrays import english_words

from .base import EVERYDAY, ONE_BILLION, Lexicon

TARGETS = Path(__file__).with_name("data") / "english_targets.txt.gz"
SENSITIVE = TARGETS.with_name("english_sensitive.json.gz")
"""`scripts/derive_normalizer_tables.py` writes both."""

_CLITIC = re.compile(r"['’](?:s|d|ll|re|ve|m)$", re.IGNORECASE)
# The bigram list keeps the pairs seen at least 6.4 million times in about 2e13.
_LOG_PAIRS = 13.3
_RAREST_PAIR = math.log10(6.4e6) - _LOG_PAIRS + ONE_BILLION


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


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


class EnglishLexicon(Lexicon):
    vowels = "aeiouy"
    short_words = _words(
        "a i am an as at be by do go he hi if in is it me my no of oh ok on or so to tv up us we"
    )
    titles = _words("mr mrs ms dr st prof sen rep gov gen mt dear hi hey hello thanks named cc")
    affixes = _words(
        "anti bi co de dis e ex ful ish inter less like mid mis multi non post pre pro re semi sub un x"
    )
    abbreviations = _words("usa aka rip fbi cia asap diy ceo nasa nato nba fyi sos eta iou mia via")
    informal = _words("""
        u ur r n y k c b ü im aint ain't lol lmao omg wat wen pls plz thx da dat dis ya yo yu ppl cos coz cuz tho thru
        luv wanna gonna gotta bout gud nite haha yup nah bro rt idk smh
    """)
    shares_words = has_dictionary = has_long_list = True

    def core(self, token: str) -> tuple[int, int]:
        return 0, len(_CLITIC.sub("", token))

    def _names(self) -> list[str]:
        return english_words().index.where(english_words().is_name)

    @cached_property
    def _targets(self) -> str:
        return gzip.decompress(TARGETS.read_bytes()).decode()

    def _least_zipf(self, word: str) -> float:
        if word in english_words().ordinary:
            return 3.0 if len(word) == 3 else -math.inf
        return math.inf if len(word) == 3 else 3.6 if len(word) < 6 else EVERYDAY

    def _list_sensitivities(self) -> dict[str, int]:
        return dict(json.loads(gzip.decompress(SENSITIVE.read_bytes())))

    def is_honest(self, token: str) -> bool:
        """Also "couldn", where a tokeniser has cut, and "lovin"."""
        is_cut = token + "'t" in self.words or (token.endswith("in") and token + "g" in self.words)
        return bool(
            is_cut or _QUANTITY.fullmatch(token) or _NO_SPELLING.fullmatch(token)
        ) or super().is_honest(token)

    def is_derived(self, token: str) -> bool:
        stems = [token[size:] for size in range(2, 7) if token[:size] in _PREFIXES]
        for size in range(1, 6):
            stem, suffix = token[:-size], token[-size:]
            if (lost := _SUFFIXES.get(suffix)) is not None:
                stems += [stem + lost] if suffix[0] == "i" and lost == "y" else [stem, stem + lost]
        return any(len(stem) > 3 and stem in self.words for stem in stems)

    def _general_pmi(self, first: str, second: str, by_chance: float) -> float:
        if count := _pair_count(first, second):
            return math.log10(count) - _LOG_PAIRS + ONE_BILLION - by_chance
        if "'" in first + second:  # the list has no contractions
            return 0.0
        return min(-0.2, _RAREST_PAIR - 0.5 - by_chance)


@lru_cache(maxsize=2**14)
def _pair_count(first: str, second: str) -> float:
    return english_words().pairs.count(first, second)
