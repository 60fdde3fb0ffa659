"""Good words that were picked one by one, for what they do to the model, do not go together as a writer's do."""

import numpy as np

from fgws_detect.models.answers import Floats

from ..evidence import Evidence
from ..signals.base import Features
from .padding import ScatteredPadding

_MOST_PMI = 4.0  # so that no one pair decides
_SHORT_TEXT = 20  # words added to every length
_SCALE = 5.0  # to that of a run


class WordSalad(ScatteredPadding):
    """A scattered run, in a text whose neighbouring words meet less often than chance would have it."""

    name = "word_salad"

    def _features(self, evidence: Evidence, factor: Floats | float) -> Features:
        batch, words = evidence.batch, evidence.entries["rated"]
        is_prose = evidence.entries["length"] > 0
        is_pair = (batch.owners[:-1] == batch.owners[1:]) & is_prose[:-1] & is_prose[1:]
        pmi = np.add(*evidence.domain.vocabulary.pmi.between(words[:-1], words[1:]))
        total = np.bincount(batch.owners[:-1], pmi.clip(-_MOST_PMI, _MOST_PMI) * is_pair, len(batch.texts))
        return {"misfit": -_SCALE * total / (batch.sizes + _SHORT_TEXT)} | super()._features(evidence, factor)
