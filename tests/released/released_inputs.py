"""A user's own signals, which 4cff8d3's pickles name in this module, upgraded as the changelog says."""

import numpy as np
from released_models import chinese_model as chinese_model
from released_models import review_model as review_model

from fgws_detect.detectors.combined.signals import Signal, VariantSignal
from fgws_detect.text import Edit


class Shouting(Signal):
    """The signal of the release's manual."""

    name = "shouting"

    def measure(self, evidence):
        rows = range(len(evidence.texts))
        return {
            "0": np.array([sum(w.text.isupper() for w in evidence.words(row)) for row in rows], dtype=float)
        }


class WithoutLastWord(VariantSignal):
    name = "without_last_word"

    def edits(self, evidence, row):
        return tuple(Edit(w.start, w.end, "", w.field) for w in evidence.words(row)[-1:])
