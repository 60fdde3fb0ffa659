"""Everything that is known of some texts after one query each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgws_detect.models.base import Floats
from fgws_detect.text import Edits, Text, Word

from .profiles import FEATURES

WORD_FEATURES = (
    *FEATURES,
    *("left_domain", "left_general", "right_domain", "right_general", "guess", "guess_fit"),
    *("capital", "corrected", "text_length", "opening", "spotted"),
)
OPENING_WORDS = 3


class Reading(NamedTuple):
    text: Text
    words: list[Word]
    """Those that an attack may have changed: no stop words, allowed terms or words beyond the window."""
    corrections: Edits
    """The normaliser's edits, widened to whole words."""


@dataclass(frozen=True)
class Batch:
    readings: list[Reading]
    log_probs: Floats
    opinions: Floats
    """For each text, the log-odds that the two second opinions give the predicted class."""
    word_features: Floats
    """A row for each word of each reading, and a column for each of `WORD_FEATURES`."""
    guesses: list[str | None]
    """What each of those words most probably was."""

    @classmethod
    def join(cls, batches: Sequence["Batch"]) -> "Batch":
        return cls(
            [reading for batch in batches for reading in batch.readings],
            np.vstack([batch.log_probs for batch in batches]),
            np.vstack([batch.opinions for batch in batches]),
            np.vstack([batch.word_features for batch in batches]),
            [guess for batch in batches for guess in batch.guesses],
        )

    @cached_property
    def predicted(self) -> NDArray[np.intp]:
        predicted: NDArray[np.intp] = self.log_probs.argmax(axis=1)
        return predicted

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.array([len(reading.words) for reading in self.readings], dtype=np.intp)

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """Where each text's words begin among those of the batch."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def owners(self) -> NDArray[np.intp]:
        """The text of each word."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def column(self, name: str) -> Floats:
        return self.word_features[:, WORD_FEATURES.index(name)]

    def total(self, values: Floats) -> Floats:
        """The sum over each text of a value for each word."""
        return np.bincount(self.owners, values, len(self.sizes)).astype(float)

    def ranking(self, values: Floats) -> NDArray[np.intp]:
        """The positions of the batch's words, text by text and from the highest value down."""
        return np.lexsort((-values, self.owners))

    def highest(self, values: Floats, count: int, floor: float) -> Floats:
        """The `count` highest values of each text, filled up with `floor`."""
        ranked = np.r_[np.maximum(values[self.ranking(values)], floor), floor]
        places = np.arange(count)
        highest: Floats = ranked[np.where(places < self.sizes[:, None], self.starts[:, None] + places, -1)]
        return highest
