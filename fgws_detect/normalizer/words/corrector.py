"""Choosing, for each string that is no word, between leaving it and its likeliest repair."""

import math
import unicodedata
from collections.abc import Sequence
from itertools import compress, count
from typing import NamedTuple

from fgws_detect.caching import BatchCache
from fgws_detect.lexicons.spelling import squeeze
from fgws_detect.normalizer.lexicon.base import Lexicon, is_spelt
from fgws_detect.normalizer.lexicon.foreign import foreign_zipf
from fgws_detect.normalizer.lexicon.segmentation import Segmentation
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text import match_case
from fgws_detect.text.corrections import Correction, fix

from .candidates import (
    ACCIDENTAL,
    LONGEST_MISSPELT,
    read_misspelt,
    read_run_together,
    read_scrambled,
    read_signs,
    read_stretched,
)
from .capitals import doubt
from .intent import Proposal, suspect_repairs, suspicion
from .leet import repair_throughout
from .split import SplitWords

_READERS = {
    "signs": read_signs,
    "stretched": read_stretched,
    "run-together": read_run_together,
    "scrambled": read_scrambled,
}
WORD_STEPS = ("split", *_READERS, "spelling")

# Context picks among repairs at full weight, but adds at most this much to the case for repairing at all.
_MOST_FROM_CONTEXT = 1.0
# A word that people hide from filters loses or doubles a letter this many powers of ten more often than others.
_FOR_SENSITIVE = 1.0
# A word of another language turns up in ours this many powers of ten less often than at home.
_BORROWING = 2.0
# How far an offensive repair must lead every harmless word that an ordinary typo would turn into the token,
# and how far any repair must lead the other words that differ from it in whether they offend.
_TO_OFFEND, _TO_EXCUSE = 2.0, 0.5
# A slip that others have made too is this many powers of ten rarer than its word.
_SLIP_RARITY = 1.9
# A repair's novelty counts only if it gains this much.
_TO_BE_NOVEL = 0.5
# The gain at which a token that is written like a name is repaired after all, in a text that was tampered with.
_TO_BE_NO_NAME = 1.0
# The options that are kept for context to choose among.
_MOST_OPTIONS, _FARTHEST_BEHIND = 8, 3.5
_SLIPS = ("spelling", "scrambled")


class _Option(NamedTuple):
    gain: float
    """How much likelier this repair is than the token as written, before context."""
    words: str
    step: str
    disguise_odds: float
    novelty: float
    may_offend: bool
    sensitivity: float


_Options = tuple[_Option, ...]


