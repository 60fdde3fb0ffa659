"""How a fresh detector does on texts that played no part in making it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from fgws_detect.arrays import Floats
from fgws_detect.detectors.base import Detector
from fgws_detect.languages import Language
from fgws_detect.text import Text

from .attacking import Found

_FEWEST_TO_WARN = 10


def held_out_figures(
    detector: Detector,
    honest: list[Text],
    attacks: Sequence[Found],
    tried: Mapping[str, str],
    language: Language,
) -> dict[str, Any]:
    """Plain values, so that a pickled detector that carries them needs no attack code.

    `tried` has the family of each attack. Each gets a row, even if nothing of it was held out.
    """
    texts = list(dict.fromkeys(one.text for one in attacks))
    clean = detector.decision_function(honest)
    scored = detector._scored(texts)
    decisions = dict(zip(texts, detector._over_threshold(scored).tolist(), strict=True))

    def figures(own: Iterable[Found]) -> dict[str, Any]:
        scores = np.array([decisions[text] for text in dict.fromkeys(one.text for one in own)])
        truth = np.r_[np.zeros(len(clean)), np.ones(len(scores))]
        auroc = float(roc_auc_score(truth, np.r_[clean, scores])) if len(scores) and len(clean) else None
        return {**_counts(scores), "auroc": auroc}

    families = {**tried, **{one.name: one.family for one in attacks}}
    scores = dict(zip(texts, scored.scores.round(3).tolist(), strict=True))
    codes = np.array(language.identify(honest), dtype=str)
    return {
        "clean": _counts(clean),
        "languages": {code: _counts(clean[codes == code]) for code in sorted(set(codes.tolist()))},
        "attacks": {
            name: {**figures(one for one in attacks if one.name == name), "family": family}
            for name, family in families.items()
        },
        "families": {
            family: figures(one for one in attacks if one.family == family)
            for family in dict.fromkeys(families.values())
        },
        "attack_scores": {
            family: sorted(map(scores.__getitem__, {one.text for one in attacks if one.family == family}))
            for family in dict.fromkeys(families.values())
        },
    }


def mostly_missed(families: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """Those that a sound detector nearly always catches, and this one does not. Swapped words are hard for any."""
    return [
        family
        for family, own in families.items()
        if family != "words" and own["texts"] >= _FEWEST_TO_WARN and 2 * own["flagged"] < own["texts"]
    ]


def _counts(decisions: Floats) -> dict[str, int]:
    return {"texts": len(decisions), "flagged": int((decisions > 0).sum())}
