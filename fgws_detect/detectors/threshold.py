"""Setting a detector's threshold on a clean sample, for `fit`, `calibrate` and `reset_threshold` alike."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.models.answers import Floats
from fgws_detect.models.labels import given_outcomes
from fgws_detect.text import Text

from .clean_sample import CleanSample, are_too_many, check_recall, ordinary_threshold, recall
from .conformal import BEYOND_LIMIT, Threshold
from .padded import padded

if TYPE_CHECKING:
    from .base import Detector

_FEWEST_EVASIONS, _MOST_FOR_PADDING = 20, 1000


def set_threshold(
    detector: "Detector", sample: CleanSample, earlier: Threshold | None
) -> tuple[Threshold, dict[str, tuple[float, float]]]:
    """Raises if the sample is too small, or if unlabelled rows that may be attacks would cost much recall."""
    fpr, (calibration, rows, scores) = detector.fpr, clean_scores(detector, sample)
    with sample.explaining():
        calibration.check(fpr)
    ordinary, threshold = ordinary_threshold(calibration, fpr, earlier), calibration.typical_threshold(fpr)
    is_labelled = given_outcomes(detector.model_, sample.labels)[rows].any(axis=1)
    is_suspect = ~is_labelled & (calibration.scores > ordinary) & np.isfinite(calibration.own_thresholds(fpr))
    without = calibration.with_scores(np.where(is_suspect, ordinary, calibration.scores)).typical_threshold(
        fpr
    )
    if earlier is None and (without == threshold or not are_too_many(calibration, fpr, is_suspect.sum())):
        return calibration, {}

    oddest = np.argsort(-scores, kind="stable")
    evasions = _evasion_scores(detector, [sample.texts[row] for row in oddest], is_first=earlier is None)
    suspects = [sample.texts[row] for row in oddest[np.isin(oddest, rows[is_suspect])]]
    check_recall(
        recall(evasions, without), after := recall(evasions, threshold), suspects, is_first=earlier is None
    )
    before = recall(evasions, ordinary) if earlier is not None and earlier.allows(fpr) else {}
    return calibration, {family: (share, after[family]) for family, share in before.items()}


def clean_scores(detector: "Detector", sample: CleanSample) -> tuple[Threshold, NDArray[np.intp], Floats]:
    """The calibration, the rows that it has, and the scores of all.

    It has the honest rows or, where those are too few for the rate, the bad ones that the model missed as well.
    """
    scores, answers = detector._scored(sample.texts)
    outcomes, languages = detector._outcomes(answers), detector._languages(sample.texts)
    usable, raised = scores < BEYOND_LIMIT, scores + detector._tolerance(scores)
    for kept in (usable & ~detector._missed(outcomes, sample.labels), usable):
        codes = None if languages is None else languages[kept]
        calibration = Threshold(raised[kept], outcomes[kept], detector.model_.classes, codes)
        if calibration.allows(detector.fpr):
            break
    return calibration, np.flatnonzero(kept), scores


def _evasion_scores(detector: "Detector", texts: list[Text], *, is_first: bool) -> dict[str, Floats]:
    """By family: those of the attacks that `calibrate` held out and, for a filter, of `texts` padded."""
    report: dict[str, Any] = {} if is_first else getattr(detector, "report_", {})
    scores, guarded = dict(report.get("attack_scores", {})), detector.guarded_outcomes()
    if guarded.any() and (detector.model_.multi_label or not guarded.all()):
        made = padded(detector.model_, texts[:: 1 + len(texts) // _MOST_FOR_PADDING], guarded)
        if len(made) >= _FEWEST_EVASIONS:
            scores["padding"] = detector._scored(made)[0]
    return {family: np.asarray(own) for family, own in scores.items() if len(own) >= _FEWEST_EVASIONS}
