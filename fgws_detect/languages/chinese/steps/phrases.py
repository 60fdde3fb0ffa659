"""Choosing the repairs that make a phrase so much likelier that they are worth their cost."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from fgws_detect.errors import require
from fgws_detect.languages.chinese.ngrams import BREAK, symbols
from fgws_detect.languages.steps.spans import Spans, occurrences
from fgws_detect.text import encodable, protected_spans
from fgws_detect.text.corrections import Correction, fix

from .confusions import HABITUAL, SWAP_STEPS
from .forms import is_japanese
from .model import CharacterModel, collapse
from .proposals import Option, Site, initials, inserted_signs
from .swaps import Swaps

_FINDERS = {"inserted": inserted_signs, "initials": initials}
PHRASE_STEPS = (*_FINDERS, *SWAP_STEPS)

# All in powers of ten. Disguises come in company: near a sure repair, a doubtful one needs less evidence.
_SURE = 1.0
_COMPANY_DISCOUNT = 1.0
_COMPANY_CHARACTERS = 40
# The dictionary knows many words, such as dishes and names, that the character model has never seen.
_BREAKING_A_WORD = 1.0
# An everyday slip that leaves a common word as two loose characters, as in 在见.
_MENDING_A_WORD = 1.5
# Honest writers put spaces and signs between words, and hardly ever inside them.
_BETWEEN_WORDS = 3.0
_CONTEXT = 4


class _Repair(NamedTuple):
    gain: float
    start: int
    end: int
    option: Option


class PhraseRepair:
    """A noisy-channel corrector over characters."""

    def __init__(self, steps: Sequence[str], model: CharacterModel, allow: Collection[str]) -> None:
        self._model = model
        self._allow = allow
        self._cut = require("rjieba", "zh").cut
        self._finders = [find for step, find in _FINDERS.items() if step in steps]
        self._swaps = Swaps(steps, model) if set(steps) & set(SWAP_STEPS) else None
        self._best = lru_cache(maxsize=20_000)(self._find_best)

    def __call__(self, text: str) -> list[Correction]:
        if text.isascii() or is_japanese(text):
            return []
        sites: list[Site] = [site for find in self._finders for site in find(text)]
        if self._swaps:
            sites += self._swaps(symbols(text))
        repairs = []
        for start, end, options in sites:
            gain, option = self._best(
                text[max(start - _CONTEXT, 0) : start], text[start:end], text[end : end + _CONTEXT], options
            )
            if gain > -_COMPANY_DISCOUNT:
                repairs.append(_Repair(gain, start, end, option))
        return self._choose(text, repairs) if any(repair.gain > 0 for repair in repairs) else []

    def _find_best(
        self, before: str, typed: str, after: str, options: tuple[Option, ...]
    ) -> tuple[float, Option]:
        """The option that gains most over what was typed, and its gain."""
        score = self._model.score
        left, right = (BREAK + collapse(BREAK + symbols(before)))[-2:], collapse(symbols(after) + BREAK)[:2]
        as_typed = score(left + collapse(symbols(typed)) + right)
        gains = sorted((score(left + o.replacement + right) - as_typed - o.cost, o) for o in options)[-3:]
        return max(
            (gain + self._by_dictionary(before, typed, after, o) if gain > -_MENDING_A_WORD else gain, o)
            for gain, o in gains
        )

    def _by_dictionary(self, before: str, typed: str, after: str, option: Option) -> float:
        replacement, _, step = option
        if step == "inserted" and not replacement:
            return -_BETWEEN_WORDS if len(before) in self._word_ends(before + after) else 0.0
        if step not in SWAP_STEPS:
            return 0.0
        at, ends = len(before), self._word_ends(before + typed + after)
        new_ends = self._word_ends(before + replacement + after)
        if typed + replacement in HABITUAL:
            mends = {at, at + 1, at + 2} <= ends and at + 1 not in new_ends
            return _MENDING_A_WORD if mends else 0.0
        is_loose = ends.issuperset(range(at, at + len(typed) + 1))
        return 0.0 if is_loose or (len(typed) == 1 and new_ends == ends) else -_BREAKING_A_WORD

    def _word_ends(self, text: str) -> set[int]:
        return set(accumulate(map(len, self._cut(encodable(text), hmm=False)), initial=0))

    def _choose(self, text: str, repairs: list[_Repair]) -> list[Correction]:
        protected, allowed = Spans(protected_spans(text)), occurrences(self._allow, text)
        repairs = [
            r for r in repairs if not (protected.touch(r.start, r.end) or allowed.touch(r.start, r.end))
        ]
        company = Spans(
            (r.start - _COMPANY_CHARACTERS, r.end + _COMPANY_CHARACTERS) for r in repairs if r.gain > _SURE
        )
        found = []
        settled: set[int] = set()
        for gain, start, end, (replacement, _, step) in sorted(repairs, reverse=True):
            needed = -_COMPANY_DISCOUNT if company.touch(start, end) else 0
            # A repair changes the context of its neighbours, so they wait for the next round.
            if gain > needed and settled.isdisjoint(range(start, end)):
                settled.update(range(start - 2, end + 2))
                found.append(fix((start, end), replacement, step))
        return sorted(found)
