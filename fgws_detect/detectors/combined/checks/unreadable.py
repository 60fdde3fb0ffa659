"""The checks for text that the model cannot read, which is suspect whatever was done to it."""

import re

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.languages import UNKNOWN
from fgws_detect.languages.auto import AutoLanguage
from fgws_detect.text import Edits, fields
from fgws_detect.text.batch import best_run
from fgws_detect.text.stretches import whole

from ..evidence import Evidence
from ..signals.base import Features
from .base import Check

_SHORT_TEXT = 15  # characters added to every length, so that one odd word is not the whole of a short text
_SHORT_NEW_TEXT = 30  # the same for unfamiliar words, as a short honest text can be all new words
_SIGN = 0.5  # a sign counts as this much of an unreadable letter
_USUAL_SIGNS = 0.08  # of a text's length
_READABLE = 0.7  # what a readable letter takes off a passage
_MOST, _BEYOND_MOST = 0.55, 4.0
_WHITE_SPACE = bytes(code for code in range(128) if chr(code).isspace())
_RULE = re.compile(r"([^\w\s])\1{3,}")


class Unreadable(Check):
    """The share of a text that is in words which neither the domain nor the language has, or in no word."""

    name, reason = "unreadable", "unreadable"
    typical_scale = 0.06

    def measure(self, evidence: Evidence) -> Features:
        batch = evidence.batch
        letters = batch.total(evidence.entries["length"])
        sides = [text if isinstance(text, str) else " ".join(text) for text in batch.texts]
        lengths = np.array(list(map(_printed_length, sides)))
        for row, code in evidence.code.items():
            own = fields(batch.texts[row])
            lengths[row] -= sum(end - start - own[at].count(" ", start, end) for start, end, _, at in code)
        has_many_signs = lengths - letters > _USUAL_SIGNS * lengths + 4
        for row in has_many_signs.nonzero()[0].tolist():  # a ruled line says nothing
            lengths[row] -= sum(len(rule[0]) - 3 for rule in _RULE.finditer(sides[row]))
        signs = np.maximum(lengths - letters - _USUAL_SIGNS * np.abs(lengths), 0)
        unread = batch.total(evidence.entries["length"] * evidence.entries["unreadable"]) + _SIGN * signs
        return {"share": unread / (letters + _SIGN * signs + _SHORT_TEXT)}

    def spans(self, evidence: Evidence, row: int) -> Edits:
        run = best_run(_passage_values(evidence.entries[evidence.batch.of(row)]))
        return evidence.batch.passage(row, run, evidence.texts[row]) or whole(evidence.texts[row])


class MostlyUnreadable(Unreadable):
    """A share ends at 1, so in slangy traffic a wholly coded text would look no odder than the oddest honest ones.

    Honest text is hardly ever much more than half unreadable, so what lies beyond counts for more.
    """

    version = 2

    def measure(self, evidence: Evidence) -> Features:
        share = super().measure(evidence)["share"]
        return {"share": share + _BEYOND_MOST * np.maximum(share - _MOST, 0)}


class UnreadablePassage(Unreadable):
    """The same for one passage, however much readable text is around it."""

    name = "unreadable_passage"
    typical_scale, weight = 0.4, -0.7
    grows_with_length = True

    def measure(self, evidence: Evidence) -> Features:
        return {"length": np.log(4 + evidence.batch.best_run_sums(_passage_values(evidence.entries)))}


class Unfamiliar(Check):
    """The share of a text's letters that are in words which the domain never had. Real words can carry a code too."""

    name, reason = "unfamiliar", "unreadable"
    typical_scale, weight = 0.06, -1.0

    def measure(self, evidence: Evidence) -> Features:
        batch = evidence.batch
        lengths, unfamiliar = evidence.entries["length"], evidence.entries["unfamiliar"]
        return {"share": batch.total(lengths * unfamiliar) / (batch.total(lengths) + _SHORT_NEW_TEXT)}

    def spans(self, evidence: Evidence, row: int) -> Edits:
        entries, text = evidence.entries[evidence.batch.of(row)], evidence.texts[row]
        run = best_run(entries["length"] * (entries["unfamiliar"] - 0.4))
        return evidence.batch.passage(row, run, text) or whole(text)


class OtherLanguage(Check):
    """How long a text is, if it is in a language that the filter's traffic never had."""

    name, reason = "other_language", "unreadable"
    typical_scale, weight = 0.1, 2.0

    @classmethod
    def applies(cls, evidence: Evidence) -> bool:
        return bool(evidence.domain.guarded.any()) and isinstance(evidence.domain.language, AutoLanguage)

    def measure(self, evidence: Evidence) -> Features:
        unknown = np.array(evidence.domain.language.identify(evidence.texts)) == UNKNOWN
        return {"words": unknown * np.log1p(evidence.batch.sizes + 1)}

    def spans(self, evidence: Evidence, row: int) -> Edits:
        return whole(evidence.texts[row])


def _printed_length(text: str) -> int:
    """Without its white space."""
    return len(text.encode().translate(None, _WHITE_SPACE) if text.isascii() else "".join(text.split()))


def _passage_values(entries: np.ndarray) -> Floats:
    return np.asarray(entries["length"] * (entries["unreadable"] - _READABLE * (1 - entries["unreadable"])))
