"""The padding checks of format 2, which take no account of a text's length. No new detector has them."""

import numpy as np

from fgws_detect.models.answers import Floats

from ..evidence import Evidence
from ..runs import written_harms
from ..signals.base import Features
from .padding import Padding


class StoredPadding(Padding):
    version = 1

    def measure(self, evidence: Evidence) -> Features:
        by_counts, by_model = map(evidence.batch.best_run_sums, evidence.shared(written_harms)[1:3])
        return {"run": by_counts, "model_run": by_model, "strong_words": _strong_words(evidence)}


class StoredLightPadding(StoredPadding):
    name = "light_padding"

    def measure(self, evidence: Evidence) -> Features:
        doubt = -np.arcsinh(evidence.answers.log_odds(evidence.predicted))
        return {"doubt": doubt, "strong_words": _strong_words(evidence)}


def _strong_words(evidence: Evidence) -> Floats:
    """Each word counts once in a text, and all those that have no class score count as one."""
    batch, is_first = evidence.batch, np.zeros(len(evidence.entries))
    keys = batch.owners << 32 | evidence.entries["class_scores_row"] + 1
    is_first[np.unique(keys, return_index=True)[1]] = 1
    strong = batch.total(np.maximum(evidence.shared(written_harms).by_model - 1.5, 0) * is_first)
    return np.asarray(strong / (3 + batch.total(is_first)) ** 0.25)
