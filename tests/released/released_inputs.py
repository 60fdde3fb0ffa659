"""A user's own signals, written against release 4cff8d3. Its pickles name them, and the two models, in this module."""

import numpy as np
from fgws_detect.signals.base import FreeSignal, VariantSignal
from released_models import chinese_model as chinese_model
from released_models import review_model as review_model

from fgws_detect.text import Edit


class Shouting(FreeSignal):
    """The signal of the release's manual."""

    name = "shouting"

    def features(self, evidence):
        return np.array(
            [[sum(word.text.isupper() for word in text.words)] for text in evidence.batch.readings]
        )


class WithoutLastWord(VariantSignal):
    name = "without_last_word"

    def edits(self, evidence, row):
        return tuple(Edit(w.start, w.end, "", w.field) for w in evidence.batch.readings[row].words[-1:])
