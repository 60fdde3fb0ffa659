"""One text under attack, as a search sees it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import NamedTuple

from fgws_detect.languages import Language
from fgws_detect.models.base import Floats
from fgws_detect.text import Edit, Edits, Text, Word, fields, protected_spans

from .goal import Goal
from .requests import Scores, Steps
from .size import changed_words


class Trial(NamedTuple):
    """A variant, and what the model made of it."""

    edits: Edits
    score: float
    success: bool
    log_probs: Floats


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
        return [word for word in self.all_words if self.allows(Edit(*word))]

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
    def _barred(self) -> list[Edit]:
        sides = enumerate(fields(self.text))
        return self.off_limits + [Edit(*span, "", i) for i, side in sides for span in protected_spans(side)]

    def allows(self, edit: Edit) -> bool:
        """Whether an edit stays clear of markup, addresses and whatever else is off limits."""
        return not any(
            s.field == edit.field and s.start < edit.end and edit.start < s.end for s in self._barred
        )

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
