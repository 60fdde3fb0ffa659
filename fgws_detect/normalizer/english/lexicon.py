"""English words: a spelling dictionary, counts of word pairs, and the ways in which people form new ones."""

import math
import re

from fgws_detect.languages.english.arrays import english_words
from fgws_detect.normalizer.steps.lexicon import EVERYDAY, ONE_BILLION, TRIPLE, Lexicon

from .charged import charge
from .honest import has_no_spelling, is_quantity, stems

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
    least_suspicion = 1.2
    oddity_of_novelty = 0.7

    def core(self, token: str) -> tuple[int, int]:
        return 0, len(_CLITIC.sub("", token))

    def _list_words(self) -> frozenset[str]:
        return super()._list_words() | frozenset(english_words().index.where(english_words().is_name))

    def _list_targets(self) -> list[str]:
        listed = english_words().ordinary | self.words.intersection(self._commonest(EVERYDAY))
        return [word for word in self._commonest(1.5) if word in listed]

    def _least_zipf(self, word: str) -> float:
        if word in english_words().ordinary:
            return 3.0 if len(word) == 3 else -math.inf
        return math.inf if len(word) == 3 else 3.6 if len(word) < 6 else EVERYDAY

    def is_informal(self, word: str) -> bool:
        return word in _TEXT_SPEAK

    def charge(self, word: str) -> float:
        return 0.0 if word in _TEXT_SPEAK else max(super().charge(word), charge(word))

    def honest_zipf(self, token: str) -> float:
        return math.inf if is_quantity(token) or has_no_spelling(token) else super().honest_zipf(token)

    def _honest_spelling(self, token: str) -> float:
        counted, is_attested = self.zipf(token), self.is_attested(token)
        if TRIPLE.search(token):
            return min(counted, 1.5)
        if token + "'t" in self.words or (token.endswith("in") and token + "g" in self.words):
            return math.inf  # "couldn", where a tokeniser has cut, and "lovin"
        if is_attested:
            # Of the unlisted strings that people write, short ones are mostly abbreviations and long ones slips.
            counted += {3: 0.8, 4: 0.2, 5: 0, 6: 0, 7: -0.2, 8: -0.5}.get(len(token), -0.9)
        known = [self.zipf(stem) for stem in stems(token) if stem in self.words]
        if known and token.endswith(("s", "ed", "ing")):  # any noun can be made a verb
            return max(counted, _INFLECTED)
        return max(counted, min(max(known) - 1.7, 1.8)) + 0.5 * is_attested if known else counted

    def _general_affinity(self, pair: str, by_chance: float) -> float:
        if count := english_words().pairs.count(*pair.split(" ")):
            return math.log10(count) - _LOG_PAIRS + ONE_BILLION - by_chance
        if "'" in pair:  # the list has no contractions
            return 0.0
        return min(-0.2, _RAREST_PAIR - 0.5 - by_chance)
