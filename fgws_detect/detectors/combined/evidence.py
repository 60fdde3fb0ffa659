"""Everything that is known of a batch of texts after one query each. Checks and signals read it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, count
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fgws_detect.arrays import Floats, Indices
from fgws_detect.lexicons.hashing import Hashes
from fgws_detect.memory.ragged import ranges
from fgws_detect.models import Answers, Model
from fgws_detect.text import Edits, Text, Word, apply_edits
from fgws_detect.text.batch import Batch, words_at

from .domain import Domain
from .language_model import Surprises
from .pages import Pages

_BY_MISFIT = 0.15  # the weight of a language model's surprise in a word's log-odds

Result = TypeVar("Result")


class Queries:
    """Asks the model about edited texts. It keeps the answers, so that checks and repairs pay once for each variant."""

    def __init__(self, model: Model, texts: list[Text], answers: Answers) -> None:
        """`answers` are the model's to `texts`."""
        self._model, self._texts, self._answers = model, texts, answers
        self._places: dict[tuple[int, Edits], int] = {}

    def ask(self, variants: Iterable[tuple[int, Edits]]) -> Answers:
        """The answer to each row with its edits made. A row with no edit costs no query."""
        variants = [(row, tuple(edits)) for row, edits in variants]
        if new := [one for one in dict.fromkeys(variants) if one[1] and one not in self._places]:
            answers = self._model.ask([apply_edits(self._texts[row], edits) for row, edits in new])
            self._places.update(zip(new, count(len(self._answers))))
            self._answers = Answers.join([self._answers, answers])
        return self._answers[np.array([self._places[one] if one[1] else one[0] for one in variants], np.intp)]


@dataclass(frozen=True, eq=False)
class Evidence:
    """Arrays "for each word" cover the content words of one text after another.

    Content words are those that an attack may have changed: no stop words, allowed terms or words beyond the
    model's window, unless the normaliser would change them. Of a very long text they are the 2,000 rarest.
    """

    texts: list[Text]
    """The rows. One that has markup is given as its words alone, the visible ones first."""
    pages: Pages
    """The rows as they came."""
    model: Model
    domain: Domain
    answers: Answers
    """The model's answers to `texts`."""
    predicted: Indices
    """For each text, the outcome that an attack on it would have aimed for: its class."""
    overlong: list[int]
    """The rows that go beyond the model's window."""
    batch: Batch
    """All the tokens of the texts as `Domain.flattened` gives them. Offsets are those of `texts`."""
    entries: np.ndarray
    """The vocabulary's entry for each token. One in code has no length, and is no content word."""
    code: dict[int, list[Word]]
    """The stretches of code, for the rows that have any."""
    visible: Batch
    """The tokens inside the model's window."""
    visible_entries: np.ndarray
    corrections: list[Edits]
    """For each text, the normaliser's edits, widened to whole words."""
    content: Indices
    """For each word, its place in `visible`."""
    word_features: dict[str, Floats]
    guesses: Hashes
    """For each word, its likeliest original, or 0."""
    word_log_odds: Floats
    """For each word, that an attack put it there."""
    queries: Queries
    _shared: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def is_guarded(self) -> NDArray[np.bool_]:
        """Whether each text is of a guarded class. With no guard, all are."""
        return self.domain.guarded[self.predicted] | (not self.domain.guarded.any())

    @cached_property
    def guarded_corrections(self) -> dict[int, Edits]:
        """By row, for the guarded texts that have any."""
        rows = compress(count(), self.corrections)
        return {row: self.corrections[row] for row in rows if self.is_guarded[row]}

    @cached_property
    def owners(self) -> Indices:
        """For each word, its text."""
        return self.visible.owners[self.content]

    @cached_property
    def spans(self) -> Indices:
        """For each word, a row of its start, its end and its field."""
        return self.visible.spans[self.content]

    @cached_property
    def sizes(self) -> Indices:
        """For each text, the number of its content words."""
        return np.bincount(self.owners, minlength=len(self.texts))

    @cached_property
    def starts(self) -> Indices:
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def word_chances(self) -> Floats:
        return np.asarray(expit(self.word_log_odds))

    @cached_property
    def expected_changes(self) -> Floats:
        """For each text, how many of its words were probably changed."""
        return self.total(self.word_chances)

    @cached_property
    def surprises(self) -> Surprises | None:
        """For each token of `visible`, if the detector has a language model."""
        if (model := self.domain.language_model) is None:
            return None
        rates, has_spaces = self.visible_entries["rated"]["general_rate"], self.domain.language.has_spaces
        unguarded = np.flatnonzero(~self.is_guarded).tolist()
        return Surprises(model, self.visible, rates, has_spaces=has_spaces, skipped=unguarded)

    def suspicions(self, words: Indices | slice) -> Floats:
        """The `word_log_odds` of some words, with what a language model adds."""
        if self.surprises is None:
            return self.word_log_odds[words]
        rows, tokens = self.owners[words], self.content[words]
        self.surprises.read(rows.tolist())
        # A word that does not fit also makes the next one a surprise.
        excess = self.surprises.excess
        has_next = tokens + 1 < (self.visible.starts + self.visible.sizes)[rows]
        misfit = self.surprises.rivals[tokens] + (excess[tokens] + has_next * excess[tokens + has_next])
        return np.asarray(self.word_log_odds[words] + _BY_MISFIT * misfit)

    def shared(self, compute: Callable[..., Result], *arguments: Any) -> Result:
        """`compute(self, *arguments)`, which runs once however many checks need it."""
        if (key := (compute, arguments)) not in self._shared:
            self._shared[key] = compute(self, *arguments)
        return cast("Result", self._shared[key])

    def words(self, row: int) -> list[Word]:
        """The content words of a text as they were written, with their spans."""
        return words_at(self.texts[row], self.spans[self.of(row)])

    def of(self, row: int) -> slice:
        """Where a text's words are, in an array for each word."""
        return slice(start := self.starts.item(row), start + self.sizes.item(row))

    def of_rows(self, rows: Indices) -> Indices:
        """The same for several texts."""
        return ranges(self.starts[rows], self.sizes[rows])

    def total(self, values: NDArray[np.generic]) -> Floats:
        """The sum over each text of a value for each word."""
        return np.bincount(self.owners, values, len(self.texts)).astype(float, copy=False)

    def scaled_total(self, values: Floats) -> Floats:
        """The same, scaled so that chance alone gives like values at any length."""
        return np.bincount(self.owners, values, len(self.texts)) / self._root_sizes

    def highest(self, values: Floats, count: int, floor: float) -> Floats:
        """For each rank up to `count`, each text's value of that rank, or `floor` if that is higher."""
        ranked, (used,) = np.full((count, len(self.texts)), floor), self.sizes.nonzero()
        left, starts = np.maximum(values, floor), self.starts[used]
        for row in ranked if len(used) else ():
            row[used] = np.maximum.reduceat(left, starts)
            (tops,) = (left == row[self.owners]).nonzero()
            left[tops[tops.searchsorted(starts)]] = floor
        return ranked

    @cached_property
    def _root_sizes(self) -> Floats:
        return np.sqrt(np.maximum(self.sizes, 1))
