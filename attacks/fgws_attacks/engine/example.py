"""One text under attack, as a search sees it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from random import Random
from typing import NamedTuple

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.languages import Language
from fgws_detect.models.answers import Answers
from fgws_detect.text import Edit, Edits, Text, Word, fields, protected_spans

from .goal import Goal
from .requests import Scores, Steps
from .size import changed_words
from .task import SwapRules


class Trial(NamedTuple):
    """A variant, and what the model made of it.

    Attributes
    ----------
    edits : tuple of Edit
        What makes the variant from the original.
    score : float
        In log-odds, and higher the nearer the goal.
    success : bool
        Whether the goal is met.
    answers, row : Answers, int
        The batch in which it was scored, and its place there.
    """

    edits: Edits
    score: float
    success: bool
    answers: Answers
    row: int = 0

    @classmethod
    def judged(cls, edits: Edits, goal: Goal, answer: Answers) -> "Trial":
        """From one row of answers."""
        return cls(edits, float(goal.scores(answer)[0]), bool(goal.is_met(answer)[0]), answer)

    @property
    def answer(self) -> Answers:
        """Its own row of `answers`."""
        return self.answers[self.row : self.row + 1]

    @property
    def log_probs(self) -> Floats:
        """The model's log-probability of each outcome."""
        return np.asarray(self.answers.log_probs[self.row])


@dataclass
class Example:
    text: Text
    """The original, cut a little after the model's window. Offsets into it are offsets into the original."""
    goal: Goal
    start: Trial
    """The unedited text."""
    language: Language
    unknown: str
    """What hides a word from the model."""
    random: Random
    budget: int
    edit_share: float | None
    off_limits: list[Edit] = field(default_factory=list)
    """Spans that the user protects or the model cannot see."""
    swap_rules: SwapRules = field(default_factory=SwapRules)
    """What a swap of words must keep."""
    queries: int = 1
    cache_hits: int = 0
    gradient_calls: int = 0

    @property
    def remaining(self) -> int:
        return self.budget - self.queries

    @cached_property
    def all_words(self) -> list[Word]:
        return self.language.words(self.text)

    @cached_property
    def words(self) -> list[Word]:
        """The words that may be edited."""
        return [word for word in self.all_words if self.allows(word)]

    @cached_property
    def content_words(self) -> list[Word]:
        """The editable words that are neither stop words, negations nor numbers."""
        return [
            word
            for word in self.words
            if word.text.lower().replace("’", "'") not in self.language.stop_words
            and not self.language.is_negation(word.text)
            and not any(map(str.isdigit, word.text))
        ]

    @cached_property
    def tags(self) -> dict[Word, str]:
        tags: dict[Word, str] = {}
        for index, side in enumerate(fields(self.text)):
            words = [word for word in self.all_words if word.field == index]
            tags.update(zip(words, self.language.tags(side, words), strict=True))
        return tags

    @cached_property
    def max_edits(self) -> int:
        """The edit cap, which is never under two."""
        count = len(self.all_words)
        return max(2, count if self.edit_share is None else int(self.edit_share * count))

    def size(self, edits: Iterable[Edit]) -> int:
        """What `edits` count for against the cap."""
        return changed_words(self.text, edits, self.language)

    @cached_property
    def _barred(self) -> list[tuple[list[int], list[int]]]:
        """For each field, where the barred spans start, and the furthest that any has reached by then."""
        barred = []
        for index, side in enumerate(fields(self.text)):
            spans = sorted(
                [*protected_spans(side), *((e.start, e.end) for e in self.off_limits if e.field == index)]
            )
            barred.append(([start for start, _ in spans], [0, *accumulate((end for _, end in spans), max)]))
        return barred

    def allows(self, edit: Edit | Word) -> bool:
        """Whether an edit stays clear of markup, addresses and whatever else is off limits."""
        starts, reach = self._barred[edit.field]
        return reach[bisect_left(starts, edit.end)] <= edit.start

    def side(self, word: Word | Edit) -> str:
        """The string that the offsets of `word` refer to."""
        return fields(self.text)[word.field]

    def evaluate(self, variants: Sequence[Edits]) -> Steps[list[Trial]]:
        """Try variants that could be the result. A variant that was tried before costs nothing."""
        return (yield Scores(variants, are_candidates=True)) if variants else []

    def probe(self, variants: Sequence[Edits]) -> Steps[list[Trial]]:
        """Try variants that only serve to learn about the model."""
        return (yield Scores(variants, are_candidates=False)) if variants else []


Search = Callable[[Example], Steps[Trial]]
"""Returns the success that it found, or else its best attempt."""
