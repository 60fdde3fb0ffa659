"""The likeliest word for each odd string of a text, and how far it gains over the string as written."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import OSA

from fgws_detect.caching import BatchCache
from fgws_detect.normalizer.lexicon.base import SOUGHT, Lexicon, is_spelt
from fgws_detect.normalizer.scan import Scan

from . import candidates, features, sites
from .edits import MARKUP, Weights, align, kind_of, steps_of
from .features import Features, weigh
from .sites import Site

NEAR_MISS = -1.5
"""A string with this gain is not corrected, but makes its neighbours more suspect."""
SURE = 2.0
_FAMILIES = {"signs": "signs", "inserted": "signs", "split": "pieces", "run-together": "joined"}
_EMOJI_PARTS = re.compile("[\ufe0f\u20e3\u200d]")
_LONG_RUN = re.compile(r"(\D)\1{4,}")
_APOSTROPHE = re.compile("[‘`´\x92\ufffd]")
_CODE = re.compile(r"[A-Z](?:\d+[A-Za-z]?|&[A-Z]s?)")  # a road, a model, a seat; initials
_AROUND = frozenset(MARKUP + ")]}")
_NUMBER = re.compile(r"\d\d|\ds?$")  # of a postcode, a price or a model
_TELEPHONE = re.compile(r"\d{6}$")


class Option(NamedTuple):
    gain: float
    """The log-odds that this word was meant, and not the string as written."""
    word: str
    step: str
    edits: tuple[str, ...]

    @property
    def family(self) -> str:
        return _FAMILIES.get(self.step, "letters")


class Proposal(NamedTuple):
    site: Site
    option: Option


class Aligner:
    """A word of the dictionary, the user's vocabulary or the allow-list has no options.

    An option is kept if its gain out of context is above `least_gain`.
    """

    def __init__(self, steps: Collection[str], lexicon: Lexicon, costs: Weights, least_gain: float) -> None:
        self.lexicon, self.least_gain, self._steps, self._costs = lexicon, least_gain, steps, costs
        self._known: BatchCache[str, Sequence[Option]] = BatchCache()

    def options(self, strings: list[str]) -> dict[str, Sequence[Option]]:
        """What each of some odd strings may stand for, out of context. The dictionary has others too."""
        return self._known.covering(strings, self._find_options)

    def _find_options(self, strings: list[str]) -> list[Sequence[Option]]:
        lexicon, found = self.lexicon, {}
        cores = [_core(one, lexicon) for one in strings]
        odd = {one for one in cores if 1 < len(one) <= candidates.LONGEST and one not in lexicon.words}
        odd = {one for one in odd if not lexicon.is_honest(_APOSTROPHE.sub("'", one))}
        plain = [one for one in odd if lexicon.alphabet.issuperset(one.replace("'", ""))]
        near = dict(zip(plain, lexicon.index.near(plain), strict=True)) if plain else {}
        for one in odd:
            words = candidates.of_letters(one, near[one], lexicon) if one in near else []
            if one not in near or ("'" in one and not lexicon.is_attested(one)):
                words += [] if _is_for_folding(one, lexicon) else candidates.of_signs(one, lexicon)
            if words:
                found[one] = self._aligned(one, words)
        return [found.get(core) or () for core in cores]

    def _aligned(self, written: str, words: list[str]) -> list[Option]:
        lexicon, costs, found = self.lexicon, self._costs, []
        of_string = features.of_string(written, lexicon)
        for word in dict.fromkeys(words):
            is_scrambled = sorted(word) == sorted(written) and OSA.distance(word, written) > 1
            edits = ("scrambled",) if is_scrambled else align(written, word, lexicon, costs["edits"])
            step = next((step for step in steps_of(edits) if step in self._steps), "") if edits else ""
            if edits and step:
                own = of_string | features.of_word(written, word, edits, lexicon)
                cost = weigh(features.of_edits(edits), costs["edits"]) + weigh(
                    own, costs[_FAMILIES.get(step, "letters")]
                )
                if -cost > self.least_gain and _may_produce(written, word, edits, step, lexicon):
                    found.append(Option(-cost, word, step, edits))
        return found

    def in_context(self, scan: Scan) -> Iterator[tuple[Site, list[Option]]]:
        """Each site of a text that has options, with those."""
        known = self.options(scan.unknown)
        odd = {token for token in scan.unknown if known[token]}
        tokens = (
            [sites.of_token(scan, at) for at, token in enumerate(scan.folded) if token in odd] if odd else []
        )
        found = {one[:3]: one for one in (*tokens, *sites.of_cuts(scan), *sites.of_chunks(scan))}.values()
        known = self.options([site.written for site in found]) if found else {}
        for site in found:
            options, word = known[site.written], features.with_small_l(scan.text[site.start : site.end])
            if "signs" in self._steps and word and self.lexicon.is_plain_word(word):
                options = [Option(2 * SURE, word, "signs", ("same shape",))]
            if options and _is_open(scan, site):
                yield site, [self._placed(scan, site, option) for option in options]

    def _placed(self, scan: Scan, site: Site, option: Option) -> Option:
        cost = weigh(features.of_context(scan, site, option.word), self._costs[option.family])
        return Option(option.gain - cost, *option[1:])

    def described(self, scan: Scan, site: Site, option: Option) -> dict[str, Features]:
        """All that an option's gain is made of, by the sections of the table."""
        written = _core(site.written, self.lexicon)
        own = features.of_string(written, self.lexicon) | features.of_context(scan, site, option.word)
        own |= features.of_word(written, option.word, option.edits, self.lexicon)
        return {"edits": features.of_edits(option.edits), option.family: own}

    def proposals(self, scan: Scan) -> list[Proposal]:
        """The best word for each site, if it gains or nearly does. Of sites that overlap, one is kept."""
        found = [
            Proposal(site, max(options, key=lambda one: one[:2])) for site, options in self.in_context(scan)
        ]
        found.sort(key=lambda one: (one.option.gain < 0, len(one.site.tokens) == 1, -one.option.gain))
        kept: list[Proposal] = []
        taken: set[int] = set()
        for site, option in found:
            # Tags or brackets around a first letter are typography, unless they hide a word.
            is_marked = any(site.wrapping) and not _AROUND.isdisjoint(site.written)
            is_typography = is_marked and not self.is_sought(option)
            if option.gain > NEAR_MISS and taken.isdisjoint(site.tokens) and not is_typography:
                taken.update(site.tokens)
                kept.append(Proposal(site, option))
        return kept

    def is_sought(self, option: Option) -> bool:
        return max(map(self.lexicon.sensitivity, option.word.split())) >= SOUGHT


