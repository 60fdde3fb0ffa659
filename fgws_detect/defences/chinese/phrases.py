"""Choosing the repairs that make a phrase so much likelier that they are worth their cost."""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from fgws_detect.errors import require
from fgws_detect.lexicons.chinese_ngrams import BREAK, symbols
from fgws_detect.text import encodable, protected_spans

from ..corrections import Correction, fix
from ..spans import Spans, occurrences
from .confusions import HABITUAL, SWAP_STEPS
from .forms import is_japanese
from .model import CharacterModel, collapse
from .proposals import Proposal, initials, inserted_signs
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
_CONTEXT = 12

_Weighed = tuple[float, Proposal]


class PhraseRepair:
    """A noisy-channel corrector over characters."""

    def __init__(self, steps: Sequence[str], model: CharacterModel, allow: Collection[str]) -> None:
        self._model = model
        self._allow = allow
        self._cut = require("rjieba", "zh").cut
        self._finders = [find for step, find in _FINDERS.items() if step in steps]
        self._swaps = Swaps(steps, model) if set(steps) & set(SWAP_STEPS) else None

    def __call__(self, text: str) -> list[Correction]:
        if text.isascii() or is_japanese(text):
            return []
        marks = symbols(text)
        proposals = [proposal for find in self._finders for proposal in find(text)]
        if self._swaps:
            proposals += self._swaps(marks)
        gains = [
            (gain + self._by_dictionary(text, proposal), proposal)
            for gain, proposal in self._weigh(marks, proposals)
            if gain > -_MENDING_A_WORD
        ]
        return self._choose(text, gains) if any(gain > 0 for gain, _ in gains) else []

    def _weigh(self, marks: str, proposals: list[Proposal]) -> Iterator[_Weighed]:
        score, padded = self._model.score, BREAK * _CONTEXT + marks + BREAK
        span, before, after, as_written = (0, 0), "", "", 0.0
        for proposal in proposals:
            if proposal[:2] != span:
                span = proposal[:2]
                start, end = span[0] + _CONTEXT, span[1] + _CONTEXT
                before = (BREAK + collapse(padded[start - _CONTEXT : start]))[-2:]
                after = collapse(padded[end : end + _CONTEXT])[:2]
                as_written = score(before + collapse(padded[start:end]) + after)
            yield score(before + proposal.replacement + after) - as_written - proposal.cost, proposal

    def _by_dictionary(self, text: str, proposal: Proposal) -> float:
        start, end, replacement, _, step = proposal
        before, typed, after = text[max(start - 4, 0) : start], text[start:end], text[end : end + 4]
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

    def _choose(self, text: str, gains: list[_Weighed]) -> list[Correction]:
        protected, allowed = Spans(protected_spans(text)), occurrences(self._allow, text)
        gains = [(gain, p) for gain, p in gains if not (protected.touch(*p[:2]) or allowed.touch(*p[:2]))]
        sure = [proposal for gain, proposal in gains if gain > _SURE]
        company = Spans((p.start - _COMPANY_CHARACTERS, p.end + _COMPANY_CHARACTERS) for p in sure)
        found = []
        settled: set[int] = set()
        for gain, (start, end, replacement, _, step) in sorted(gains, reverse=True):
            needed = -_COMPANY_DISCOUNT if company.touch(start, end) else 0
            # A repair changes the context of its neighbours, so they wait for the next round.
            if gain > needed and settled.isdisjoint(range(start, end)):
                settled.update(range(start - 2, end + 2))
                found.append(fix((start, end), replacement, step))
        return sorted(found)
