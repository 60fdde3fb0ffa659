"""The signals that ask the model about a text with its suspect words changed."""

from fgws_detect.arrays import Indices
from fgws_detect.text import Edits

from ..evidence import Evidence
from ..suspects import suspect_counts, with_masks, with_originals
from .base import BatchSignal


class Restored(BatchSignal):
    """The suspects put back as they probably were."""

    name, repairs = "restored", True

    def all_edits(self, evidence: Evidence, rows: Indices) -> list[Edits]:
        return with_originals(evidence, rows, suspect_counts(evidence, rows))


class Masked(BatchSignal):
    """The suspects hidden."""

    name = "masked"

    def all_edits(self, evidence: Evidence, rows: Indices) -> list[Edits]:
        return with_masks(evidence, rows, suspect_counts(evidence, rows) - 1, evidence.model.unknown)


class FGWSRewrite(BatchSignal):
    """Each rare word replaced by its most frequent synonym."""

    name, repairs = "fgws", True

    def all_edits(self, evidence: Evidence, rows: Indices) -> list[Edits]:
        words, domain = evidence.visible.only(evidence.content[evidence.of_rows(rows)]), evidence.domain
        found = domain.substitutes.edits_of(words, evidence.texts, domain.delta)
        return list(map(found.__getitem__, rows.tolist()))
