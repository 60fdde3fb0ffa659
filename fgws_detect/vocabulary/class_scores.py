"""Which outcome the user's model sees in each word on its own."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.languages import Language
from fgws_detect.lexicons.hashing import HashIndex, hashes_of
from fgws_detect.models import Model

from .surrogate import Surrogate, centred

_WORDS = 10_000  # from the domain, and as many from the language at large
_STEPS = 8  # in a standard deviation


class ClassScores:
    """Asked once, at calibration. One-word texts are cheap, and the answers tell what a swap took away.

    `values` has a row for each word and a column for each outcome, in standard deviations.
    """

    def __init__(self, words: list[str], values: Floats) -> None:
        self.words, self.values = words, values
        self.rows = HashIndex(hashes_of(words))
        self.padded = np.pad(values, ((0, 1), (0, 0)))
        """With a last row of zeros, which answers for unknown words."""

    @classmethod
    def ask(
        cls, model: Model, counts: Mapping[str, int], language: Language, *, pairs: bool
    ) -> "ClassScores":
        if pairs:  # a word alone says nothing of how two sentences relate
            return cls([], np.zeros((0, model.outcome_count)))
        domain = [word for word, _ in Counter(counts).most_common(_WORDS)]
        words = sorted(filter(str.isalpha, {*domain, *islice(language.frequencies(), _WORDS)}))
        log_probs = np.maximum(model.ask(model.probe_texts(words)).log_probs, -15)
        return cls._standardised(words, centred(log_probs, model.multi_label))

    @classmethod
    def of_surrogate(cls, surrogate: Surrogate) -> "ClassScores":
        """For a model that gives only labels, whose answer to one word says next to nothing."""
        rows = [row for row, term in enumerate(surrogate.terms) if term.isalpha()]
        values = centred(surrogate.weights[rows], surrogate.multi_label)
        return cls._standardised([surrogate.terms[row] for row in rows], values)

    @classmethod
    def _standardised(cls, words: list[str], values: Floats) -> "ClassScores":
        if not words:
            return cls(words, values)
        values = values - values.mean(axis=0)
        return cls(words, values / (values.std() or 1))

    def rounded(self) -> "ClassScores":
        """A linear model gives one score to the words that it met in just one text, which would show that text."""
        return ClassScores(self.words, np.round(_STEPS * self.values) / _STEPS)

    def state(self) -> dict[str, Any]:
        order = sorted(range(len(self.words)), key=self.words.__getitem__)
        return {"words": sorted(self.words), "values": self.values[order]}
