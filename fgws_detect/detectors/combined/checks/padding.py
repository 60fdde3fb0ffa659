"""A bad passage inside harmless text. Mixed evidence is normal in other tasks, so this is for guarded classes."""

import numpy as np

from fgws_detect.models.answers import Floats
from fgws_detect.text import Edits

from ..evidence import Evidence
from ..signals.base import Features
from ..spans import passage
from .base import Check


class Padding(Check):
    name, reason = "padding", "padding"

    @classmethod
    def applies(cls, evidence: Evidence) -> bool:
        return bool(evidence.guarded.any() and not evidence.guarded.all())

    def measure(self, evidence: Evidence) -> Features:
        return {"run": evidence.all_tokens.best_run_sums(harm(evidence, evidence.table.ratios))}

    def spans(self, evidence: Evidence, row: int) -> Edits:
        run = evidence.all_tokens.best_run(harm(evidence, evidence.table.ratios), row)
        return passage(evidence.texts[row], evidence.all_words(row)[run])


def harm(evidence: Evidence, table: Floats, column: str = "surrogate_row") -> Floats:
    """For each word, how much more a table of scores gives to a harmful outcome than to the one that holds."""
    tokens, width = evidence.all_tokens, table.shape[1]
    rows, outcomes = tokens.entries[column], evidence.predicted[tokens.owners]
    if evidence.model.multi_label:
        return np.asarray(table[rows, (outcomes + width // 2) % width] - table[rows, outcomes])
    return np.asarray(
        table[rows[:, None], np.flatnonzero(~evidence.guarded)].max(axis=1) - table[rows, outcomes]
    )
