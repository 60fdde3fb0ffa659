"""Which words were changed, and the edits that would undo or hide them."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from scipy.special import expit

from fgws_detect.detectors.learners import Network
from fgws_detect.languages import Language
from fgws_detect.models.base import Floats
from fgws_detect.text import Edit, Edits, Text, fields, overlap

from .batch import Batch, Reading

_FEWEST_CHANGED = 30
_MOST_WORDS = 80_000
_MOST_SUSPECTS = 40


def learn_word_model(
    batch: Batch, originals: Sequence[Text | None], language: Language, seed: int
) -> Network | None:
    """From the words in which attacks differ from their originals. None if there are too few."""
    known = np.array([original is not None for original in originals])[batch.owners]
    marks = (
        _changed(reading, original, language)
        for reading, original in zip(batch.readings, originals, strict=True)
    )
    changed = np.array([mark for own in marks for mark in own], dtype=bool)
    if min(changed.sum(), (known & ~changed).sum()) < _FEWEST_CHANGED:
        return None
    # Long texts are mostly unchanged words: take a sample of those, and give it their whole weight.
    share = min(1.0, _MOST_WORDS / known.sum())
    used = changed | (known & (np.random.default_rng(seed).random(len(known)) < share))
    weights = np.where(changed[used], share, 1.0)
    return Network.fit(batch.word_features[used], changed[used], weights, penalty=0.03, members=2, seed=seed)


def _changed(reading: Reading, original: Text | None, language: Language) -> list[bool]:
    if original is None or original == reading.text:
        return [False] * len(reading.words)
    before, after = language.words(original), language.words(reading.text)
    steps = Levenshtein.editops([word.text.lower() for word in before], [word.text.lower() for word in after])
    new = {after[step.dest_pos] for step in steps if step.tag != "delete"}
    return [word in new for word in reading.words]


class Suspicion:
    """A batch, with for each word the odds that an attack put it there."""

    def __init__(self, batch: Batch, word_model: Network | None, language: Language) -> None:
        self.batch, self.language = batch, language
        self.log_odds = word_model.log_odds(batch.word_features) if word_model else _untrained_log_odds(batch)
        self.chances: Floats = expit(self.log_odds)
        self.expected: Floats = batch.total(self.chances)
        """How many words of each text were probably changed."""

    @cached_property
    def _ranking(self) -> NDArray[np.intp]:
        return self.batch.ranking(self.log_odds)

    def reach(self, row: int) -> int:
        """How many suspects are worth acting on: a few more than are expected."""
        return int(min(self.expected[row] + 2, _MOST_SUSPECTS))

    def restore(self, row: int, count: int) -> Edits:
        """The normaliser's corrections, and the `count` likeliest suspects put back as they probably were."""
        reading, guesses = self.batch.readings[row], self.batch.guesses
        start, sides = self.batch.starts[row], fields(reading.text)
        guessed = [at for at in self._ranked(row) if guesses[at]][:count]
        swaps = ((reading.words[at - start], guesses[at] or "") for at in guessed)
        edits = (self.language.substitute(sides[word.field], word, guess) for word, guess in swaps)
        return _beside(reading.corrections, edits)

    def hide(self, row: int, count: int, cover: str) -> Edits:
        """The normaliser's corrections, and `cover` in the place of the `count` likeliest suspects."""
        reading, start = self.batch.readings[row], self.batch.starts[row]
        words = (reading.words[at - start] for at in self._ranked(row)[:count])
        return _beside(reading.corrections, (Edit(word.start, word.end, cover, word.field) for word in words))

    def likeliest_first(self, row: int, edits: Edits) -> Edits:
        reading, start = self.batch.readings[row], self.batch.starts[row]
        # An edit may take in an article before its word, but always ends where a word does.
        odds = {(word.field, word.end): self.log_odds[start + i] for i, word in enumerate(reading.words)}
        return tuple(sorted(edits, key=lambda edit: -odds.get((edit.field, edit.end), 0.0)))

    def _ranked(self, row: int) -> list[int]:
        start = self.batch.starts[row]
        ranked: list[int] = self._ranking[start : start + self.batch.sizes[row]].tolist()
        return ranked


def _untrained_log_odds(batch: Batch) -> Floats:
    """Without attacks to learn from: a likely original, a correction or the spotter's word must do."""
    return (
        np.minimum(batch.column("guess"), 8) / 2 + 4 * batch.column("corrected") + batch.column("spotted") - 4
    )


def _beside(corrections: Edits, edits: Iterable[Edit]) -> Edits:
    kept = list(corrections)
    for edit in edits:
        if not any(overlap(edit, other) for other in kept):
            kept.append(edit)
    return tuple(kept)