def is_short(written: str) -> bool:
    """So few letters are within a sign of some word by chance."""
    return sum(map(str.isalpha, written)) < 4


def _core(written: str, lexicon: Lexicon) -> str:
    """Without its clitic and the parts of emoji. Four of a character say as much as more."""
    core = written[slice(*lexicon.core(written))]
    core = core if core.isascii() else _EMOJI_PARTS.sub("", unicodedata.normalize("NFC", core))
    return _LONG_RUN.sub(lambda run: 4 * run[1], core)


def _is_for_folding(written: str, lexicon: Lexicon) -> bool:
    """Whether a string is a word of another script, or one that `folding` has read and left as it is."""
    kinds = {kind_of(char, lexicon) for char in written}
    is_read = is_spelt(written) and lexicon.reading(written) in lexicon.words
    return "foreign letter" in kinds and (is_read or "letter" not in kinds)


def _may_produce(written: str, word: str, edits: Sequence[str], step: str, lexicon: Lexicon) -> bool:
    """No insult is put into a text on a guess, and none is taken out."""
    language, is_guess = lexicon.language, any(edit.endswith("for a letter") for edit in edits)
    if is_guess and is_short(written) and _NUMBER.search(written):
        return False
    if "sign at the edge" in edits or (written[1:].isdigit() and written[0].isalpha()):  # "tier1" and "a55"
        return lexicon.sensitivity(word) >= SOUGHT and (len(word) > 3 or language.is_offensive(word))
    if _TELEPHONE.search(written) or sum(map(str.isdigit, written)) > len(word):  # or a place on a map
        return False
    if written[0] == "@" and word[0] not in lexicon.letters_for("@"):  # a mention
        return False
    if written[0] == "$" and written[1:].isalpha():  # a variable
        return bool(lexicon.sensitivity(word))
    if step == "split":  # "the pen is"
        return not (lexicon.everyday.issuperset(written.split()) and language.is_offensive(word))
    if step not in ("spelling", "scrambled", "run-together"):
        return True
    if not language.may_offend(word):
        return not language.is_offensive(written)
    if any(
        lexicon.zipf(other) > lexicon.zipf(word) for other in lexicon.index.alike_but_for_repeats(written)
    ):
        return False  # a commoner word, with a letter doubled or a double one halved
    # Names and terms, such as "jigga" and "esx", lie one slip from an insult too.
    if len(word) < 6 and any(written.count(pair) > word.count(pair) for pair in ("oo", "ee")):
        return False  # another sound, and so another word
    if not lexicon.is_attested(written) or language.is_offensive(written):
        return written[0] == word[0] or sorted(written) == sorted(word)
    is_far_rarer = lexicon.zipf(word) - lexicon.zipf(written) > (
        1.9 if lexicon.consonants(written) != written else 1
    )
    has_its_letters = written[0] == word[0] and set(written) <= set(word)
    return has_its_letters and (is_far_rarer or written[:-1] == word or word[:-1] == written)


def _is_open(scan: Scan, site: Site) -> bool:
    start, end = site[:2]
    if _CODE.fullmatch(scan.text, start, end) or scan.is_protected(start, end):
        return False
    return any(site.wrapping) or not (scan.has_signs and scan.is_in_code(start, end))
