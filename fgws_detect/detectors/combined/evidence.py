"""Everything that is known of a batch of texts after one query each. Checks and signals read it."""

import copy
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.special import expit

from fgws_detect.models import Answers, Model
from fgws_detect.models.answers import Floats, Indices
from fgws_detect.text import Edit, Edits, Text, Word, apply_edits, fields, overlap

from .surrogate import terms_of
from .words.corrections import whole_word_edits
from .words.features import Tokens, word_features
from .words.model import WordModel
from .words.table import WordTable

_MOST_SUSPECTS = 40


class Evidence:
    """Arrays "for each word" cover the content words of one text after another.

    Content words are those that an attack may have changed: no stop words, allowed terms or words beyond the
    model's window, unless the normaliser would change them.

    Attributes
    ----------
    texts : list
        The texts or sentence pairs.
    answers : Answers
        The model's answers to them.
    predicted : ndarray
        For each text, the outcome that an attack on it would have aimed for: its class.
    corrections : list of tuple of Edit
        For each text, the normaliser's edits, widened to whole words.
    word_features : dict of ndarray
        Named features, for each word.
    sizes : ndarray
        For each text, the number of its content words.
    """

    def __init__(self, texts: list[Text], model: Model, table: WordTable, word_model: WordModel) -> None:
        self.texts, self.model, self.table, self.word_model = texts, model, table, word_model
        self.domain, self.language = table.domain, table.language
        self.answers = model.decide(texts)
        self.predicted = self.answers.predicted
        self.tried: dict[int, dict[Edits, Answers]] = {}
        """For a row, the variants fit to be its repair that the model has answered."""
        self._spans: dict[int, Sequence[Word]] = {}

        self._documents = [self._lowercase_words(row) for row in range(len(texts))]
        words, lengths = list(chain.from_iterable(self._documents)), list(map(len, self._documents))
        owners = np.repeat(np.arange(len(texts)), lengths)
        self.tokens = Tokens(words, table.entries(words), owners, np.cumsum([0, *lengths]))
        self.corrections, corrected = self._corrections()
        self.content: Indices = np.flatnonzero(self.tokens.entries["is_content"] | corrected)
        self.owners = owners[self.content]
        self.sizes = np.bincount(self.owners, minlength=len(texts))
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.word_features, self._guesses = word_features(table, self.tokens, self.content, self.predicted)
        self.word_features |= {"corrected": corrected[self.content].astype(float), **self._outward_signs()}

    def words(self, row: int) -> list[Word]:
        """The content words of a text, with their spans."""
        spans = self._all_words(row)
        return [spans[at] for at in (self.content[self.of(row)] - self.tokens.starts[row]).tolist()]

    def of(self, row: int) -> slice:
        """Where a text's words are, in an array for each word."""
        return slice(self.starts[row], self.starts[row] + self.sizes[row])

    def total(self, values: Floats) -> Floats:
        """The sum over each text of a value for each word."""
        return np.bincount(self.owners, values, len(self.texts)).astype(float)

    def scaled_total(self, values: Floats) -> Floats:
        """The same, scaled so that chance alone gives like values at any length."""
        return np.asarray(self.total(values) / np.sqrt(np.maximum(self.sizes, 1)))

    def highest(self, values: Floats, count: int, floor: float) -> Floats:
        """For each rank up to `count`, each text's value of that rank, or `floor` if that is higher."""
        ranked = np.append(np.maximum(values[np.lexsort((-values, self.owners))], floor), floor)
        ranks = np.arange(count)[:, None]
        return np.asarray(ranked[np.where(ranks < self.sizes, self.starts + ranks, -1)])

    @cached_property
    def surrogate_answers(self) -> tuple[Answers, Answers]:
        return self.domain.surrogate.ask(list(map(terms_of, self._documents)))

    @cached_property
    def word_log_odds(self) -> Floats:
        """For each word, that an attack put it there."""
        return self.word_model.log_odds(self.word_features)

    @cached_property
    def word_chances(self) -> Floats:
        return np.asarray(expit(self.word_log_odds))

    @cached_property
    def expected_changes(self) -> Floats:
        """For each text, how many of its words were probably changed."""
        return self.total(self.word_chances)

    def with_word_log_odds(self, log_odds: Floats) -> "Evidence":
        """For fitting: with the log-odds of a word model that never saw these texts."""
        twin = copy.copy(self)
        twin.word_log_odds = log_odds
        return twin

    def changed_from(self, row: int, original: Text | None) -> Floats:
        """For fitting: 1 for each word of a text that its `original` lacks in that place. NaN without one."""
        if original is None:
            return np.full(self.sizes[row], np.nan)
        changed = np.zeros(len(self._documents[row]))
        if original != self.texts[row]:
            before, after = (
                [w.text.lower() for w in self.language.words(t)] for t in (original, self.texts[row])
            )
            steps = Levenshtein.editops(before, after)
            changed = np.isin(
                np.arange(len(after)), [step.dest_pos for step in steps if step.tag != "delete"]
            )
        return np.asarray(changed[self.content[self.of(row)] - self.tokens.starts[row]], dtype=float)

    def suspect_count(self, row: int) -> int:
        """How many words are worth acting on: a few more than were probably changed."""
        return int(min(self.expected_changes[row] + 2, _MOST_SUSPECTS))

    def restored(self, row: int, count: int) -> Edits:
        """The corrections, and the `count` most suspect words put back as they probably were."""
        words, guesses, sides = self.words(row), self._guesses[self.of(row)].tolist(), fields(self.texts[row])
        guessed = [(words[at], guesses[at]) for at in self._ranked(row) if guesses[at] >= 0][:count]
        swaps = ((word, self.table.originals(word.text.lower())[guess][0]) for word, guess in guessed)
        return _beside(
            self.corrections[row], (self.language.substitute(sides[w.field], w, new) for w, new in swaps)
        )

    def masked(self, row: int, count: int, mask: str) -> Edits:
        """The corrections, and `mask` in the place of the `count` most suspect words."""
        suspects = map(self.words(row).__getitem__, self._ranked(row)[:count])
        return _beside(self.corrections[row], (Edit(w.start, w.end, mask, w.field) for w in suspects))

    def ask(self, variants: Sequence[tuple[int, Edits]]) -> Answers:
        """The model's answers to texts of the batch with edits made. No edit costs no query."""
        answers = self.answers[[row for row, _ in variants]]
        if edited := [at for at, (_, edits) in enumerate(variants) if edits]:
            new = self.model.ask([apply_edits(self.texts[row], edits) for row, edits in variants if edits])
            order = np.arange(len(variants))
            order[edited] = len(variants) + np.arange(len(edited))
            answers = Answers.join([answers, new])[order]
        return answers

    def _ranked(self, row: int) -> list[int]:
        return list(np.argsort(-self.word_log_odds[self.of(row)], kind="stable").tolist())

    def _all_words(self, row: int) -> Sequence[Word]:
        """Spans are slow to find, and most texts never need them."""
        if row not in self._spans:
            self._spans[row] = self.model.within_window(self.texts[row], self.language.words(self.texts[row]))
        return self._spans[row]

    def _lowercase_words(self, row: int) -> list[str]:
        text = self.texts[row]
        if isinstance(text, str) and self.model.visible(text) == (len(text),):
            return self.language.lowercase_words(text)
        return [word.text.lower() for word in self._all_words(row)]

    def _corrections(self) -> tuple[list[Edits], np.ndarray]:
        """Also which tokens they touch."""
        corrections: list[Edits] = [()] * len(self.texts)
        corrected = np.zeros(len(self.tokens.words), dtype=bool)
        for row, normal in enumerate(self.domain.normalizer.explain(self.texts, eager=True)):
            if normal.corrections:
                words, edits = self._all_words(row), self.model.within_window(normal.text, normal.edits)
                corrections[row], touched = whole_word_edits(normal.text, edits, words)
                corrected[slice(*self.tokens.starts[row : row + 2])] = [word in touched for word in words]
        return corrections, corrected

    def _outward_signs(self) -> dict[str, Floats]:
        words, spotter = [self.words(row) for row in range(len(self.texts))], self.domain.spotter
        return {
            "capital": np.array([w.start > 0 and w.text[0].isupper() for w in chain(*words)], dtype=float),
            "spotted": spotter.log_odds(self.texts, words) if spotter else np.zeros(len(self.content)),
        }


def _beside(corrections: Edits, edits: Iterable[Edit]) -> Edits:
    kept = list(corrections)
    for edit in edits:
        if not any(overlap(edit, other) for other in kept):
            kept.append(edit)
    return tuple(kept)
