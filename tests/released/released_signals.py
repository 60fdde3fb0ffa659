"""A user's own signals, written against the manual of release ef7be17. Its pickles name this module."""

import numpy as np

from fgws_detect.detectors.combined.signals import Signal, VariantSignal
from fgws_detect.text import Edit


class Shouting(Signal):
    """Reads all that the manual shows of `evidence`."""

    name = "shouting"

    def measure(self, evidence):
        rows = range(len(evidence.texts))
        return {
            "capitals": np.array(
                [sum(w.text.isupper() for w in evidence.words(row)) for row in rows], dtype=float
            ),
            "corrections": np.array([len(evidence.corrections[row]) for row in rows], dtype=float),
            "confidence": np.exp(evidence.answers.log_probs[rows, evidence.predicted]),
        }


class WithoutLastWord(VariantSignal):
    name = "without_last_word"

    def edits(self, evidence, row):
        return tuple(Edit(word.start, word.end, "", word.field) for word in evidence.words(row)[-1:])
