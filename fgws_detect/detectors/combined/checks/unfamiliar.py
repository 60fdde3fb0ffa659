"""Real words can carry a code too, or be those of another language. The model has learned nothing about them."""

from fgws_detect.text import Edits
from fgws_detect.text.batch import best_run
from fgws_detect.text.stretches import whole

from ..evidence import Evidence
from ..signals.base import Features
from .base import Check

_SHORT_TEXT = 30  # letters added to every length, as a short honest text can be all new words


class Unfamiliar(Check):
    """The share of a text's letters that are in words which the domain never had."""

    name, reason = "unfamiliar", "unreadable"
    typical_scale, weight = 0.06, -1.0

    def measure(self, evidence: Evidence) -> Features:
        batch = evidence.batch
        lengths, unfamiliar = evidence.entries["length"], evidence.entries["unfamiliar"]
        return {"share": batch.total(lengths * unfamiliar) / (batch.total(lengths) + _SHORT_TEXT)}

    def spans(self, evidence: Evidence, row: int) -> Edits:
        entries, text = evidence.entries[evidence.batch.of(row)], evidence.texts[row]
        run = best_run(entries["length"] * (entries["unfamiliar"] - 0.4))
        return evidence.batch.passage(row, run, text) or whole(text)