class WordCorrector:
    """A noisy-channel corrector. A word of the dictionary, the user's vocabulary or the allow-list never changes.

    An eager one corrects every typo that it is sure of. Otherwise honest slips stay.
    """

    def __init__(self, steps: Sequence[str], lexicon: Lexicon, *, eager: bool) -> None:
        self._eager = eager
        self._steps = steps
        self._lexicon = lexicon
        self._split = SplitWords(lexicon) if "split" in steps else None
        self._known: BatchCache[str, _Options] = BatchCache()

    def __call__(self, scan: Scan) -> list[Correction]:
        options = self.options(scan.unknown) if scan.unknown else {}
        repairable = {token: options[token] for token in scan.unknown if options[token]}
        pieces = self._split.candidates(scan) if self._split and scan.cuts else []
        if not repairable and not pieces:
            return []
        repairs = self._split.repairs(scan, pieces) if self._split and pieces else []
        taken = {index for repair in repairs for index in repair.tokens}
        for index in compress(count(), map(repairable.__contains__, scan.folded)):
            if index not in taken and (repair := self._repair(scan, index, repairable[scan.folded[index]])):
                repairs.append(repair)
        if not repairs:
            return []
        # Other languages are ruled out last, since that is the slowest test.
        repairs = self._chosen(scan, repairs)
        native = [repair for repair in repairs if not self._is_foreign(scan, repair, repairable)]
        repairs = self._chosen(scan, native) if len(native) < len(repairs) else repairs
        if "signs" in self._steps:
            repairs += repair_throughout(scan, repairs)
        return sorted(repair.correction for repair in repairs)

    def _chosen(self, scan: Scan, repairs: list[Proposal]) -> list[Proposal]:
        if self._eager and not any(repair.looks_like_name for repair in repairs):
            return repairs
        suspect = suspect_repairs(scan, repairs)
        if self._eager:
            return list({*suspect, *(repair for repair in repairs if not repair.looks_like_name)})
        return suspect

    def options(self, tokens: list[str]) -> dict[str, _Options]:
        """What each of some unknown tokens may stand for, out of context. The dictionary has others too."""
        return self._known.covering(tokens, self._find_options)

    def _find_options(self, tokens: list[str]) -> list[_Options]:
        lexicon = self._lexicon
        stems = [unicodedata.normalize("NFC", token[slice(*lexicon.core(token))]) for token in tokens]
        unknown = {
            stem: None for stem in stems if stem not in lexicon.words and len(stem) <= 4 * LONGEST_MISSPELT
        }
        honest = {stem: zipf for stem in unknown if (zipf := lexicon.honest_zipf(stem)) <= 9}
        near = lexicon.index.near(list(honest)) if honest else []
        found = {
            stem: self._options_of(stem, honest[stem], own) for stem, own in zip(honest, near, strict=True)
        }
        return [found.get(stem, ()) for stem in stems]

    def _options_of(self, stem: str, honest: float, near: list[str]) -> _Options:
        lexicon, offends = self._lexicon, self._lexicon.language.may_offend
        found = [
            (candidate.score - honest, step, candidate)
            for step in self._steps
            if step != "split"
            for candidate in (
                read_misspelt(stem, lexicon, near) if step == "spelling" else _READERS[step](stem, lexicon)
            )
        ]
        if not found or (lead := max(found)[0]) <= -_MOST_FROM_CONTEXT:
            return ()
        least = max(lead - _FARTHEST_BEHIND, -_MOST_FROM_CONTEXT - _TO_OFFEND)
        options = [
            _Option(
                gain,
                words,
                step,
                odds,
                novelty,
                any(map(offends, words.split())),
                _sensitivity(words, lexicon),
            )
            for gain, step, (words, _, odds, novelty) in sorted(found, reverse=True)[:_MOST_OPTIONS]
            if gain > least
        ]
        if is_spelt(stem) and lexicon.language.is_offensive(stem):
            options = [option for option in options if option.may_offend]
        return tuple(options)

    def _repair(self, scan: Scan, index: int, options: _Options) -> Proposal | None:
        token, lexicon = scan.folded[index], self._lexicon
        if all(_gain(token, option, math.inf, lexicon) <= 0 for option in options):
            return None
        before, after = scan.before(index), scan.after(index)
        fits = {option: lexicon.context_score(before, option.words, after) for option in options}
        # Of two repairs that fit, the more sensitive word is the likelier to have been disguised.
        odds = {option: option.gain + fit + min(option.sensitivity, 0.7) for option, fit in fits.items()}
        ranked = sorted(odds, key=odds.__getitem__, reverse=True)
        doubts: dict[str, float] = {}
        for option in ranked:
            if option.step not in doubts:
                doubts[option.step] = doubt(scan, index, option.step, option.words)
        best = max(ranked, key=lambda option: odds[option] - min(doubts[option.step], 9.0))
        gain = _gain(token, best, fits[best], lexicon)
        looks_like_name = gain <= doubts[best.step]
        if gain <= 0 or (looks_like_name and (best.step not in _SLIPS or gain < _TO_BE_NO_NAME)):
            return None
        if best.step not in ("signs", "stretched") and _changes_offence(token, best, odds, lexicon):
            return None
        if (
            scan.is_protected(index)
            or scan.is_in_code(index)
            or (token[0] == "@" and not (best.step == "signs" and best.words[0] == "a"))
        ):
            return None
        match = scan.matches[index]
        start, end = (match.start() + edge for edge in lexicon.core(match[0]))
        written = scan.text[start:end]
        if written[0] == "$" and is_spelt(written[1:]) and not best.sensitivity:
            return None  # a variable, unless the words around it have signs for letters too
        correction = fix((start, end), _in_case_of(written, best.words), best.step)
        novelty = best.novelty if gain > _TO_BE_NOVEL and not written.isupper() else 0.0
        has_odd_capitals = not (written[1:].islower() or written.isupper())
        suspect = suspicion(lexicon.fold(written), best.words, best.disguise_odds + has_odd_capitals, lexicon)
        return Proposal(correction, range(index, index + 1), suspect, looks_like_name, novelty)

    def _is_foreign(self, scan: Scan, repair: Proposal, repairable: dict[str, _Options]) -> bool:
        index, lexicon = repair.tokens.start, self._lexicon
        token = scan.folded[index]
        if len(repair.tokens) > 1:  # judged as the word that the pieces make
            return False
        is_whole = is_spelt(token)
        if is_whole and (lexicon.is_attested(token) or not token.isascii()):
            abroad = foreign_zipf(token, lexicon)
            as_slip = lexicon.honest_zipf(token) + max(repairable[token][0].gain, 0.0)
            if abroad and (token.strip(lexicon.language.alphabet) or abroad - _BORROWING > as_slip):
                return True
        if scan.is_foreign(index):
            return True
        # In a language that has no frequency list, many of the neighbours are unknown and have no repair.
        nearby = range(max(index - 5, 0), min(index + 6, len(scan.folded)))
        lower_case = {scan.folded[i] for i in nearby if scan.matches[i][0].islower()}
        unknown = [word for word in lower_case if word.isalpha() and word not in lexicon.words]
        hopeless = sum(word not in repairable for word in unknown)
        return is_whole and len(unknown) > 2 and hopeless >= max(2, len(unknown) / 3)


