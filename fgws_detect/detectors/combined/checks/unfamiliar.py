"""Real words can carry a code too, or be those of another language. The model has learned nothing about them."""

from fgws_detect.text import Edits

from ..evidence import Evidence
from ..signals.base import Features
from ..spans import passage, whole
from .base import Check

_SHORT_TEXT = 30  # letters added to every length, as a short honest text can be all new words


class Unfamiliar(Check):
    """The share of a text's letters that are in words which the domain never had."""

    name, reason = "unfamiliar", "unreadable"
    typical_scale, weight = 0.06, -1.0

    def measure(self, evidence: Evidence) -> Features:
        tokens = evidence.all_tokens
        lengths, unfamiliar = tokens.entries["length"], tokens.entries["unfamiliar"]
        return {"share": tokens.total(lengths * unfamiliar) / (tokens.total(lengths) + _SHORT_TEXT)}

    def spans(self, evidence: Evidence, row: int) -> Edits:
        tokens, text = evidence.all_tokens, evidence.texts[row]
        run = tokens.best_run(tokens.entries["length"] * (tokens.entries["unfamiliar"] - 0.4), row)
        return passage(text, evidence.all_words(row)[run]) or whole(text)
