"""How a fresh detector does on rows that played no part in making it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from fgws_detect.detectors.base import Detector
from fgws_detect.text import Text


def held_out_figures(
    detector: Detector, clean: list[Text], attacks: Mapping[str, list[Text]]
) -> dict[str, Any]:
    """Plain values, so that a pickled detector that carries them needs no attack code."""
    if not clean:
        return {"clean": {"texts": 0, "flagged": 0}, "attacks": {}}
    clean_scores = detector.decision_function(clean)
    figures: dict[str, Any] = {"clean": _counts(clean_scores), "attacks": {}}
    for name, texts in attacks.items():
        scores = detector.decision_function(texts)
        truth = np.r_[np.zeros(len(clean)), np.ones(len(texts))]
        auroc = float(roc_auc_score(truth, np.r_[clean_scores, scores])) if texts else None
        figures["attacks"][name] = {**_counts(scores), "auroc": auroc}
    return figures


def _counts(decisions: np.ndarray) -> dict[str, int]:
    return {"texts": len(decisions), "flagged": int((decisions > 0).sum())}


def report_lines(report: Mapping[str, Any]) -> list[str]:
    rows = {"clean (false alarms)": report["clean"], **report["attacks"]}
    width = max(map(len, rows))
    lines = [
        f"Fitted on {report['fit_texts']:,} clean texts and {report['fit_attacks']:,} attacks; "
        f"threshold set on {report['threshold_texts']:,} other clean texts.",
        *report["notes"],
        f"{'Held out':<{width}}  texts  flagged  95% interval  AUROC",
    ]
    for name, row in rows.items():
        cells = ""
        if row["texts"]:
            low, high = binomtest(row["flagged"], row["texts"]).proportion_ci(method="wilson")
            auroc = f"{100 * row['auroc']:.1f}" if "auroc" in row else ""
            cells = f"{row['flagged'] / row['texts']:>9.1%}{f'{low:.0%} to {high:.0%}':>14}{auroc:>7}"
        lines.append(f"{name:<{width}}{row['texts']:>7,}{cells}".rstrip())
    return lines
