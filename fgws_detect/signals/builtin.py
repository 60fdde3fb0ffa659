"""The signals that ship. A saved detector's weights fit these very features: change one under a new name only."""

import numpy as np

from fgws_detect.models.base import Floats, log_odds
from fgws_detect.text import Edits

from .base import Evidence, FreeSignal, Signal, VariantSignal
from .opening import Opening, WithoutOpening

_LOWEST = -9.0


class Margin(FreeSignal):
    """Attacks that stop at the boundary leave the model unsure."""

    name = "margin"

    def features(self, evidence: Evidence) -> Floats:
        odds = log_odds(evidence.batch.log_probs, evidence.batch.predicted)
        return np.column_stack([-np.arcsinh(odds), np.minimum(odds, 20)])


class Opinions(FreeSignal):
    """Whether simpler classifiers, and the words that are above suspicion, agree with the model."""

    name = "second_opinion"

    def features(self, evidence: Evidence) -> Floats:
        batch, trust = evidence.batch, 1 - evidence.suspicion.chances
        leanings = [batch.column("leaning"), batch.column("ratio")]
        return np.column_stack(
            [-batch.opinions, *_tempered(evidence, [*leanings, *(trust * x for x in leanings)])]
        )


class SuspectWords(FreeSignal):
    """How suspect the worst words are, how many are suspect, and how much they helped the predicted class."""

    name = "suspects"

    def features(self, evidence: Evidence) -> Floats:
        batch, suspicion = evidence.batch, evidence.suspicion
        gains = [batch.column("leaning_gain"), batch.column("ratio_gain")]
        return np.column_stack(
            [
                np.log(suspicion.expected / np.maximum(batch.sizes, 1) + 1e-3),
                np.log(suspicion.expected + 0.01),
                batch.highest(suspicion.log_odds, 3, _LOWEST),
                batch.highest(batch.column("spotted"), 2, _LOWEST),
                *_tempered(evidence, [*gains, *(suspicion.chances * gain for gain in gains)]),
            ]
        )


class Rarity(FreeSignal):
    """The shares of unseen words and of non-words, the mean frequency, and the length."""

    name = "rarity"

    def features(self, evidence: Evidence) -> Floats:
        batch = evidence.batch
        sizes = np.maximum(batch.sizes, 1)
        columns = [1 - batch.column("seen"), 1 - batch.column("in_dictionary"), batch.column("zipf")]
        return np.column_stack([*(batch.total(column) / sizes for column in columns), np.log(sizes)])


class Corrections(FreeSignal):
    """How many words the normaliser would change."""

    name = "corrections"

    def features(self, evidence: Evidence) -> Floats:
        return np.log1p([[len(reading.corrections)] for reading in evidence.batch.readings])


class Restored(VariantSignal):
    """The suspects put back as they probably were."""

    name, repairs = "restored", True

    def edits(self, evidence: Evidence, row: int) -> Edits:
        return evidence.suspicion.restore(row, evidence.suspicion.reach(row))


class Masked(VariantSignal):
    """The suspects hidden."""

    name = "masked"

    def edits(self, evidence: Evidence, row: int) -> Edits:
        return evidence.suspicion.hide(row, evidence.suspicion.reach(row) - 1, evidence.unknown)


class Frequent(VariantSignal):
    """FGWS's rewrite."""

    name, repairs = "fgws", True

    def edits(self, evidence: Evidence, row: int) -> Edits:
        reading = evidence.batch.readings[row]
        return evidence.substitutes.edits(reading.text, evidence.delta, reading.words)


def _tempered(evidence: Evidence, columns: list[Floats]) -> list[Floats]:
    """Sums over each text, scaled so that chance alone gives like values at any length."""
    return [evidence.batch.total(column) / np.sqrt(np.maximum(evidence.batch.sizes, 1)) for column in columns]


BUILTIN: tuple[Signal, ...] = (
    *(Margin(), Opinions(), SuspectWords(), Rarity(), Corrections(), Opening()),
    *(Restored(), Masked(), Frequent(), WithoutOpening()),
)
