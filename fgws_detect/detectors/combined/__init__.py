"""The combined detector: checks, then one score, then one threshold.

    detector.py    scores a batch with the parts below
    gathering.py   texts -> evidence: one query each, the markup read, one batch of words, their features, corrections
    checks/        evidence -> features: each check measures one way in which a text may have been altered
    score.py       features -> the score
    lessons/       the score, changed by what reviewers have taught; `detectors/scoring.py` then applies the threshold
    repair.py      for a flagged text: the reason, the suspects and the repaired text

`domain.py` is what clean text teaches, and `training.py` what attacks teach. `signals/` has the learned check's inputs.
"""

from .detector import AdversarialDetector

__all__ = ["AdversarialDetector"]
