"""The combined detector: checks, then one score, then one threshold.

    detector.py   fits the parts below, and scores a batch with them
    evidence.py   what is known of a batch of texts after one query each
    checks/       each measures one way in which a text may have been altered
    score.py      joins the checks into the score, which `detectors/base.py` compares with the threshold
    repair.py     for a flagged text: the reason, the suspects and the repaired text

The evidence draws on `domain.py`, `surrogate.py`, `words/` and `spotter/`. `signals/` has the learned check's inputs.
"""

from .detector import AdversarialDetector

__all__ = ["AdversarialDetector"]
