"""The signal of a detector that has a language model. It costs no query, and far more time than one."""

import numpy as np

from fgws_detect.arrays import Indices

from ..evidence import Evidence
from .base import Features


def surprise_features(evidence: Evidence, rows: Indices) -> Features:
    """For some rows: the means over the content words, and over all words, drawn towards 0 in a short text."""
    if (surprises := evidence.surprises) is None:
        return {}
    surprises.read(rows.tolist())
    batch, rivals = evidence.visible, surprises.rivals[evidence.content]
    return {
        "surprise.rivals": (evidence.total(rivals) / (evidence.total(rivals != 0) + 1))[rows],
        "surprise.excess": (batch.total(surprises.excess) / (batch.total(np.abs(surprises.excess) > 0) + 2))[
            rows
        ],
    }
