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
_PENALTY, _FOLDS = 0.03, 4


def learn_word_model(
    batch: Batch, originals: Sequence[Text | None], groups: NDArray[np.intp], language: Language, seed: int
) -> tuple[Network | None, Floats]:
    """From the words in which attacks differ from their originals. None if there are too few.

    Also each word's log-odds by a network that never saw its group. The model knows its own examples too well
    for those to show a combiner how far to trust it.
    """
    known = np.array([original is not None for original in originals])[batch.owners]
    marks = (
        _changed(reading, original, language)
        for reading, original in zip(batch.readings, originals, strict=True)
    )
    changed = np.array([mark for own in marks for mark in own], dtype=bool)
    if min(changed.sum(), (known & ~changed).sum()) < _FEWEST_CHANGED:
        return None, word_log_odds(batch, None)
    # Long texts are mostly unchanged words: take a sample of those, and give it their whole weight.
    share = min(1.0, _MOST_WORDS / known.sum())
    used = changed | (known & (np.random.default_rng(seed).random(len(known)) < share))
    features, weights = batch.word_features, np.where(changed, share, 1.0)

    def fit(rows: NDArray[np.bool_], members: int) -> Network:
        return Network.fit(
            features[rows], changed[rows], weights[rows], penalty=_PENALTY, members=members, seed=seed
        )

    model = fit(used, 2)
    unseen = model.log_odds(features)
    for held in (groups[batch.owners] % _FOLDS == fold for fold in range(_FOLDS)):
        if len(set(changed[used & ~held])) == 2:
            unseen[held] = fit(used & ~held, 1).log_odds(features[held])
    return model, unseen


def word_log_odds(batch: Batch, word_model: Network | None) -> Floats:
    return word_model.log_odds(batch.word_features) if word_model else _untrained_log_odds(batch)


def _changed(reading: Reading, original: Text | None, language: Language) -> list[bool]:
    if original is None or original == reading.text:
        return [False] * len(reading.words)
    before, after = language.words(original), language.words(reading.text)
    steps = Levenshtein.editops([word.text.lower() for word in before], [word.text.lower() for word in after])
    new = {after[step.dest_pos] for step in steps if step.tag != "delete"}
    return [word in new for word in reading.words]


class Suspicion:
    """A batch, with for each word the odds that an attack put it there."""

    def __init__(self, batch: Batch, log_odds: Floats, language: Language) -> None:
        self.batch, self.log_odds, self.language = batch, log_odds, language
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
