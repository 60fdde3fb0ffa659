"""The signals that ask the model about a text with its suspect words changed."""

from fgws_detect.text import Edits

from ..evidence import Evidence
from ..suspects import suspect_count, with_masks, with_originals
from .base import VariantSignal


class Restored(VariantSignal):
    """The suspects put back as they probably were."""

    name, repairs = "restored", True

    def edits(self, evidence: Evidence, row: int) -> Edits:
        return with_originals(evidence, row, suspect_count(evidence, row))


class Masked(VariantSignal):
    """The suspects hidden."""

    name = "masked"

    def edits(self, evidence: Evidence, row: int) -> Edits:
        return with_masks(evidence, row, suspect_count(evidence, row) - 1, evidence.model.unknown)


class FGWSRewrite(VariantSignal):
    """Each rare word replaced by its most frequent synonym."""

    name, repairs = "fgws", True

    def edits(self, evidence: Evidence, row: int) -> Edits:
        return evidence.domain.substitutes.edits(
            evidence.texts[row], evidence.domain.delta, evidence.words(row)
        )
