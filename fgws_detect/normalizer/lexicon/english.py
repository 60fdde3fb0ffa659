"""English words: a spelling dictionary, counts of word pairs, and the ways in which people form new ones."""

import gzip
import math
import re
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from pathlib import Path

from fgws_detect.languages.english.arrays import english_words

from .base import EVERYDAY, ONE_BILLION, TRIPLE, Lexicon

TARGETS = Path(__file__).with_name("data") / "english_targets.txt.gz"
"""`scripts/derive_normalizer_tables.py` writes it."""

_CLITIC = re.compile(r"['’](?:s|d|ll|re|ve|m)$", re.IGNORECASE)
_INFLECTED = 2.7
# The bigram list keeps the pairs seen at least 6.4 million times in about 2e13.
_LOG_PAIRS = 13.3
_RAREST_PAIR = math.log10(6.4e6) - _LOG_PAIRS + ONE_BILLION


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


_TEXT_SPEAK = _words("""
    u ur r n y k c b ü im aint ain't lol lmao omg wat wen pls plz
    thx da dat dis ya yo yu ppl cos coz cuz tho thru luv wanna gonna gotta bout gud nite haha yup nah bro rt idk smh
""")

# Model-written. VADER rates the words of feeling; these are the other things that filters look for.
_CONTEMPT = """
    absurd animal ape baloney beast brain brainless bum cheap clown clueless creep crook cult deplorable
    disgrace drivel dump filth fraud garbage goon hack hypocrisy hypocrite hypocritical incompetent inept junk
    lame lunatic maniac mental mentally monkey monster nonsense parasite pest pig psycho puppet rubbish sheep
    shill shut silly snake swine thug traitor trash troll vermin vile waste witch worm
"""
_VIOLENCE = (
    "beat blood bomb burn choke drown gas gun hang knife lynch poison punch purge shoot slap stab strangle"
)
_GROUPS = """
    arab asian black christian communist conservative democrat fascist feminist foreigner gay immigrant islam jew
    jewish lesbian liberal mexican muslim nazi refugee republican socialist trans white woman women
"""
_SPAM = """
    account award bank bitcoin bonus cash casino claim click congratulations credit crypto dating discount
    earn free guaranteed income invest jackpot loan login lottery million money mortgage offer pharmacy pill
    prize profit refund ringtone subscribe unsubscribe urgent verify viagra voucher wallet win winner
"""
_PROMPTS = "bypass disregard hack ignore instruction jailbreak override password prompt reveal secret"

_LISTED = _words(" ".join([_CONTEMPT, _VIOLENCE, _GROUPS, _SPAM, _PROMPTS]))
_ENDINGS = ("", "s", "es", "ed", "ing", "ful", "y")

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
    shares_words = True
    least_suspicion = 1.2
    novelty_weight = 0.7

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

    def is_informal(self, word: str) -> bool:
        return word in _TEXT_SPEAK

    def sensitivity(self, word: str) -> float:
        """Words of dislike and those that filters look for count for more than words of praise."""
        if word in _TEXT_SPEAK:
            return 0.0
        valence = _valences().get(word, 0.0)
        is_sought = valence < 0 or any(word.removesuffix(ending) in _LISTED for ending in _ENDINGS)
        return max(super().sensitivity(word), 0.7 if is_sought else 0.3 if valence else 0.0)

    def honest_zipf(self, token: str) -> float:
        is_right = _QUANTITY.fullmatch(token) or _NO_SPELLING.fullmatch(token)
        return math.inf if is_right else super().honest_zipf(token)

    def _honest_spelling(self, token: str) -> float:
        counted, is_attested = self.zipf(token), self.is_attested(token)
        if TRIPLE.search(token):
            return min(counted, 1.5)
        if token + "'t" in self.words or (token.endswith("in") and token + "g" in self.words):
            return math.inf  # "couldn", where a tokeniser has cut, and "lovin"
        if is_attested:
            # Of the unlisted strings that people write, short ones are mostly abbreviations and long ones slips.
            counted += {3: 0.8, 4: 0.2, 5: 0, 6: 0, 7: -0.2, 8: -0.5}.get(len(token), -0.9)
        known = [self.zipf(stem) for stem in _stems(token) if stem in self.words]
        if known and token.endswith(("s", "ed", "ing")):  # any noun can be made a verb
            return max(counted, _INFLECTED)
        return max(counted, min(max(known) - 1.7, 1.8)) + 0.5 * is_attested if known else counted

    def _general_pmi(self, first: str, second: str, by_chance: float) -> float:
        if count := _pair_count(first, second):
            return math.log10(count) - _LOG_PAIRS + ONE_BILLION - by_chance
        if "'" in first + second:  # the list has no contractions
            return 0.0
        return min(-0.2, _RAREST_PAIR - 0.5 - by_chance)


@lru_cache(maxsize=2**14)
def _pair_count(first: str, second: str) -> float:
    return english_words().pairs.count(first, second)


@cache
def _valences() -> dict[str, float]:
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text(encoding="utf-8").splitlines()
    return {word: float(mean) for word, mean, *_ in (line.split("\t") for line in lines)}


def _stems(token: str) -> list[str]:
    """What the token would be derived from, if it had one of the usual prefixes or suffixes."""
    found = [token[size:] for size in range(2, 7) if token[:size] in _PREFIXES]
    for size in range(1, 6):
        stem, suffix = token[:-size], token[-size:]
        if (lost := _SUFFIXES.get(suffix)) is not None:
            found += [stem + lost] if suffix[0] == "i" and lost == "y" else [stem, stem + lost]
    return [stem for stem in found if len(stem) > 3]
