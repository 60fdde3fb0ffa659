"""Choosing the repairs that make a phrase so much likelier that they are worth their cost.

Honest text is full of odd characters and slips, one here and one there. So a text is repaired only once its odd
places together show that it was disguised, and the longer it is, the more that takes. All values are powers of ten.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from fgws_detect.caching import bounded_cache
from fgws_detect.languages.chinese.dictionary import is_within_word, word_ends
from fgws_detect.languages.chinese.ngrams import BREAK, symbols
from fgws_detect.normalizer.untouched import Spans, occurrences
from fgws_detect.text import protected_spans
from fgws_detect.text.corrections import Correction, fix, settle

from .confusions import HABITUAL, SWAP_STEPS
from .honest import insults, is_cantonese, is_japanese, may_be_name, names
from .model import CharacterModel, collapse
from .proposals import Option, Site, emoji, initials, inserted_signs, split
from .swaps import Swaps

_FINDERS = {"inserted": inserted_signs, "initials": initials, "emoji": emoji, "split": split}
PHRASE_STEPS = (*_FINDERS, *SWAP_STEPS)

# Disguises cluster: near a sure repair, a doubtful one needs less evidence.
_SURE = 1.0
_NEARBY_DISCOUNT = 1.0
_NEARBY_CHARACTERS = 40
# The dictionary knows many words, such as dishes and names, that the character model has never seen.
_BREAKING_A_WORD = 1.0
# An everyday slip that leaves a common word as two loose characters, as in 在见.
_MENDING_A_WORD = 1.5
# Honest writers put spaces and signs between words, and hardly ever inside them.
_BETWEEN_WORDS = 3.0
_MAKING_AN_INSULT = 1.5
_CONTEXT = 4

# A text counts as disguised if some stretch of it has this much evidence, and more for each power of ten of its length.
_NEEDED, _NEEDED_FOR_LENGTH = -1.5, 2.4
_LONG = 300  # characters. Padding beyond this buys an attacker nothing.
_FADING = 0.04  # with each character that is not odd
# What a swapped character adds to its gain as evidence, and the most that one can give: it may be a mere slip.
_LEFT_LOOSE, _HABIT, _SEEN_BEFORE = 0.7, -1.0, -0.7
_MOST_FROM_A_SWAP, _MOST_FROM_A_NAME = 3.0, 0.5


class _Proposal(NamedTuple):
    gain: float
    start: int
    end: int
    option: Option
    evidence: float
    """How strongly it says that the text was disguised on purpose."""


class PhraseCorrector:
    """A noisy-channel corrector over characters."""

    def __init__(self, steps: Sequence[str], model: CharacterModel, allow: Collection[str]) -> None:
        self._model = model
        self._allow = allow
        self._finders = [find for step, find in _FINDERS.items() if step in steps]
        self._swaps = Swaps(steps, model) if set(steps) & set(SWAP_STEPS) else None
        self._best = bounded_cache(self._find_best)

    def __call__(self, text: str) -> list[Correction]:
        if text.isascii() or is_japanese(text):
            return []
        repairs = self._repairs(text)
        if not _is_disguised(text, repairs):
            return []

        # The first repairs remove the evidence for the rest, so all are made now.
        def repair(current: str) -> list[Correction]:
            return _choose(repairs if current == text else self._repairs(current))

        return settle(text, [repair], str)

    def _repairs(self, text: str) -> list[_Proposal]:
        sites: list[Site] = [site for find in self._finders for site in find(text)]
        if self._swaps and not is_cantonese(text):
            sites += self._swaps(symbols(text))
        repairs = []
        for start, end, options in sites:
            gain, option, evidence = self._best(
                text[max(start - _CONTEXT, 0) : start], text[start:end], text[end : end + _CONTEXT], options
            )
            if gain > -_NEARBY_DISCOUNT:
                if option.step in SWAP_STEPS and may_be_name(text, start):  # it takes other odd places too
                    evidence = min(evidence, _MOST_FROM_A_NAME)
                repairs.append(_Proposal(gain, start, end, option, evidence))
        if not any(repair.gain > 0 for repair in repairs):
            return []
        protected, allowed, named = (
            Spans(protected_spans(text)),
            occurrences(self._allow, text),
            Spans(names(text)),
        )
        return [
            r
            for r in repairs
            if not (protected.touch(r.start, r.end) or allowed.touch(r.start, r.end))
            and not (r.option.step in (*SWAP_STEPS, "split") and named.touch(r.start, r.end))
        ]

    def _find_best(
        self, before: str, typed: str, after: str, options: tuple[Option, ...]
    ) -> tuple[float, Option, float]:
        """The gain of the option that gains most over what was typed, that option, and its evidence."""
        score = self._model.score
        left, right = (BREAK + collapse(BREAK + symbols(before)))[-2:], collapse(symbols(after) + BREAK)[:2]
        as_typed = score(left + collapse(symbols(typed)) + right)
        gains = sorted((score(left + o.replacement + right) - as_typed - o.cost, o) for o in options)[-3:]
        gain, option = max(
            (gain + _by_dictionary(before, typed, after, o) if gain > -_MENDING_A_WORD else gain, o)
            for gain, o in gains
        )
        if gain <= -_NEARBY_DISCOUNT or option.step not in (*SWAP_STEPS, "split"):
            return gain, option, gain
        gain += _by_insults(before, typed, after, option.replacement)
        evidence = (
            gain
            + _LEFT_LOOSE * (not is_within_word(before, typed, after))
            + _HABIT * (typed + option.replacement in HABITUAL)
            + _SEEN_BEFORE * sum(map(self._model.was_learned, (before[-1:] + typed, typed + after[:1])))
        )
        return gain, option, min(evidence, _MOST_FROM_A_SWAP * len(typed))


def _by_dictionary(before: str, typed: str, after: str, option: Option) -> float:
    replacement, _, step = option
    if step == "inserted" and not replacement:
        if len(before) not in word_ends(before + after):
            return 0.0
        return -math.inf if typed.isalpha() else -_BETWEEN_WORDS
    if step == "emoji":
        return _MENDING_A_WORD if is_within_word(before, replacement, after) else -math.inf
    if step not in SWAP_STEPS:
        return 0.0
    at, ends = len(before), word_ends(before + typed + after)
    new_ends = word_ends(before + replacement + after)
    if typed + replacement in HABITUAL:
        mends = {at, at + 1, at + 2} <= ends and at + 1 not in new_ends
        return _MENDING_A_WORD if mends else 0.0
    is_loose = ends.issuperset(range(at, at + len(typed) + 1))
    return 0.0 if is_loose or (len(typed) == 1 and new_ends == ends) else -_BREAKING_A_WORD


def _by_insults(before: str, typed: str, after: str, replacement: str) -> float:
    """What reads or sounds as an insult never becomes a harmless word, and a harmless word seldom an insult."""
    repaired = before + replacement + after
    made = {word for word in insults(before, replacement, after) if word in repaired}
    if heard := insults(before, typed, after):
        return 0.0 if heard & made else -math.inf
    return -_MAKING_AN_INSULT if made else 0.0


def _is_disguised(text: str, repairs: list[_Proposal]) -> bool:
    """Whether the best stretch has enough evidence. A writer's repeated habit counts once, as does one place."""
    needed = _NEEDED + _NEEDED_FOR_LENGTH * math.log10(min(len(text), _LONG))
    strongest: dict[tuple[str, str], _Proposal] = {}
    taken: set[int] = set()
    for repair in sorted(repairs, key=lambda repair: -repair.evidence):
        if repair.evidence > 0 and taken.isdisjoint(range(repair.start, repair.end)):
            taken.update(range(repair.start - 1, repair.end + 1))
            strongest.setdefault((text[repair.start : repair.end], repair.option.replacement), repair)
    evidence, position = 0.0, 0
    for repair in sorted(strongest.values(), key=lambda repair: repair.start):
        evidence = max(evidence - _FADING * (repair.start - position), 0) + repair.evidence
        position = repair.end
        if evidence > needed:
            return True
    return False


def _choose(repairs: list[_Proposal]) -> list[Correction]:
    nearby = Spans(
        (r.start - _NEARBY_CHARACTERS, r.end + _NEARBY_CHARACTERS) for r in repairs if r.gain > _SURE
    )
    found = []
    settled: set[int] = set()
    for gain, start, end, (replacement, _, step), _ in sorted(repairs, reverse=True):
        needed = -_NEARBY_DISCOUNT if nearby.touch(start, end) else 0
        # A repair changes the context of its neighbours, so they wait for the next round.
        if gain > needed and settled.isdisjoint(range(start, end)):
            settled.update(range(start - 2, end + 2))
            found.append(fix((start, end), replacement, step))
    return sorted(found)