def _gain(token: str, option: _Option, context_score: float, lexicon: Lexicon) -> float:
    """How much likelier an option is than the token as written, in its context."""
    is_slip = option.step == "spelling"
    # A name or a term that others write too can fit its place as well as the word that it resembles.
    may_be_term = is_slip and len(token) > 4 and lexicon.is_attested(token)
    most = _MOST_FROM_CONTEXT / (2 if may_be_term else 1)
    is_hidden = (
        is_slip
        and option.sensitivity > 0.5
        and len(token) > 2 + lexicon.language.is_offensive(option.words)
        and _has_letters_of(token, option.words)
    )
    return option.gain + min(max(context_score, -_MOST_FROM_CONTEXT / 2), most) + _FOR_SENSITIVE * is_hidden


def _sensitivity(words: str, lexicon: Lexicon) -> float:
    return max(map(lexicon.sensitivity, words.split()))


def _has_letters_of(token: str, word: str) -> bool:
    """Whether a slip only dropped, doubled or swapped letters."""
    if len(token) == len(word):
        return sorted(token) == sorted(word)
    return len(token) < len(word) or squeeze(token) == squeeze(word)


def _may_become_insult(token: str, word: str, lexicon: Lexicon) -> bool:
    """Names and terms, such as "jigga" and "esx", lie one slip from an insult too."""
    if any(token.count(pair) > word.count(pair) for pair in ("oo", "ee")):
        return False  # another sound, and so another word
    if not lexicon.is_attested(token) or lexicon.language.is_offensive(token):
        return token[0] == word[0] or sorted(token) == sorted(word)
    if squeeze(token) == squeeze(word) and (
        token.startswith(word) or (word.startswith(token) and not lexicon.language.is_offensive(word))
    ):
        return True  # only the last letter is doubled or single
    is_far_rarer = lexicon.zipf(word) - lexicon.zipf(token) > _SLIP_RARITY
    return token[0] == word[0] and len(token) > 3 and is_far_rarer and _has_letters_of(token, word)


def _changes_offence(token: str, best: _Option, odds: dict[_Option, float], lexicon: Lexicon) -> bool:
    """Whether a repair might turn a harmless word into an insult, or an insult into a harmless word."""
    leads = {rival: odds[best] - own for rival, own in odds.items() if rival.may_offend != best.may_offend}
    if best.may_offend:
        has_its_letters = _has_letters_of(token, best.words)
        if best.step == "spelling" and not _may_become_insult(token, best.words, lexicon):
            return True
        accidents = {
            rival
            for rival in leads
            if rival.disguise_odds <= ACCIDENTAL
            and (_has_letters_of(token, rival.words) or not has_its_letters)
        }
        return any(lead < (_TO_OFFEND if rival in accidents else _TO_EXCUSE) for rival, lead in leads.items())
    # A coinage such as "dicktator" opens or ends with an insult.
    edges = {edge for size in range(4, len(token) - 2) for edge in (token[:size], token[-size:])}
    lost = (edge for edge in edges if edge not in best.words.replace(" ", "") and lexicon.is_attested(edge))
    return any(lead < _TO_EXCUSE for lead in leads.values()) or any(map(lexicon.language.is_offensive, lost))


def _in_case_of(written: str, words: str) -> str:
    if words.startswith("l") and written.startswith("I") and not written.isupper():
        return words
    if (
        " " in words
        and (respaced := Segmentation(0.0, tuple(words.split())).applied_to(written)).lower() == words
    ):
        return respaced
    cased = match_case(words, written)
    return cased.replace("'", "’") if "’" in written else cased
