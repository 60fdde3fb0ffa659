"""The signals that ask the model about a text with its suspect words changed."""

from fgws_detect.text import Edits

from ..evidence import Evidence
from .base import VariantSignal


class Restored(VariantSignal):
    """The suspects put back as they probably were."""

    name, repairs = "restored", True

    def edits(self, evidence: Evidence, row: int) -> Edits:
        return evidence.restored(row, evidence.suspect_count(row))


class Masked(VariantSignal):
    """The suspects hidden."""

    name = "masked"

    def edits(self, evidence: Evidence, row: int) -> Edits:
        return evidence.masked(row, evidence.suspect_count(row) - 1, evidence.model.unknown)


class FGWSRewrite(VariantSignal):
    """Each rare word replaced by its most frequent synonym."""

    name, repairs = "fgws", True

    def edits(self, evidence: Evidence, row: int) -> Edits:
        return evidence.domain.substitutes.edits(
            evidence.texts[row], evidence.domain.delta, evidence.words(row)
        )
